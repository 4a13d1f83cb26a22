"""Writing, moving, copying and deleting; and undoing each."""

import json
import os
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import anyio
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail_core import HandrailError, Jail, NotFoundError, Root
from handrail_core.calls import begin_call
from handrail_core.text.editing import Edit, apply_edits
from handrail_filesystem.write import journal as journal_module
from handrail_filesystem.write.batches import delete_files
from handrail_filesystem.write.journal import Journal
from handrail_filesystem.write.operations import Writer
from handrail_filesystem.write.undo import list_jobs, undo
from tests.filesystem.support import edits, fill, snapshot
from tests.support.clients import call, refused
from tests.support.systems import HAS_LINKS, WINDOWS, link_if_possible, pipe_if_possible

pytestmark = pytest.mark.anyio

CHANGES = [
    ("write_file", {"path": "no/such/f", "content": "new"}),
    ("write_file", {"path": "a.txt", "content": "other"}),
    ("write_file", {"path": "link", "content": "through"}),
    ("write_file", {"path": "a.txt", "content": "more", "append": True}),
    ("edit_file", {"path": "a.txt", "edits": edits(("one", "1"))}),
    ("create_directory", {"path": "x/y"}),
    ("move_file", {"source": "a.txt", "destination": "x/b.txt"}),
    ("move_file", {"source": "d", "destination": "e"}),
    ("move_file", {"source": "link", "destination": "link2"}),
    ("copy_file", {"source": "d", "destination": "x/e"}),
    ("copy_file", {"source": "a.txt", "destination": ".env"}),
    ("delete_file", {"path": "a.txt"}),
    ("delete_file", {"path": "link"}),
    ("delete_file", {"path": "d", "recursive": True}),
]


def skip_without_links(arguments):
    if "link" in arguments.values() and not HAS_LINKS:
        pytest.skip("this system makes no symlinks")


@pytest.fixture
def before(root):
    fill(root, {"a.txt": "one\ntwo\n", "d/b.sh": "run", "d/sub/c": b"\0\1"})
    (root / "d/b.sh").chmod(0o751)
    link_if_possible(root / "d/out", "/outside")
    link_if_possible(root / "link", "a.txt")
    return snapshot(root)


@pytest.mark.parametrize("journal_elsewhere", [False, True])
@pytest.mark.parametrize(("tool", "arguments"), CHANGES)
async def test_each_change_can_be_undone_and_redone_after_a_restart(
    serve, root, before, other_disk, tool, arguments, journal_elsewhere
):
    skip_without_links(arguments)
    where = {"journal": other_disk} if journal_elsewhere else {}
    async with serve(**where) as client:
        await call(client, tool, **arguments)
    after = snapshot(root)
    assert after != before
    async with serve(**where) as client:
        assert "nothing to undo from this session" in await refused(client, "undo")
        await call(client, "undo", id=1)
        assert snapshot(root) == before
        assert "nothing to undo" in await refused(client, "undo")
        await call(client, "undo", redo=True)
        assert snapshot(root) == after
        await call(client, "undo")
        assert snapshot(root) == before


@pytest.mark.usefixtures("before")
@pytest.mark.parametrize(
    ("change", "since"),
    list(
        zip(
            CHANGES,
            [
                "no/such/f",
                "a.txt",
                "a.txt",
                "a.txt",
                "a.txt",
                "x/y/new",
                "x/b.txt",
                "e/b.sh",
                "link",
                "x/e/sub/c",
                ".env",
                "a.txt",
                "link",
                "d/new",
            ],
            strict=True,
        )
    ),
)
async def test_undo_never_loses_a_later_change(client, root, change, since):
    skip_without_links(change[1])
    await call(client, change[0], **change[1])
    size = (root / since).stat().st_size if (root / since).exists() else 1
    fill(root, {since: "!" * size})
    now = snapshot(root)
    assert "force=true" in await refused(client, "undo")
    assert snapshot(root) == now
    if not change[1].get("append"):  # the start of that file is gone
        await call(client, "undo", force=True)
        assert snapshot(root) != now
        await call(client, "undo", redo=True)
        assert snapshot(root) == now


NAMES = st.sampled_from(["a", "b", "d", "d/a", "d/e/f"])
TEXT = st.text("xy\n", max_size=6)


@settings(max_examples=60)
@given(
    st.binary(max_size=20),
    st.lists(st.tuples(st.integers(0, 6), NAMES, NAMES, TEXT, TEXT), max_size=10),
)
def test_any_changes_then_as_many_undos_give_the_same_bytes(content, steps):
    with tempfile.TemporaryDirectory() as folder, closing(Journal(f"{folder}/journal")) as journal:
        fill(root := Path(folder, "root"), {"a": b"x\r\ny\n" + content, "d/a": "xyx"})
        jail, states = Jail([Root(str(root))]), []
        for kind, path, other, old, new in steps:
            writer = Writer(jail, journal)
            edit = Edit(old_text=old[:1], new_text=new, replace_all=True)
            action, arguments, flags = [
                (writer.write, (path, new), {}),
                (writer.write, (path, new), {"append": True}),
                (writer.edit, (path, partial(apply_edits, edits=[edit])), {}),
                (writer.move, (path, other), {}),
                (writer.copy, (path, other), {}),
                (delete_files, (writer, [path]), {"recursive": True}),
                (writer.make_folder, (path,), {}),
            ][kind]
            state = snapshot(root)
            try:
                action(*arguments, **flags)
            except HandrailError:
                assert snapshot(root) == state
            states += [state] * (len(list_jobs(writer)) - len(states))
        for state in reversed(states):
            undo(Writer(jail, journal))
            assert snapshot(root) == state


async def test_undo_by_path_and_by_id(client, root):
    for name in "abc":
        await call(client, "write_file", path=name, content=name)
    rows = (await call(client, "undo", history=True)).split("\n")
    assert [(row[:4], row[-8:]) for row in rows] == [
        ("id=3", "create c"),
        ("id=2", "create b"),
        ("id=1", "create a"),
    ]
    assert await call(client, "undo", path="a") == "Undid: create a"
    assert await call(client, "undo", id=2) == "Undid: create b"
    assert list(snapshot(root)) == ["c"]


async def test_a_write_keeps_the_form_of_the_file(client, root):
    name = "n" * (100 if WINDOWS else 230)  # a whole path has 260 characters there
    fill(root, {name: "é\r\n".encode("utf-16")})
    assert "utf-16-le with BOM, CRLF" in await call(client, "write_file", path=name, content="a\n")
    await call(client, "write_file", path=name, content="ü\n", append=True)
    assert (root / name).read_bytes() == "a\r\nü\r\n".encode("utf-16")


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux's Python has extended attributes")
async def test_mode_owner_attributes_and_links_survive(client, root, linked):
    fill(root, {"f": "old text"})
    path = root / "f"
    if os.geteuid() == 0:
        os.chown(path, 1234, 4321)
    path.chmod(0o4750)
    os.setxattr(path, "user.tag", b"kept")
    if linked:
        os.link(path, root / "twin")
    old = path.stat()
    for tool, arguments, content in (
        ("edit_file", {"edits": edits(("old", "brand new"))}, "brand new text"),
        ("write_file", {"content": "x"}, "x"),
        ("undo", {}, "brand new text"),
        ("undo", {}, "old text"),
    ):
        await call(client, tool, path="f", **arguments)
        new = path.stat()
        assert (new.st_mode, new.st_uid, new.st_gid) == (old.st_mode, old.st_uid, old.st_gid)
        assert os.getxattr(path, "user.tag") == b"kept"
        assert {each.read_text() for each in root.iterdir()} == {content}


async def test_refusals_that_protect_data(client, root, before):
    (root / "d/b.sh").chmod(0o444)
    not_on_windows = [
        ("write_file", {"path": "d/pipe", "content": "x"}, "pipe"),
        ("copy_file", {"source": "d", "destination": "x/y"}, "cannot be copied"),
        ("write_file", {"path": "new/" + "n" * 300, "content": "x"}, "too long"),
    ]
    has_pipe = pipe_if_possible(root / "d/pipe")
    before = snapshot(root)
    for tool, arguments, message in (
        *(not_on_windows if has_pipe else ()),
        ("write_file", {"path": "d/b.sh", "content": ""}, "read-only"),
        ("edit_file", {"path": "d/b.sh", "edits": edits(("run", ""))}, "read-only"),
        ("write_file", {"path": "d", "content": "x"}, "directory"),
        ("write_file", {"path": "new/", "content": "x"}, "directory"),
        ("create_directory", {"path": "a.txt"}, "already exists"),
        ("move_file", {"source": "a.txt", "destination": "d/b.sh"}, "already exists"),
        ("move_file", {"source": "a.txt", "destination": "d"}, "with its name"),
        ("move_file", {"source": "d", "destination": "d/sub/d"}, "inside the source"),
        ("move_file", {"source": "a.txt", "destination": "./a.txt"}, "is the source"),
        ("copy_file", {"source": "a.txt", "destination": "new/"}, "file's name"),
        ("move_file", {"source": "gone", "destination": "x/y"}, "Not found"),
        ("delete_file", {"path": "d"}, "recursive"),
        ("delete_file", {"path": "d/..", "recursive": True}, "allowed directories"),
    ):
        assert message in await refused(client, tool, **arguments)
        assert snapshot(root) == before
    assert "nothing to undo" in await call(client, "undo", history=True)


@pytest.mark.usefixtures("before")
async def test_moving_across_disks(serve, root, other_disk):
    moved = snapshot(root / "d")
    async with serve(Root(str(root)), Root(str(other_disk))) as client:
        await call(client, "move_file", source="d", destination=str(other_disk / "d"))
        assert snapshot(other_disk / "d") == moved
        assert sorted(snapshot(root)) == (["a.txt", "link"] if HAS_LINKS else ["a.txt"])
        await call(client, "undo")
    assert (snapshot(root / "d"), snapshot(other_disk)) == (moved, {})


async def test_renaming_to_a_lookalike_name(client, root):
    fill(root, {"a\u202fb": "x"})
    await call(client, "move_file", source="a b", destination="a b")
    assert list(snapshot(root)) == ["a b"]
    await call(client, "undo")
    assert list(snapshot(root)) == ["a\u202fb"]


async def test_edits_at_once_are_all_applied_even_by_two_servers(serve, root):
    fill(root, {"f": "".join(f"<{n}>\n" for n in range(100))})

    async def edit(client, n):
        await call(client, "edit_file", path="f", edits=edits((f"<{n}>", f"done {n}")))

    async with serve() as first, serve() as second, anyio.create_task_group() as tasks:
        for n in range(100):
            tasks.start_soon(edit, (first, second)[n % 2], n)
    assert (root / "f").read_text() == "".join(f"done {n}\n" for n in range(100))


async def test_the_journal_is_private_and_bounded(serve, root, tmp_path):
    fill(root, {"huge": "x" * 600_000} | dict.fromkeys("abc", "x" * 400000))
    async with serve(megabytes=1) as client:
        assert "--journal-size" in await refused(client, "delete_file", path="huge")
        assert "--journal-size" in await refused(client, "write_file", path="huge", content="")
        assert (root / "huge").stat().st_size == 600_000
        for name in "abc":
            await call(client, "delete_file", path=name)
        assert len((await call(client, "undo", history=True)).split("\n")) == 2
        journal = tmp_path / "journal"
        assert sorted(snapshot(journal / "vault")) == ["2", "3"]
        modes = [path.stat().st_mode for path in (journal, *journal.iterdir())]
        assert WINDOWS or not any(mode & 0o077 for mode in modes)


async def test_past_the_number_of_changes_the_oldest_go(client, monkeypatch):
    monkeypatch.setattr(journal_module, "MAX_JOBS", 2)
    monkeypatch.setattr(journal_module, "_EXTRA_JOBS", 1)
    for name in "abcd":
        await call(client, "write_file", path=name, content="")
    assert [row[-1] for row in (await call(client, "undo", history=True)).split("\n")] == ["d", "c"]


async def test_old_changes_expire(client, monkeypatch):
    await call(client, "write_file", path="a", content="")
    later = time.time() + journal_module.MAX_AGE_SECONDS + 1
    monkeypatch.setattr(time, "time", lambda: later)
    await call(client, "write_file", path="b", content="")
    assert "create a" not in await call(client, "undo", history=True)


async def test_callers_and_other_folders_have_their_own_history(root, tmp_path):
    (tmp_path / "other").mkdir()
    with closing(Journal(str(tmp_path / "journal"))) as journal:
        here, there = (Writer(Jail([Root(str(at))]), journal) for at in (root, tmp_path / "other"))
        with begin_call(60, "ada"):
            here.write("f", "hers")
            assert not list_jobs(there)
        for stranger in ("", "bob"):
            with begin_call(60, stranger), pytest.raises(NotFoundError):
                undo(Writer(here.jail, journal), job_id=1)
        journal.session = "another replica"
        with begin_call(60, "ada"):
            assert undo(Writer(here.jail, journal)).summary.action == "create"


async def test_a_journal_that_cannot_be_used_stops_changes_but_not_reads(serve, root, tmp_path):
    fill(tmp_path, {"root/f": "old", "damaged/changes.sqlite": "junk" * 99, "newer/x": ""})
    with closing(sqlite3.connect(tmp_path / "newer/changes.sqlite")) as database:
        database.execute(f"PRAGMA user_version = {journal_module.VERSION + 1}")
    for journal in (tmp_path / "damaged", tmp_path / "newer", root / "f/journal"):
        async with serve(journal=journal) as client:
            assert "--journal" in await refused(client, "write_file", path="f", content="new")
            assert await call(client, "read_text_file", path="f") == "old"


async def test_a_journal_of_format_1_can_be_undone(serve, root, tmp_path):
    """Written out, so that a change to the stored format fails here."""
    fill(tmp_path, {"root/f": "a new z", "journal/vault/1": "kept"})
    deleted, edited = (json.dumps(str(root / name)) for name in "gf")
    after = "2df2eb1dfca4113e1905effec9136edfb8aebe1dd211ff732dc26bb37edf0e33"
    with closing(sqlite3.connect(tmp_path / "journal/changes.sqlite")) as database:
        database.executescript(f"""
            CREATE TABLE changes (id INTEGER PRIMARY KEY AUTOINCREMENT, caller, time, size,
                finished DEFAULT 0, record);
            CREATE TABLE replaced (id INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE,
                bytes);
            INSERT INTO changes VALUES
                (1, '', {time.time()}, 4, 1, '{{"action": "delete", "path": {deleted}}}'),
                (2, '', {time.time()}, 3, 1, '{{"action": "edit", "path": {edited}, "origin": "",
                    "parents": 0, "head": 2, "tail": 2, "in_place": false,
                    "fingerprint": "{after}"}}');
            INSERT INTO replaced VALUES (1, x''), (2, x'6f6c64');
            PRAGMA user_version = 1;
        """)
    async with serve() as client:
        assert await call(client, "undo", path="f") == "Undid: edit f"
        assert await call(client, "undo", id=1) == "Undid: delete g"
    assert ((root / "f").read_text(), (root / "g").read_text()) == ("a old z", "kept")
