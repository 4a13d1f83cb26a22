import json

import pytest

from tests.support.installs import data_in, handrail_in


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home"


@pytest.fixture(scope="session")
def data_home(tmp_path_factory):
    """Where servers are installed. The tests share it, so that each is installed only once."""
    return tmp_path_factory.mktemp("data")


@pytest.fixture
def handrail(tmp_path, home, data_home):
    """Runs the installed command in an empty folder and home, and checks its exit code."""
    return handrail_in(home, data_in(data_home), cwd=tmp_path)


@pytest.fixture
def host_file(tmp_path):
    def write(name="servers.json", **servers):
        entries = {
            server: {"command": given[0], "args": list(map(str, given[1:]))}
            if isinstance(given, list)
            else given
            for server, given in servers.items()
        }
        (tmp_path / name).write_text(json.dumps({"mcpServers": entries}))
        return tmp_path / name

    return write
