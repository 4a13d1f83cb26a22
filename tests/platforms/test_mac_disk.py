"""The filesystem and search servers on a stand-in for a Mac's disk."""

import os
import unicodedata

import pytest

from tests.filesystem.support import fill
from tests.platforms.mac_disk import mounted
from tests.support.clients import call, installed, refused
from tests.support.processes import run_pytest

pytestmark = [pytest.mark.anyio, pytest.mark.slow, pytest.mark.timeout(1400)]
SETTING = "Privacy & Security"


@pytest.fixture
def disk(tmp_path):
    if not (os.environ.get("HANDRAIL_TOOLS") and os.access("/dev/fuse", os.W_OK)):
        pytest.skip("the stand-in needs /dev/fuse, and what HANDRAIL_TOOLS installs")
    with mounted(tmp_path) as folder:
        yield folder


@pytest.fixture
def serve(tmp_path):
    env = {"MCP_JOURNAL": str(tmp_path / "journal"), "MCP_INDEX_DIR": str(tmp_path / "index")}
    return lambda server, *arguments: installed(server, *arguments, env=env)


@pytest.mark.parametrize("suite", ["tests/filesystem", "tests/search"])
def test_the_suite_passes(disk, suite):
    run_pytest(suite, f"--basetemp={disk}/tests", "--timeout=600", env={"TMPDIR": str(disk)})


async def test_a_path_has_the_disks_spelling(disk, serve):
    decomposed = unicodedata.normalize("NFD", "café.md")
    fill(disk, {"Notes/notes.md": "one\n", f"Notes/{decomposed}": "two\n", "Notes/src/a.py": ""})
    async with serve("filesystem", disk / "NOTES") as client:
        assert await call(client, "list_allowed_directories") == f"{disk}/Notes"
        assert await call(client, "read_text_file", path=f"{disk}/notes/CAFÉ.md") == "two\n"
        assert "notes.md" in await call(client, "write_file", path="NOTES.MD", content="new\n")
        await call(client, "undo", path="Notes.md")
        await call(client, "delete_file", path="notes.md")
        await call(client, "undo", path="Notes.md")
        assert "inside the source" in await refused(
            client, "copy_file", source="src", destination="SRC/inner"
        )
    assert sorted(path.name for path in (disk / "Notes").iterdir()) == [
        decomposed,
        "notes.md",
        "src",
    ]
    assert (disk / "Notes/notes.md").read_text() == "one\n"


async def test_globs_and_ignore_rules_ignore_case_only_where_the_disk_does(disk, tmp_path, serve):
    for folder, found in ((disk / "a", "IMG_1.JPG"), (tmp_path / "a", "Build/x.jpg")):
        fill(folder, {"IMG_1.JPG": "", ".git/HEAD": "", ".gitignore": "build/", "Build/x.jpg": ""})
        async with serve("filesystem", folder) as client:
            reply = await call(client, "search_files", path=".", pattern="*.jpg")
            assert [line for line in reply.splitlines() if not line.startswith("[")] == [found]


async def test_a_file_in_the_cloud_is_named_and_costs_only_itself(disk, serve):
    fill(disk, {"a/here.md": "a needle", "a/evicted.md": "a needle", "a/.old.md.icloud": "stub"})
    for server, tool, arguments in (
        ("filesystem", "grep", {"pattern": "needle"}),
        ("search", "search", {"query": "needle"}),
    ):
        async with serve(server, disk / "a") as client:
            found, *_, note = (await call(client, tool, **arguments)).splitlines()
            assert found.startswith("here.md")
            assert all(word in note for word in ("evicted.md", ".old.md.icloud", "in the cloud"))
    async with serve("filesystem", disk / "a") as client:
        assert "download" in await refused(client, "read_text_file", path="evicted.md")


async def test_a_root_that_the_privacy_settings_refuse(disk, serve):
    fill(disk, {"Private/a.md": "a needle", "open/b.md": "a needle"})
    async with serve("filesystem", disk / "Private", disk / "open") as client:
        assert SETTING in await call(client, "list_allowed_directories")
        assert SETTING in await refused(client, "read_text_file", path=f"{disk}/Private/a.md")
        assert await call(client, "read_text_file", path=f"{disk}/open/b.md") == "a needle"
    async with serve("filesystem", disk / "Private") as client:
        assert SETTING in await refused(client, "list_directory", path=".")
    async with serve("search", disk / "Private", disk / "open") as client:
        reply = await call(client, "search", query="needle")
        assert "b.md" in reply
        assert SETTING in reply
