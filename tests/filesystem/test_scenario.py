"""A user's first job, through the installed command."""

import pytest

from tests.filesystem.support import edits, fill
from tests.support.clients import call, installed, refused

pytestmark = pytest.mark.anyio


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_summarising_a_folder_of_notes(root, tmp_path, mode):
    fill(root, {"monday.md": "Met Ada.\n", "tuesday.md": "Fixed the rail.\n", "old/x.md": "x"})
    fill(tmp_path, {"diary.md": "private"})
    env = {"MCP_JOURNAL": str(tmp_path / "journal")}
    async with installed("filesystem", root, env=env, mode=mode) as client:
        assert await call(client, "list_directory", path=str(root)) == "old/\nmonday.md\ntuesday.md"
        assert await call(client, "read_text_file", path=str(root / "monday.md")) == "Met Ada.\n"
        assert await call(client, "read_multiple_files", paths=["monday.md", "tuesday.md"]) == (
            "[monday.md: 1 line]\nMet Ada.\n[tuesday.md: 1 line]\nFixed the rail."
        )
        await call(client, "write_file", path="summary.md", content="A quiet week.\n")
        diff = await call(client, "edit_file", path="summary.md", edits=edits(("quiet", "good")))
        assert diff.endswith("@@ -1 +1 @@\n-A quiet week.\n+A good week.\n")
        assert (root / "summary.md").read_text() == "A good week.\n"
        for path in (str(tmp_path / "diary.md"), "../diary.md"):
            assert "outside the allowed" in await refused(client, "read_text_file", path=path)

    async with installed("filesystem", root, env=env, mode=mode) as client:
        assert await call(client, "undo", path="summary.md") == "Undid: edit summary.md"
        assert (root / "summary.md").read_text() == "A quiet week.\n"
