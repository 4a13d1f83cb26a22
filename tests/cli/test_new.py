import os
import re
import subprocess

import pytest

from handrail_cli.origin import SERVERS
from tests.support.clients import REPOSITORY
from tests.support.systems import needs_index

pytestmark = pytest.mark.timeout(600)


def uv_run(project, *command):
    outside = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    return subprocess.check_output(
        ["uv", "run", "-q", *command], cwd=project, env=outside, text=True
    )


@needs_index
@pytest.mark.slow
def test_a_new_project_passes_at_once_and_after_the_guide(handrail, tmp_path):
    handrail("new", "notes")
    project = tmp_path / "notes"
    assert not [
        path
        for path in project.rglob("*")
        if path.is_file() and "template" in f"{path.relative_to(project)}{path.read_text()}"
    ]
    assert "6 passed" in uv_run(project, "pytest")

    guide = (REPOSITORY / "docs/new-server.md").read_text("utf-8")
    files = re.findall(r"```python\n# (\S+)\n(.*?)```", guide, re.DOTALL)
    assert len(files) == 3
    for path, code in files:
        assert (project / path).exists()
        (project / path).write_text(code)
    assert "1 passed" in uv_run(project, "pytest")

    handrail("install", "cursor", "notes", "notes")
    assert (
        handrail("call", "open_tasks", "path=README.md", "--config", "cursor") == "No open tasks.\n"
    )


@needs_index
@pytest.mark.slow
@pytest.mark.parametrize("original", SERVERS)
def test_a_copy_of_any_server_builds_and_passes(handrail, tmp_path, original):
    handrail("new", "my-tides", "--from", original)
    project = tmp_path / "my-tides"
    for path in project.rglob("*.py"):
        assert f"handrail_{original}" not in f"{path.relative_to(project)}{path.read_text('utf-8')}"
    assert "1 passed" in uv_run(project, "pytest")
    assert "Usage: mcp-server-my-tides" in uv_run(project, "mcp-server-my-tides", "--help")


def test_a_name_that_is_already_a_servers(handrail, tmp_path):
    handrail("new", "mcp-server-tides")
    scripts = re.findall(
        r"(.*) = .*:main", (tmp_path / "mcp-server-tides/pyproject.toml").read_text()
    )
    assert scripts == ["mcp-server-tides"]


@pytest.mark.parametrize(
    ("name", "code"), [("../up", 2), ("9lives", 2), ("json", 2), ("mcp", 2), ("home", 4)]
)
def test_a_name_that_cannot_work_is_refused(handrail, tmp_path, name, code):
    handrail("new", name, code=code)
    assert [path.name for path in tmp_path.rglob("*")] == ["home"]
