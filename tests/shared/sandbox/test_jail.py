import ctypes
import os
import struct
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handrail_core import (
    ConflictError,
    DeniedError,
    HandrailError,
    InvalidInputError,
    Jail,
    NotFoundError,
    Root,
    UnavailableError,
)
from handrail_core.sandbox import folder
from handrail_core.sandbox.names import is_reserved_on_windows
from handrail_core.sandbox.rules import Access
from tests.support.systems import WINDOWS, link_if_possible, needs_links, through_link


@pytest.fixture
def root(tmp_path):
    for name in ("root/a/b", "root2"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "root/a/f").write_text("inside")
    (tmp_path / "root2/f").write_text("outside")
    return tmp_path.resolve() / "root"


@pytest.fixture(params=["by descriptor", "by path, as on Windows"])
def jail(root, request, monkeypatch):
    if request.param != "by descriptor":
        monkeypatch.setattr(folder, "BY_DESCRIPTOR", False)
    for name, target in {
        "near": "a/b",
        "far": root / "a",
        "round": "../root/a",
        "out": "../root2",
        "dangling": root.parent / "root2/new",
        "loop": "loop",
    }.items():
        link_if_possible(root / name, target)
    return Jail([Root(str(root))])


@pytest.mark.parametrize(
    "path",
    [
        "a/f",
        "{root}/a/f",
        "./a//b/../f",
        *map(through_link, ["near/../f", "far/f", "round/f"]),
        "../root/a/f",
    ],
)
def test_ways_that_stay_inside(jail, root, path):
    with jail.open(path.format(root=root)) as file:
        assert file.read() == b"inside"


@pytest.mark.parametrize(
    "path",
    [
        "{root}2/f",
        "..",
        "../",
        "a/../..",
        *map(through_link, ["out", "out/", "out/f", "dangling"]),
        "/",
        "x/../../root2/f",
    ],
)
def test_past_escapes(jail, root, path):
    with pytest.raises(DeniedError):
        jail.open(path.format(root=root))
    with pytest.raises(DeniedError), jail.create(path.format(root=root), overwrite=True):
        pass
    assert [each.name for each in (root.parent / "root2").iterdir()] == ["f"]


@pytest.mark.parametrize(
    "path",
    [through_link("loop"), "a\0", "\ud800", "a/f/x", "a", "n" * 300, "a/" * 20_000],
    ids=range(7),
)
def test_bad_paths_are_explained(jail, path):
    only_missing = WINDOWS and path in ("\ud800", "n" * 300)  # Windows has no objection to these
    with pytest.raises((InvalidInputError, NotFoundError) if only_missing else InvalidInputError):
        jail.open(path)


def test_a_created_file_appears_whole_or_not_at_all(jail, root):
    with jail.create("new/f") as file:
        file.write(b"first")
        assert not (root / "new/f").exists()
    with pytest.raises(ConflictError), jail.create("new/f"):
        pass
    with suppress(KeyError), jail.create("new/f", overwrite=True) as file:
        file.write(b"second")
        raise KeyError
    assert {each.name: each.read_text() for each in (root / "new").iterdir()} == {"f": "first"}


@pytest.mark.skipif(WINDOWS, reason="the jail holds no descriptors on Windows")
def test_no_descriptor_is_left_open(root):
    before = psutil.Process().num_fds()
    jail = Jail([Root(str(root))])
    for path in ("a/b/../f", "a/b/gone", "a/b/../../..", "a/f/x", "a/b/.env"):
        with suppress(HandrailError):
            jail.open(path).close()
    jail.close()
    assert psutil.Process().num_fds() <= before


@needs_links
def test_a_root_is_known_by_both_its_names(root, monkeypatch):
    (alias := root.parent / "alias").symlink_to(root)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(root.parent))
    jail = Jail([Root("~/alias")])
    for path in (alias / "a/f", root / "a/f", "~/alias/a/f", (root / "a/f").as_uri()):
        with jail.locate(str(path)) as location:
            assert location.path == (root / "a/f").as_posix()


def test_a_replaced_root_is_not_passed_off_as_the_new_one(root):
    jail = Jail([Root(str(root))])
    root.rename(root.with_name("old"))
    root.mkdir()
    with pytest.raises(UnavailableError, match="restart"):
        jail.open("a/f")


def test_the_innermost_root_decides_on_writing(root):
    jail = Jail([Root(str(root)), Root(str(root / "a"), read_only=True), Root(str(root / "a/b"))])
    for path in ("x", "a/b/x", "ab"):
        with jail.locate(path, Access.WRITE) as location:
            assert not location.status
    for path in ("a/x", "A/x", "a/b/../f"):
        with pytest.raises(DeniedError, match="read-only"):
            jail.locate(path, Access.WRITE)


@needs_links
def test_a_link_named_like_a_secret_is_one(root):
    (root / ".env").symlink_to("a/f")
    with pytest.raises(DeniedError):
        Jail([Root(str(root))]).open(".env")


def test_names_that_windows_does_not_take_for_files():
    assert all(map(is_reserved_on_windows, ["CON", "nul.txt", "COM1", "a:stream", ".env.", "a "]))
    assert not any(map(is_reserved_on_windows, ["console", "a.txt", "..", ".env"]))


@needs_links
def test_swapping_a_folder_for_a_link_gains_nothing(root):
    (root / "link").symlink_to("../root2")
    jail, done, seen = Jail([Root(str(root))]), threading.Event(), set()

    def swap():
        while not done.is_set():
            for name in ("a", "link"):
                (root / name).rename(root / "swapped")
                (root / "swapped").rename(root / name)

    (swapper := threading.Thread(target=swap)).start()
    try:
        tries = 0
        while (tries := tries + 1) < 10_000 or not {b"inside", DeniedError} <= seen:
            try:
                with jail.open("swapped/f") as file:
                    seen.add(file.read())
            except HandrailError as error:
                seen.add(type(error))
    finally:
        done.set()
        swapper.join()
    assert b"outside" not in seen


def kernels_answer(base, path, *, beneath):
    """What `openat2` finds; with RESOLVE_BENEATH, only if the way stays under `base`."""
    start = os.open(base, os.O_PATH)
    how = struct.pack("=3Q", os.O_PATH, 0, 8 * beneath)
    words = ctypes.c_long(437), ctypes.c_long(start), path.encode(), how, ctypes.c_long(len(how))
    fd = ctypes.CDLL(None).syscall(*words)
    os.close(start)
    if fd < 0:
        return None
    try:
        return Path(f"/proc/self/fd/{fd}").readlink()
    finally:
        os.close(fd)


PATHS = st.lists(
    st.sampled_from(["a", "f", "l", "m", "..", "..", ".", "root", "root2"]), min_size=1, max_size=5
).map("/".join)
TARGETS = st.tuples(st.sampled_from(["", "", "{base}/", "{base}/root/"]), PATHS).map("".join)


@pytest.mark.skipif(sys.platform != "linux", reason="openat2 is Linux's")
@settings(max_examples=300)
@given(st.tuples(TARGETS, TARGETS, TARGETS), st.lists(PATHS, min_size=10, max_size=20))
def test_the_jail_agrees_with_openat2(targets, paths):
    with tempfile.TemporaryDirectory() as base:
        root = Path(base).resolve() / "root"
        for each in (root / "a", root, root.with_name("root2"), root.parent):
            each.mkdir(parents=True, exist_ok=True)
            (each / "f").touch()
        for name, target in zip(("l", "m", "a/l"), targets, strict=True):
            (root / name).symlink_to(target.format(base=root.parent))
        jail = Jail([Root(str(root))])
        assert kernels_answer(root, "a/f", beneath=True) == root / "a/f"
        for path in paths:
            ours = None
            with suppress(DeniedError, NotFoundError, InvalidInputError), jail.locate(path) as at:
                ours = Path(at.path)
                assert ours.is_relative_to(root)
                assert os.path.samestat(at.existing(), ours.lstat())
                assert ours == ours.resolve()
            if beneath := kernels_answer(root, path, beneath=True):
                assert ours == beneath
            elif anywhere := kernels_answer(root, path, beneath=False):
                assert ours == (anywhere if anywhere.is_relative_to(root) else None)
