"""What only Windows does. tests/platforms runs these under Wine."""

import ctypes
import json
import os
import stat
import subprocess
import sys

import pytest

from handrail_core import Root
from handrail_core.files.workspace import usable_roots
from handrail_core.sandbox import folder as folder_module
from handrail_filesystem.write.records import Change
from tests.filesystem.support import edits, fill
from tests.support.clients import call, installed, refused

pytestmark = [
    pytest.mark.anyio,
    pytest.mark.skipif(sys.platform != "win32", reason="needs Windows"),
]


def short_name(path):
    buffer = ctypes.create_unicode_buffer(1024)
    assert ctypes.windll.kernel32.GetShortPathNameW(str(path), buffer, len(buffer))
    if (alias := buffer.value.rpartition("\\")[2]).lower() == path.name.lower():
        pytest.skip("this disk makes no 8.3 names")
    return alias


async def test_arguments_arrive_as_typed(root, tmp_path):
    fill(root, {"a.log": "", "sub/b.log": "", "data/x/a.txt": "", "data/y/a.txt": ""})
    env = {"MCP_JOURNAL": str(tmp_path / "journal"), "MY_FOLDER": str(tmp_path)}
    arguments = r"%MY_FOLDER%\root", "--deny", "*.log", "--deny", rf"{root}\data\*"
    async with installed("filesystem", *arguments, env=env) as client:
        assert await call(client, "list_allowed_directories") == root.as_posix()
        for path in ("a.log", "sub/b.log", "data/x/a.txt", "data/y/a.txt"):
            assert "--deny" in await refused(client, "read_text_file", path=path)
        assert "%MY_FOLDER%" in await refused(client, "read_text_file", path=r"%MY_FOLDER%\a")


async def test_every_way_to_type_a_path_and_one_way_to_show_it(serve, root):
    fill(root, {"src/new/Main.py": "needle"})
    path = root / "src/new/Main.py"
    as_vs_code = root.as_uri().replace(root.drive, root.drive[0].lower() + "%3A", 1)
    assert usable_roots([as_vs_code]) == [Root(as_vs_code)]
    async with serve(Root(as_vs_code)) as client:
        for typed in (
            path,
            f'"{path}"',
            f"/{path.as_posix()}",
            rf"\\?\{path}",
            str(path).upper(),
            f"{as_vs_code}/src/new/main.py",
        ):
            assert await call(client, "read_text_file", path=str(typed)) == "needle"
        assert "src/new/Main.py" in await call(client, "grep", pattern="needle", path=r"SRC\new")
        for pattern in (r"src\new\*.py", "*.PY", rf"{root}\src\**\*.py"):
            found = await call(client, "search_files", path=".", pattern=pattern)
            assert found == "src/new/Main.py"
        excluded = {"pattern": "*.py", "excludePatterns": [r"src\new"]}
        assert "Main" not in await call(client, "search_files", path=".", **excluded)
        assert "\\" not in await refused(client, "read_text_file", path=r"src\gone.py")


async def test_a_short_name_gets_around_no_rule(client, root):
    fill(root, {".env": "TOKEN=hunter2", ".git/hooks/pre-commit": ""})
    alias = short_name(root / ".env")
    assert "secret" in await refused(client, "read_text_file", path=alias)
    hook = f"{short_name(root / '.git')}/hooks/pre-commit"
    assert "git's own" in await refused(client, "write_file", path=hook, content="x")
    assert ".env" in await call(client, "delete_file", path=alias)
    await call(client, "undo")
    assert sorted(path.name for path in root.iterdir()) == [".env", ".git"]
    assert "secret" in await refused(client, "read_text_file", path=alias)


@pytest.mark.parametrize("name", ["NUL", "con.txt", "a.txt:stream", ".env.", ".env ", "a*"])
async def test_what_is_no_plain_file_is_refused(client, name):
    assert "on Windows" in await refused(client, "write_file", path=name, content="x")


async def test_a_copy_keeps_its_times_and_marks_and_leaves_no_litter(client, root):
    fill(root, {"a/b.txt": "b"})
    os.utime(root / "a/b.txt", (1e9, 1e9))
    (root / "a/b.txt").chmod(stat.S_IREAD)
    await call(client, "copy_file", source="a", destination="c")
    copied = (root / "c/b.txt").stat()
    assert (copied.st_mtime, copied.st_mode & stat.S_IWRITE) == (1e9, 0)
    await call(client, "delete_file", path="c", recursive=True, permanent=True)
    assert [path.name for path in root.iterdir()] == ["a"]


async def test_an_edit_keeps_the_hidden_mark(client, root):
    def is_hidden():
        return (root / "a.txt").stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN

    fill(root, {"a.txt": "one"})
    ctypes.windll.kernel32.SetFileAttributesW(str(root / "a.txt"), stat.FILE_ATTRIBUTE_HIDDEN)
    if not is_hidden():
        pytest.skip("this disk keeps no hidden mark")
    await call(client, "edit_file", path="a.txt", edits=edits(("one", "two")))
    assert is_hidden()


async def test_a_file_that_is_held_open(client, root):
    fill(root, {"a.txt": "one"})
    with (root / "a.txt").open():
        assert "open" in await refused(client, "delete_file", path="a.txt")
        assert "open" in await refused(client, "move_file", source="a.txt", destination="b.txt")
        await call(client, "edit_file", path="a.txt", edits=edits(("one", "two")))
    await call(client, "undo")
    assert [(path.name, path.read_text()) for path in root.iterdir()] == [("a.txt", "one")]


async def test_a_search_downloads_nothing(client, root, monkeypatch):
    # Only OneDrive can set its own marks, so the read-only mark stands in for them.
    monkeypatch.setattr(folder_module, "_CLOUD_ATTRIBUTES", stat.FILE_ATTRIBUTE_READONLY)
    fill(root, {"here.txt": "needle", "away.txt": "needle"})
    (root / "away.txt").chmod(stat.S_IREAD)
    found, note = (await call(client, "grep", pattern="needle")).split("\n[")
    assert ("here.txt" in found, "away.txt" in found) == (True, False)
    assert "away.txt (in the cloud" in note


def test_the_first_journal_formats_paths_are_read():
    change = Change.from_stored({"action": "move", "path": r"C:\a\b", "origin": r"C:\a\c"})
    assert change.paths == ("C:/a/b", "C:/a/c")


def test_four_processes_lose_no_line_of_one_log(tmp_path):
    script = """
import sys, pathlib
from handrail_core.logs import append_privately
for number in range(500):
    append_privately(pathlib.Path(sys.argv[1]), b"[%d]\\n" % number)
"""
    log = tmp_path / "audit.jsonl"
    writers = [subprocess.Popen([sys.executable, "-c", script, log]) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert len([json.loads(line) for line in log.read_text().splitlines()]) == 2_000
