"""Stale overwrites, other sessions, the journal's limits, and calls that are sent together."""

import re
import shutil
import threading

import anyio
import pytest

from handrail_core import Root
from handrail_core.calls import begin_call
from handrail_core.files.workspace import Workspace
from handrail_filesystem.turns import Turns
from handrail_filesystem.write import rewriting
from tests.filesystem.support import command, edits, fill, snapshot
from tests.support.clients import call, refused
from tests.support.processes import on_pipes
from tests.support.systems import HAS_LINKS, WINDOWS, link_if_possible

pytestmark = pytest.mark.anyio


async def test_a_bare_undo_takes_back_this_sessions_change(serve, root):
    async with serve() as first, serve() as second:
        await call(first, "write_file", path="a", content="1")
        await call(second, "write_file", path="b", content="2")
        assert await call(first, "undo") == "Undid: create a"
        assert "other sessions" in await refused(first, "undo")
        assert "(other session) create b" in await call(first, "undo", history=True)
        await call(first, "undo", path="b")
        assert await call(first, "undo", redo=True) == "Redid: create b"
    assert list(snapshot(root)) == ["b"]


async def test_old_bytes_stay_reachable_after_another_change(client, root):
    fill(root, {"f": "the user's text"})
    assert "(3 bytes, was 15 bytes)" in await call(client, "write_file", path="f", content="new")
    fill(root, {"f": "changed again"})
    await call(client, "undo", force=True)
    assert (root / "f").read_text() == "the user's text"
    await call(client, "undo", redo=True)
    assert (root / "f").read_text() == "changed again"


async def test_an_append_to_a_large_file_is_undone_and_redone(client, root, tmp_path, monkeypatch):
    monkeypatch.setattr(rewriting, "APPEND_WINDOW_BYTES", 10)
    fill(root, {"f": "a log\n" * 9})
    await call(client, "write_file", path="f", content="more", append=True)
    await call(client, "undo")
    assert [kept.read_text() for kept in (tmp_path / "journal/vault").iterdir()] == ["more"]
    await call(client, "undo", redo=True)
    assert (root / "f").read_text() == "a log\n" * 9 + "more"


async def test_large_entries_go_first_and_are_named(serve, root):
    fill(root, {"small": "x", "huge": "x" * 700_000} | dict.fromkeys("abc", "x" * 400_000))
    async with serve(megabytes=1) as client:
        for name in ("small", "a", "b"):
            assert (await call(client, "delete_file", path=name)).startswith("Deleted")
        assert "no longer be undone: delete a.]" in await call(client, "delete_file", path="c")
        assert "permanent=true" in await refused(client, "delete_file", path="huge")
        await call(client, "undo", path="small")
        answer = await call(client, "delete_file", paths=["huge", "small"], permanent=True)
        assert answer.endswith("[huge is too large for the journal: no undo.]")
        await call(client, "undo")
    assert list(snapshot(root)) == ["small"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("delete_file", {"path": "d", "recursive": True}),
        ("move_file", {"source": "d", "destination": "e"}),
    ],
)
async def test_undo_of_a_file_names_the_change_of_its_folder(client, root, tool, arguments):
    fill(root, {"d/keep.md": "x"})
    await call(client, tool, **arguments)
    assert "directory 'd'.\nundo with id=1" in await refused(client, "undo", path="d/keep.md")
    await call(client, "undo", id=1)
    assert (root / "d/keep.md").exists()


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.skipif(WINDOWS, reason="Windows does not let an open database be removed")
async def test_a_removed_journal_is_started_again(client, root, tmp_path, whole):
    fill(root, {"a": "1", "b": "2"})
    await call(client, "delete_file", path="a")
    if whole:
        shutil.rmtree(tmp_path / "journal")
    else:
        (tmp_path / "journal/changes.sqlite").unlink()
    await call(client, "delete_file", path="b")
    assert whole or (tmp_path / "journal/vault/1").read_text() == "1"
    assert (tmp_path / "journal/changes.sqlite").exists()
    assert await call(client, "undo") == "Undid: delete b"


@pytest.mark.parametrize("tool", ["read_text_file", "read_multiple_files"])
async def test_a_file_that_changed_since_it_was_read_is_not_replaced(client, root, tool):
    which = {"path": "f"} if tool == "read_text_file" else {"paths": ["f"]}
    fill(root, {"f": "one\n"})
    await call(client, tool, **which)
    fill(root, {"f": "two\n"})
    assert "has changed since" in await refused(client, "write_file", path="f", content="x")
    await call(client, "edit_file", path="f", edits=edits(("t", "T")))
    assert "has changed since" in await refused(client, "write_file", path="f", content="x")
    await call(client, tool, **which)
    fill(root, {"f": "Two\n"})  # saved again, unchanged
    await call(client, "edit_file", path="f", edits=edits(("T", "t")))
    await call(client, "write_file", path="f", content="more", append=True)
    await call(client, "write_file", path="f", content="mine")
    await call(client, "undo")
    await call(client, "write_file", path="f", content="mine")


@pytest.mark.parametrize(
    ("reads", "is_whole"),
    [
        ([{"head": 2}], False),
        ([{"tail": 2}], False),
        ([{"offset": 2}], False),
        ([{"head": 1}, {"offset": 3}], False),
        ([{"offset": 3}, {"head": 2}], True),
        ([{"head": 3}], True),
        ([{"tail": 9}], True),
        ([{}, {"head": 1}], True),
    ],
)
async def test_a_file_that_was_read_in_part_is_not_replaced(client, root, reads, is_whole):
    fill(root, {"f": "1\n2\n3\n"})
    for arguments in reads:
        await call(client, "read_text_file", path="f", **arguments)
    result = await client.call_tool("write_file", {"path": "f", "content": "x"})
    assert ("only a part" in result.content[0].text) != is_whole


async def test_a_cut_page_is_never_written_and_all_the_pages_count_as_whole(serve, root):
    fill(root, {"f": "a line\n" * 300 + "x" * 2000})
    async with serve(max_output=1000) as client:
        page = await call(client, "read_text_file", path="f")
        for path in ("f", "new"):
            assert "was cut" in await refused(client, "write_file", path=path, content=page)
        while arguments := {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", page)}:
            assert "only a part" in await refused(client, "write_file", path="f", content="x")
            page = await call(client, "read_text_file", path="f", **arguments)
        await call(client, "write_file", path="f", content="x")


@pytest.mark.slow
def test_calls_that_are_sent_together_take_effect_in_order(root):
    rounds = range(15)
    fill(root, {f"{n}/d/f": "old" * 100_000 for n in rounds})
    calls = []
    for n in rounds:
        link_if_possible(root / f"{n}/link", "d")
        calls += [
            ("copy_file", {"source": f"{n}/d", "destination": f"{n}/backup"}),
            ("write_file", {"path": f"{n}/link/f" if HAS_LINKS else f"{n}/d/f", "content": "new"}),
            ("read_text_file", {"path": f"{n}/d/f"}),
            ("move_file", {"source": f"{n}/d/f", "destination": f"{n}/g"}),
            ("delete_file", {"path": f"{n}/d"}),
        ]
    with on_pipes(command(root)) as wire:
        for name, arguments in calls:
            wire.send("tools/call", name=name, arguments=arguments)
        results = [wire.read()["result"] for _ in calls]
    assert not [result for result in results if result.get("isError")]
    assert [result["content"][0]["text"] for result in results].count("new") == len(rounds)
    assert {(root / f"{n}/backup/f").read_text() for n in rounds} == {"old" * 100_000}


async def test_other_paths_and_other_callers_do_not_wait(root):
    turns, release, order = Turns(Workspace([Root(str(root))])), threading.Event(), []

    async def run(caller, path, work):
        with begin_call(60, caller):
            await turns.run("write", [path], work)

    async with anyio.create_task_group() as tasks:
        tasks.start_soon(run, "ada", "d", lambda: (release.wait(30), order.append("slow")))
        tasks.start_soon(run, "ada", "d/f", lambda: order.append("inside"))
        await anyio.wait_all_tasks_blocked()
        await run("ada", "d2", lambda: order.append("beside"))
        await run("bob", "d", lambda: order.append("bob"))
        release.set()
    assert order == ["beside", "bob", "slow", "inside"]
