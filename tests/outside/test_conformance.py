"""The protocol's official conformance suite, over HTTP."""

import sys
from pathlib import Path

import pytest

from tests.support.processes import listening

HERE = Path(__file__).parent
BOTH = [
    "tools-list",
    "resources-list",
    "prompts-list",
    "server-sse-multiple-streams",
    "dns-rebinding-protection",
]
WITHOUT_FIXTURES = {
    "2025-11-25": [*BOTH, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [*BOTH, "http-header-validation", "sep-2164-resource-not-found", "caching"],
}


@pytest.mark.parametrize("revision", WITHOUT_FIXTURES)
def test_every_server(run_tool, each_server, revision, tmp_path):
    with listening(each_server.command, each_server.launch.env) as server:
        for scenario in WITHOUT_FIXTURES[revision]:
            options = "--url", server.url, "--scenario", scenario, "--spec-version", revision
            assert " 0 failed" in run_tool("conformance", "server", *options, cwd=tmp_path)


@pytest.mark.parametrize("revision", WITHOUT_FIXTURES)
def test_all_that_a_revision_requires_on_the_fixture_server(run_tool, revision, tmp_path):
    with listening([sys.executable, HERE / "fixture_server.py"]) as server:
        options = "--requirements", revision, "--expected-failures", HERE / "expected-failures.yaml"
        run_tool("conformance", "server", "--url", server.url, *options, cwd=tmp_path)
