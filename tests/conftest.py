import os
from pathlib import Path

import pytest
from hypothesis import settings

# Property tests are seeded and quick: the same examples on every run, and no timing.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def outside_data():
    """The folder of recordings and sample databases, which are other people's work."""
    if not (folder := os.environ.get("HANDRAIL_DATA")):
        pytest.skip("HANDRAIL_DATA does not name the folder of outside data")
    return Path(folder).resolve()
