"""The files that we ship for other systems, as far as they can be checked without those."""

import json
import os
from pathlib import Path

import jsonschema
import pytest

from tests.support.clients import REPOSITORY
from tests.support.servers import SERVERS


@pytest.mark.usefixtures("run_tool")
@pytest.mark.parametrize("name", sorted({*SERVERS} - {"template"}))
def test_the_registry_entry_fits_its_schema(name):
    folder = REPOSITORY / "servers" / name
    entry = json.loads((folder / "server.json").read_text())
    (path,) = Path(os.environ["HANDRAIL_TOOLS"], "registry").glob(
        "**/*registry*/*2025_12_11*/*.json"
    )
    schema = json.loads(path.read_text())
    assert schema["$id"] == entry["$schema"]
    jsonschema.validate(entry, schema)
    assert f"<!-- mcp-name: {entry['name']} -->" in (folder / "README.md").read_text()


def test_the_workflow(run_tool):
    run_tool("actionlint", *REPOSITORY.glob(".github/workflows/*.yml"))


def test_the_compose_file(run_tool):

    env = {"MCP_AUTH_TOKEN": "a", "MCP_STATE_KEY": "b"}
    resolved = run_tool(
        "docker-compose",
        "-f",
        REPOSITORY / "deploy/compose.yaml",
        "config",
        "--format=json",
        env=env,
    )
    assert set(json.loads(resolved)["services"]) == {"replica-1", "replica-2", "nginx"}


def test_the_kubernetes_manifests(run_tool):
    manifests = list(REPOSITORY.glob("deploy/kubernetes/*.yaml"))
    checked = run_tool("uvx", "kubernetes-validate==1.37.0", "--strict", *manifests)
    assert checked.count(" passed for ") == 3
