import os
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from mcp import Client

from handrail_core import Options
from handrail_core.http import client as http_client
from handrail_github.access import GitHub
from handrail_github.client.credentials import FixedToken
from handrail_github.client.hosts import parse_host
from handrail_github.guards.allowed_repos import AllowedRepos
from handrail_github.guards.private_reads import PrivateReads
from handrail_github.operations.pull_requests import merging, overview
from handrail_github.server import create_server
from tests.github.description import Description
from tests.github.fake import TOKEN, serving
from tests.github.world import populate


@pytest.fixture(scope="session")
def description():
    """GitHub's own description of its API, if the outside tools are there."""
    tools = os.environ.get("HANDRAIL_TOOLS")
    return Description(Path(tools, "npm/node_modules/@octokit")) if tools else None


@pytest.fixture
def hub(tmp_path, description):
    """The fake. Afterwards, each exchange of the test is held to the description."""
    with serving(tmp_path / "github") as hub:
        yield hub
    for exchange in hub.history if description else ():
        description.check(exchange)


@pytest.fixture
def repo(hub):
    return populate(hub)


@pytest.fixture
def connect(hub, monkeypatch):
    """A client of a server with every tool, in this process."""
    monkeypatch.setattr(http_client, "RETRY_WAITS", (0, 0))
    monkeypatch.setattr(overview, "MERGE_STATE_WAITS", (0, 0))
    monkeypatch.setattr(merging, "POLL_SECONDS", 0.01)

    @asynccontextmanager
    async def connect(*allowed, lockdown=False, max_output=30_000, timeout=60, **client_options):
        options = Options(max_output=max_output, timeout=timeout)
        github = GitHub(
            parse_host(hub.url),
            FixedToken(TOKEN, options.secrets),
            allowed_repos=AllowedRepos(allowed),
            private_reads=PrivateReads(assume_private=False),
            lockdown=lockdown,
        )
        async with Client(create_server(github, options), **client_options) as client:
            yield client

    return connect


@pytest.fixture
async def client(connect, repo):  # noqa: ARG001  (the repository must be there)
    async with connect() as client:
        yield client
