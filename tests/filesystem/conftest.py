import os
import shutil
import tempfile
from contextlib import asynccontextmanager, closing
from pathlib import Path

import pytest
from mcp import Client

from handrail_core import Options, Root
from handrail_core.files.workspace import Policy, Workspace
from handrail_filesystem.server import create_server
from handrail_filesystem.write.journal import Journal


@pytest.fixture(autouse=True)
def _no_personal_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    for variable in ("XDG_STATE_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path / "state"))


@pytest.fixture
def root(tmp_path):
    (folder := tmp_path.resolve() / "root").mkdir()
    return folder


@pytest.fixture
def serve(root, tmp_path):
    """Start a server in this process. All that a test starts share one journal."""

    @asynccontextmanager
    async def start(*roots, policy=None, megabytes=64, journal=tmp_path / "journal", **options):
        workspace = Workspace(roots or [Root(str(root))], policy or Policy())
        with closing(Journal(str(journal), megabytes)) as undo:
            async with Client(create_server(workspace, undo, Options(**options))) as client:
                yield client

    return start


@pytest.fixture
async def client(serve):
    async with serve() as connected:
        yield connected


@pytest.fixture
def other_disk(root):
    folder = Path(tempfile.mkdtemp(dir="/dev/shm" if Path("/dev/shm").is_dir() else None))
    if os.name == "posix" and Path("/dev/shm").is_dir():
        assert folder.stat().st_dev != root.stat().st_dev, "/dev/shm must be a disk of its own"
    yield folder.resolve()
    shutil.rmtree(folder)
