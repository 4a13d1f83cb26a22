"""Each server runs outside the checkout, in both of the ways that the README gives."""

import json
import re
import subprocess

import pytest

from tests.support.clients import REPOSITORY
from tests.support.processes import on_pipes
from tests.support.servers import assert_answers

pytestmark = pytest.mark.timeout(600)
PINNED = ["--constraints", str(REPOSITORY / "constraints.txt")]
README_ENTRY = re.search(
    r"```json\n(.*?)```", (REPOSITORY / "README.md").read_text("utf-8"), re.DOTALL
)[1]
DRIVERS = {"browser": "playwright", "postgres": "asyncpg", "github": "pygithub"}


@pytest.fixture(scope="session")
def wheels(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    subprocess.run(["uv", "build", "-q", "--all-packages", "-o", folder], cwd=source, check=True)
    return {
        wheel.name.split("-")[0].removeprefix("handrail_"): wheel for wheel in folder.glob("*.whl")
    }


def assert_serves(uvx, server):
    command = [*uvx, f"mcp-server-{server.name}", *server.launch.args]
    with on_pipes(command, env=server.launch.env) as wire:
        assert_answers(wire, server.launch)


def test_the_readmes_uvx_line_at_the_newest_versions(each_server, source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # away from the workspace's settings
    entry = README_ENTRY.replace("file:///path/to/handrail", source.as_uri())
    entry = json.loads(entry.replace("filesystem", each_server.name))["mcpServers"][
        each_server.name
    ]
    *uvx, program, _folder = entry["command"], *entry["args"]
    assert program == f"mcp-server-{each_server.name}"
    assert_serves(uvx, each_server)


def test_uvx_from_wheels_installs_only_its_own_driver(each_server, wheels, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    uvx = ["uvx", *PINNED, "--from", wheels[each_server.name], "--with", wheels["core"]]
    assert_serves(uvx, each_server)
    listing = "import importlib.metadata as m; print(*(d.name.lower() for d in m.distributions()))"
    installed = subprocess.check_output([*uvx, "python", "-c", listing], text=True).split()
    assert {*installed} & {*DRIVERS.values()} == {DRIVERS.get(each_server.name)} - {None}


@pytest.mark.parametrize("origin", ["git", "wheels"])
def test_the_command_finds_its_siblings_where_it_came_from(
    origin, source, wheels, tmp_path, monkeypatch
):
    given = {
        "git": [f"git+{source.as_uri()}#subdirectory=cli"],
        "wheels": [wheels["cli"], "--with", wheels["core"]],
    }

    def run(*command, cwd=tmp_path):
        return subprocess.check_output(command, cwd=cwd, text=True)

    handrail = ["uvx", *PINNED, "--from", *given[origin], "handrail"]
    run(*handrail, "new", "tides")
    assert "6 passed" in run("uv", "run", "-q", "pytest", cwd=tmp_path / "tides")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    run(*handrail, "install", "cursor", "weather", "--file", "hosts.json")
    assert "Clare, MI" in run(
        *handrail, "call", "find_place", "place=48617", "--config", "hosts.json"
    )
