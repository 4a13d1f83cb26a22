"""Kills, full disks, missing permissions and huge inputs, on a real process."""

import os
import sys

import pytest

from tests.filesystem.support import (
    command,
    edits,
    fill,
    patched_command,
    reply,
    snapshot,
    unprivileged,
)
from tests.support.processes import on_pipes, wait_until
from tests.support.systems import WINDOWS, has_unnamed_files, needs_posix_modes, peak_megabytes

pytestmark = pytest.mark.slow
OLD, NEW = "old line\n" * 2000, "new and longer line\n" * 50_000

KILLED = 9 if WINDOWS else -9
DIE_AT_SYNC = """
from handrail_core.sandbox import atomic
atomic.sync = lambda fd: os.kill(os.getpid(), 9)
"""
DIE_HALF_WAY = """
write = os.write
def write_half(fd, data):
    if len(data) > 500_000:
        write(fd, data[:9999])
        os.kill(os.getpid(), 9)
    return write(fd, data)
os.write = write_half
"""
DIE_AFTER_RENAME = """
replace = os.replace
os.replace = lambda *a, **k: (replace(*a, **k), os.kill(os.getpid(), 9))
if os.name == "nt":
    from handrail_core import windows
    replace_file = windows.replace_file
    windows.replace_file = lambda *a: (replace_file(*a), os.kill(os.getpid(), 9))
"""
NO_JAIL = """
from handrail_filesystem.tools import reading
reading.read_details = lambda jail, path: open(path).read()
reading.files.details_text = str
"""
FULL_DISK = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))"
needs_size_limit = pytest.mark.skipif(WINDOWS, reason="Windows cannot limit the size of files")


def die_while(patch, root, **arguments):
    with on_pipes(patched_command(patch, root)) as wire:
        wire.send("tools/call", name="write_file", arguments=arguments)
        assert wire.process.wait(60) == KILLED


def test_a_kill_leaves_the_old_file_and_no_litter(root):
    fill(root, {"f": OLD})
    before = snapshot(root)
    die_while(DIE_AT_SYNC, root, path="f", content=NEW)
    assert (root / "f").read_text() == OLD
    if has_unnamed_files(root):  # elsewhere the next server sweeps up the temporary file
        assert snapshot(root) == before
    with on_pipes(command(root)) as wire:
        assert "nothing to undo" in reply(wire.call("undo"))
        # A sweep passes over a lock that is taken, and Windows may free a dead one's locks late.
        wait_until(lambda: wire.call("undo") and snapshot(root) == before, "the litter is swept")


@pytest.mark.parametrize("append", [False, True])
def test_a_write_in_place_can_be_undone_after_a_kill(root, append):
    fill(root, {"f": OLD})
    os.link(root / "f", root / "twin")
    die_while(DIE_HALF_WAY, root, path="f", content=NEW, append=append)
    assert (root / "twin").read_text() not in (OLD, NEW)
    with on_pipes(command(root)) as wire:
        assert "(interrupted)" in reply(wire.call("undo", history=True))
        assert reply(wire.call("undo", path="f")).startswith("Undid")
    assert (root / "twin").read_text() == OLD


@needs_size_limit
def test_a_full_disk_leaves_the_old_file(root):
    fill(root, {"plain": OLD, "linked": OLD, "big": NEW})
    os.link(root / "linked", root / "twin")
    before = snapshot(root)
    with on_pipes(patched_command(FULL_DISK, root)) as wire:
        for path, append in (("plain", False), ("plain", True), ("linked", False), ("a/b", False)):
            assert wire.call("write_file", path=path, content=NEW, append=append)["isError"]
        assert wire.call("copy_file", source="big", destination="a/copy")["isError"]
        assert "nothing to undo" in reply(wire.call("undo", history=True))
    assert snapshot(root) == before


@pytest.mark.skipif(sys.platform != "linux", reason="Landlock is Linux's")
def test_landlock_holds_where_the_jail_fails(root, tmp_path, capfd):
    fill(tmp_path, {"outside": "leaked"})
    with on_pipes(patched_command(NO_JAIL, root, "--no-landlock")) as wire:
        assert reply(wire.call("get_file_info", path=str(tmp_path / "outside"))) == "leaked"
    with on_pipes(patched_command(NO_JAIL, root, "--log-level", "info")) as wire:
        answer = reply(wire.call("get_file_info", path=str(tmp_path / "outside")))
    if "Landlock is not available" in capfd.readouterr().err:
        pytest.skip("this kernel has no Landlock")
    assert "Permission denied" in answer


@needs_posix_modes
def test_permissions_of_an_ordinary_user(root):
    fill(root, {"closed/a": "needle", "fixed/b": "needle", "locked": "needle", "theirs": "old"})
    if os.geteuid() == 0:
        os.chown(root / "theirs", 1234, 1234)
    for name, mode in (("closed", 0), ("locked", 0), ("fixed", 0o555), ("theirs", 0o666)):
        (root / name).chmod(mode)
    owner = (root / "theirs").stat().st_uid
    with on_pipes(unprivileged(command(root))) as wire:
        tree = reply(wire.call("directory_tree", path="."))
        assert "fixed/\n  b" in tree
        assert "[Could not read closed/ (Permission denied).]" in tree
        found = reply(wire.call("grep", pattern="needle"))
        assert "fixed/b\n1:needle" in found
        assert "locked (Permission denied)" in found
        wire.call("edit_file", path="fixed/b", edits=edits(("needle", "pin")))
        wire.call("write_file", path="theirs", content="new")
    assert ((root / "fixed/b").read_text(), (root / "theirs").read_text()) == ("pin", "new")
    assert (root / "theirs").stat().st_uid == owner
    (root / "closed").chmod(0o700)


def test_a_huge_line_takes_no_more_memory_than_a_small_one(root):
    with (root / "huge").open("wb") as file:
        file.writelines([b"x" * 2**20] * 200 + [b"needle\nlast\n"])
    with on_pipes(command(root)) as wire:
        assert "column=" in reply(wire.call("read_text_file", path="huge"))
        assert reply(wire.call("read_text_file", path="huge", offset=2)) == "last\n"
        assert reply(wire.call("read_text_file", path="huge", tail=1)) == "last"
        assert "needle" in reply(wire.call("grep", pattern="needle", context=1))
        assert "Too large" in reply(wire.call("edit_file", path="huge", edits=edits(("a", "b"))))
        assert "Appended" in reply(wire.call("write_file", path="huge", content="x", append=True))
        megabytes = peak_megabytes(wire.process)
    (root / "huge").unlink()
    assert megabytes < 150


@pytest.mark.parametrize("users", [OLD + "mine", "u" * (len(OLD) + 50)], ids=["added", "rewrote"])
@pytest.mark.parametrize("append", [False, True])
def test_undo_of_a_killed_write_leaves_the_users_text(root, users, append):
    fill(root, {"f": OLD})
    os.link(root / "f", root / "twin")
    die_while(DIE_HALF_WAY, root, path="f", content=NEW, append=append)
    fill(root, {"f": users})
    with on_pipes(command(root)) as wire:
        assert "has changed since" in reply(wire.call("undo", path="f"))
    assert (root / "f").read_text() == users


@pytest.mark.parametrize(
    "patch",
    [DIE_HALF_WAY, DIE_AFTER_RENAME, pytest.param(FULL_DISK, marks=needs_size_limit)],
    ids=range(3),
)
def test_an_undo_that_was_stopped_can_be_repeated(root, patch):
    fill(root, {"f": NEW})
    if patch == DIE_HALF_WAY:
        os.link(root / "f", root / "twin")
    with on_pipes(command(root)) as wire:
        wire.call("write_file", path="f", content=OLD)
    with on_pipes(patched_command(patch, root)) as wire:
        if patch == FULL_DISK:
            assert wire.call("undo", path="f")["isError"]
        else:
            wire.send("tools/call", name="undo", arguments={"path": "f"})
            assert wire.process.wait(60) == KILLED
    with on_pipes(command(root)) as wire:
        assert not wire.call("undo", path="f").get("isError")
    assert (root / "f").read_text() == NEW


def test_what_a_killed_copy_leaves_is_swept(root):
    fill(root, {"d/a": "x"})
    before = snapshot(root)
    with on_pipes(
        patched_command("os.replace = lambda *a, **k: os.kill(os.getpid(), 9)", root)
    ) as wire:
        wire.send("tools/call", name="copy_file", arguments={"source": "d", "destination": "e"})
        assert wire.process.wait(60) == KILLED
    assert any(".handrail-" in name for name in snapshot(root))
    with on_pipes(command(root)) as wire:

        def is_swept():
            wire.call("create_directory", path="d")
            return snapshot(root) == before

        wait_until(is_swept, "the copy is swept")


def test_a_missed_edit_in_a_large_file_takes_little_memory(root):
    fill(root, {"f": "ab\n" * 10_000_000})
    with on_pipes(command(root)) as wire:
        for old in ("absent", "ab\n  ab\nb"):
            assert "not in the file" in reply(
                wire.call("edit_file", path="f", edits=edits((old, "")))
            )
        megabytes = peak_megabytes(wire.process)
    assert megabytes < 250
