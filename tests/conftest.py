import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from tests.support.servers import SERVERS, command_of, launched

# Property tests are seeded and quick: the same examples on every run, and no timing.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """Start with the files that may take longest, so that no core is left to finish one alone."""

    def seconds_allowed(item):
        timeout = item.getparent(pytest.Module).get_closest_marker("timeout")
        return timeout.args[0] if timeout else 0

    items.sort(key=seconds_allowed, reverse=True)


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def outside_data():
    """The folder of recordings and sample databases, which are other people's work."""
    if not (folder := os.environ.get("HANDRAIL_DATA")):
        pytest.skip("HANDRAIL_DATA does not name the folder of outside data")
    return Path(folder).resolve()


@pytest.fixture(scope="module", params=SERVERS)
def each_server(request, tmp_path_factory):
    """Every server in turn, with its backend ready."""
    folder = tmp_path_factory.mktemp(request.param)
    with launched(request.param, folder) as launch:
        command = command_of(request.param, launch)
        yield SimpleNamespace(name=request.param, launch=launch, command=command, folder=folder)
