"""Jobs on many files: one call, all or none, and one undo."""

import errno
import os
import re

import pytest

from handrail_filesystem.write import rewriting, subtrees
from tests.filesystem.support import PNG, fill, snapshot
from tests.support.clients import call, refused

pytestmark = pytest.mark.anyio

RENAME = {"path": ".", "pattern": "total", "replacement": "sum", "wholeWord": True}


def moves(*pairs):
    return [{"source": source, "destination": destination} for source, destination in pairs]


async def test_a_rename_keeps_each_files_form(client, root):
    def files(name):
        return {
            "a.py": f"{name} = subtotal + {name}\r\n{name},{name} étotal\r\n",
            "d/b.txt": f"é {name}\n".encode("utf-16"),
            "d/c.txt": f"café {name}\n".encode("cp1252"),
            "e.png": PNG + b"total",
            ".env": "total=1",
        }

    fill(root, files("total"))
    before = snapshot(root)
    assert await call(client, "replace_in_files", **RENAME, dryRun=True) == (
        "[A dry run: nothing was changed.]\nWould replace 6 matches in 3 files.\n"
        "a.py:4 sum = subtotal + sum\nd/b.txt:1 é sum\nd/c.txt:1 café sum"
    )
    assert snapshot(root) == before
    assert (await call(client, "replace_in_files", **RENAME)).startswith("Replaced 6 matches in 3")
    after = snapshot(root)
    assert await call(client, "undo") == "Undid: edit a.py, and 2 more"
    assert snapshot(root) == before
    fill(root, files("sum"))
    assert snapshot(root) == after


@pytest.mark.parametrize(
    ("text", "pattern", "replacement", "options", "expected"),
    [
        ("f(a, é)", r"f\((\w+), (\w+)\)", r"g($2, \1, $$)", {}, "g(é, a, $)"),
        ("a1 éa2", r"\ba(?P<n>\d)\b", "${n}$1$0", {}, "11a1 éa2"),
        ("a.b axb", "a.b", "$1\\", {"literal": True}, "$1\\ axb"),
        ("cost", "cost", "$5", {}, "$5"),
        ("ab abc", "ab|abc", "x", {"wholeWord": True}, "x x"),
        ("é\n\nb\n", "^", "# ", {}, "# é\n# \n# b\n"),
        ("a  \r\nb \r\n", r"\s*$", "", {}, "a\r\nb\r\n"),
        ("aa", "^a", "b", {}, "ba"),
    ],
)
async def test_patterns_and_groups(client, root, text, pattern, replacement, options, expected):
    fill(root, {"f": text})
    arguments = {"path": "f", "pattern": pattern, "replacement": replacement}
    await call(client, "replace_in_files", **arguments, **options)
    assert (root / "f").read_bytes().decode() == expected


async def test_one_file_that_cannot_change_stops_the_job(client, root):
    fill(root, dict.fromkeys(["a", "b", ".vscode/tasks.json"], "total"))
    os.link(root / "a", root / "twin")
    before = snapshot(root)
    assert "--allow-autorun" in await refused(client, "replace_in_files", **RENAME)
    assert snapshot(root) == before
    doubling = RENAME | {"replacement": "total total", "glob": "!tasks.json"}
    await call(client, "replace_in_files", **doubling)
    assert (root / "a").read_text() == "total total"


JOBS = [
    ("replace_in_files", RENAME),
    ("move_files", {"moves": moves(("a", "x/y/a"), ("b", "a"), ("c", "x/c"))}),
    ("delete_file", {"paths": ["a", "b", "c"]}),
]


def fail_once(monkeypatch, at):
    calls = iter(range(1, 99))
    for module, name in ((rewriting, "replace"), (subtrees, "move")):

        def failing(*arguments, real=getattr(module, name)):  # noqa: B008
            if next(calls) == at:
                raise OSError(errno.ENOSPC, "No space left")
            real(*arguments)

        monkeypatch.setattr(module, name, failing)


@pytest.mark.parametrize(("tool", "arguments"), JOBS)
async def test_a_job_or_its_undo_that_fails_half_way_changes_nothing(
    client, root, monkeypatch, tool, arguments
):
    fill(root, {name: f"{name} total" for name in "abc"})
    before = snapshot(root)
    await call(client, tool, **arguments, dryRun=True)
    fail_once(monkeypatch, at=3)
    assert "No space" in await refused(client, tool, **arguments)
    assert snapshot(root) == before
    assert await call(client, "undo", history=True) == "[There is nothing to undo.]"

    await call(client, tool, **arguments)
    after = snapshot(root)
    fail_once(monkeypatch, at=3)
    assert "No space" in await refused(client, "undo")
    assert snapshot(root) == after
    await call(client, "undo")
    assert snapshot(root) == before


async def test_one_file_of_a_job_can_be_undone_alone(client, root):
    fill(root, dict.fromkeys("ab", "total"))
    await call(client, "replace_in_files", **RENAME)
    assert await call(client, "undo", path="b") == "Undid: edit b"
    assert [(root / name).read_text() for name in "ab"] == ["sum", "total"]


@pytest.mark.parametrize("dry_run", [False, True])
@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([("a", "x"), ("gone", "y")], "moves[1]: "),
        ([("a", "x"), ("b", "x")], "also goes to"),
        ([("a", "x"), ("a", "y")], "takes"),
        ([("a", "x"), ("d", "b")], "already exists"),
        ([("d", "x"), ("d/f", "y")], "two calls"),
        ([("a", "x"), ("b", "x/y")], "two calls"),
        ([("a", "x"), ("x", ".bashrc")], "--allow-autorun"),
    ],
)
async def test_moves_are_checked_before_any_is_made(client, root, pairs, message, dry_run):
    fill(root, {"a": "1", "b": "2", "d/f": "3"})
    before = snapshot(root)
    assert message in await refused(client, "move_files", moves=moves(*pairs), dryRun=dry_run)
    assert snapshot(root) == before


async def test_sorting_downloads_by_month_takes_two_calls(client, root):
    for number in range(6):
        fill(root, {f"file {number}.pdf": "x" * number})
        os.utime(root / f"file {number}.pdf", (0, 1_705_300_000 + number // 3 * 31 * 86_400))
    found = await call(client, "search_files", path=".", pattern="*", details=True)
    rows = re.findall(r"\d+ (\d{4}-\d\d)\S+ (.*)", found)
    pairs = [(name, f"{month}/{name}") for month, name in rows]
    assert await call(client, "move_files", moves=moves(*pairs)) == "Moved 6 paths."
    assert sorted(snapshot(root / "2024-02")) == ["file 3.pdf", "file 4.pdf", "file 5.pdf"]
    largest = await call(client, "search_files", path=".", pattern="*.pdf", sortBy="size")
    assert largest.startswith("2024-02/file 5.pdf\n2024-02/file 4.pdf")
    newest = await call(client, "search_files", path=".", pattern="*[03].pdf", sortBy="modified")
    assert newest == "2024-02/file 3.pdf\n2024-01/file 0.pdf"


async def test_duplicates(client, root):
    long = "x" * 9000
    fill(root, {"a": long + "1", "d/b": long + "1", "c": long + "2", "e": "", "f": ""})
    fill(root, {".env": "A=1", "guess": "A=1"})
    os.link(root / "c", root / "twin")
    assert await call(client, "search_files", path=".", pattern="*", duplicates=True) == (
        "[2 identical files of 9,001 bytes]\na\nd/b\n[Could not read .env (denied).]"
    )


async def test_deleting_a_folder_and_a_file_in_it(client, root):
    fill(root, {"d/f": "12", "g": "3"})
    answer = await call(client, "delete_file", paths=["d/f", "d", "g"], recursive=True)
    assert (answer, snapshot(root)) == ("Deleted 2 paths (3 entries, 3 bytes).", {})


async def test_force_passes_over_a_moved_file_that_is_gone(client, root):
    fill(root, {"a": "1", "b": "2"})
    await call(client, "move_files", moves=moves(("a", "x"), ("b", "y")))
    (root / "y").unlink()
    assert "force=true" in await refused(client, "undo")
    await call(client, "undo", force=True)
    assert list(snapshot(root)) == ["a"]


async def test_a_swap_is_undone_whole(client, root):
    fill(root, {"a": "1", "b": "2"})
    before = snapshot(root)
    await call(client, "move_files", moves=moves(("a", "t"), ("b", "a"), ("t", "b")))
    assert (root / "a").read_text() == "2"
    await call(client, "undo", path="b")
    assert snapshot(root) == before
