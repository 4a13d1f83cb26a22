import re

import pytest
from mcp import Client

from handrail_core import Options, Root
from handrail_core.files.workspace import Policy, Workspace
from handrail_search.index.library import Library
from handrail_search.index.storage import Index
from handrail_search.server import create_server
from tests.support.clients import call


@pytest.fixture
def notes(tmp_path):
    (tmp_path / "notes").mkdir()
    return tmp_path / "notes"


@pytest.fixture
def write(notes):
    def write(files):
        for name, content in files.items():
            (notes / name).parent.mkdir(parents=True, exist_ok=True)
            (notes / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    return write


@pytest.fixture
def connect(notes, tmp_path):
    def connect(*roots, deny=(), watched=True, **options):
        workspace = Workspace([Root(str(root)) for root in roots or [notes]], Policy(deny))
        workspace.is_local &= watched
        library = Library(workspace, Index(tmp_path / "cache", "index"))
        return Client(create_server(library, Options(**options)))

    return connect


async def paths(client, query, **arguments):
    reply = await call(client, "search", query=query, **arguments)
    return re.findall(r"^(\S.*?):\d+-\d+", reply, re.MULTILINE)
