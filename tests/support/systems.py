"""What this system can do. A test is skipped only for the lack of one of these, which it names."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

WINDOWS = sys.platform == "win32"


def _can_make_links():
    """Windows needs a privilege for it, and Wine 8 reports success and makes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            Path(folder, "link").symlink_to("target")
        except OSError:
            return False
        return Path(folder, "link").is_symlink()


def _takes_any_name():
    with tempfile.TemporaryDirectory() as folder:
        try:
            Path(folder, "caf\udce9\n").touch()
        except OSError:
            return False
        return True


HAS_LINKS = _can_make_links()

needs_links = pytest.mark.skipif(not HAS_LINKS, reason="this system makes no symlinks")
needs_git = pytest.mark.skipif(
    WINDOWS and not shutil.which("git"), reason="this Windows has no git"
)
needs_posix_modes = pytest.mark.skipif(
    WINDOWS, reason="Windows has no owners or modes of this kind"
)
needs_any_name = pytest.mark.skipif(
    not _takes_any_name(), reason="this disk's names must be Unicode, or hold no line end"
)
# A project is resolved for every system at once, which a folder of Windows' wheels cannot serve.
needs_index = pytest.mark.skipif("UV_OFFLINE" in os.environ, reason="no package index is in reach")


def link_if_possible(path, target):
    """Make a link that only some of a test's cases use. Those have `needs_links`."""
    if HAS_LINKS:
        path.symlink_to(target)


def through_link(*values):
    """A case of a parametrised test that needs a link."""
    return pytest.param(*values, marks=needs_links)


def pipe_if_possible(path):
    """Make a named pipe, and return whether this system has those."""
    if not WINDOWS:
        os.mkfifo(path)
    return not WINDOWS


def has_unnamed_files(folder):
    """Whether a file can be written before it has a name. Only some of Linux's disks allow it."""
    try:
        os.close(os.open(folder, os.O_RDWR | os.O_TMPFILE))
    except (AttributeError, OSError):
        return False
    return True


def peak_megabytes(process):
    """The most memory that a running server has had. On Windows it is a child of its launcher."""
    if sys.platform == "linux":
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
    if not WINDOWS:
        pytest.skip("macOS does not keep a process's peak memory")
    launcher = psutil.Process(process.pid)
    family = [launcher, *launcher.children(recursive=True)]
    return max(each.memory_info().peak_wset for each in family) / 2**20
