"""Writing a file so that, whatever happens, its name holds either the old bytes or the new."""

import ctypes
import errno
import os
import stat
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from handrail_core import windows
from handrail_core.sandbox.folder import HERE, Folder

_OPEN_FILES = "/proc/self/fd"


def temporary_name(hex_digits: str) -> str:
    """Return a name for a temporary file. It is short, however long the real name is."""
    return f".handrail-{hex_digits[:16]}.tmp"


@contextmanager
def replacing(
    folder: Folder,
    name: str,
    mode: int = 0o666,
    last_look: Callable[[], None] | None = None,
    temporary: str = "",
) -> Iterator[BinaryIO]:
    """Yield a new file to write, which replaces `name` when the block ends.

    `last_look` is called just before the replacement. If it or the block raises, nothing changes.
    `temporary` is the new file's name until then. By default it is a random one.
    """
    temporary = temporary or temporary_name(uuid.uuid4().hex)
    unnamed = _open_unnamed(folder, mode)
    try:
        create = os.O_RDWR | os.O_CREAT | os.O_EXCL
        with unnamed or folder.open_file(temporary, create, mode) as file:
            yield file
            file.flush()
            sync(file.fileno())
            if unnamed:
                os.link(f"{_OPEN_FILES}/{file.fileno()}", temporary, dst_dir_fd=folder.fd)
        if last_look:
            last_look()
        if sys.platform == "win32" and folder.status(name):
            windows.replace_file(folder.path_of(temporary), folder.path_of(name))
        else:
            folder.rename(temporary, folder, name)
    except BaseException:
        with suppress(OSError):
            folder.remove(temporary)
        raise


def sync(fd: int) -> None:
    """Wait until a file is on the disk. On macOS `fsync` leaves it in the drive's cache."""
    if sys.platform == "darwin":
        import fcntl  # noqa: PLC0415  (Windows has none)

        with suppress(OSError):  # network disks do not have it
            fcntl.fcntl(fd, fcntl.F_FULLFSYNC)
            return
    os.fsync(fd)


def _open_unnamed(folder: Folder, mode: int) -> BinaryIO | None:
    """Open a file that has no name yet, so that a kill leaves nothing behind.

    Only Linux can do this, and not on every file system. Elsewhere this returns None.
    """
    if sys.platform == "linux" and folder.fd is not None and os.path.isdir(_OPEN_FILES):
        with suppress(OSError):
            return folder.open_file(HERE, os.O_RDWR | os.O_TMPFILE, mode)
    return None


def copy_metadata(source: int, target: int, *, times: bool = False) -> bool:
    """Copy one open file's owner, attributes, ACL, mode and creation time to another.

    With `times`, its times of access and change are copied too. Returns False if the system refused
    any of them.
    """
    old = os.fstat(source)
    steps: list[Callable[[], None]]
    if sys.platform == "win32":  # the ACL is kept by `replacing`, and a copy inherits its folder's
        steps = [lambda: windows.copy_attributes(source, target, times=times)]
    else:
        steps = [
            lambda: _copy_times(target, old, old if times else os.fstat(target)),
            lambda: _copy_owner(target, old),
            lambda: _copy_attributes(source, target),
            lambda: _copy_mode(target, old),  # last, since a new owner clears the set-uid bit
        ]
    copied_all = True
    for step in steps:
        try:
            step()
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            copied_all = False
    return copied_all


if sys.platform != "win32":

    def _copy_times(target: int, old: os.stat_result, wanted: os.stat_result) -> None:
        """Give a file the times in `wanted`, and on macOS the creation time in `old`."""
        if sys.platform == "darwin":  # a time of change before the creation moves that back too
            os.utime(target, (old.st_birthtime, old.st_birthtime))
        if sys.platform == "darwin" or wanted is old:
            os.utime(target, ns=(wanted.st_atime_ns, wanted.st_mtime_ns))

    def _copy_owner(target: int, old: os.stat_result) -> None:
        new = os.fstat(target)
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            os.fchown(target, old.st_uid, old.st_gid)

    def _copy_mode(target: int, old: os.stat_result) -> None:
        new, mode = os.fstat(target), stat.S_IMODE(old.st_mode)
        if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid):
            mode &= ~(stat.S_ISUID | stat.S_ISGID)  # or it would run as a different user
        if stat.S_IMODE(new.st_mode) != mode:
            os.fchmod(target, mode)


def _copy_attributes(source: int, target: int) -> None:
    """Copy the extended attributes, which include the ACL."""
    if sys.platform == "darwin":
        acl_and_attributes = 0b101
        if ctypes.CDLL(None, use_errno=True).fcopyfile(source, target, None, acl_and_attributes):
            raise OSError(ctypes.get_errno(), "Extended attributes could not be copied")
    elif sys.platform == "linux":
        wanted, inherited = _attributes(source), _attributes(target)
        for name in inherited.keys() - wanted.keys():
            os.removexattr(target, name)
        for name, value in wanted.items() - inherited.items():
            os.setxattr(target, name, value)


if sys.platform == "linux":

    def _attributes(fd: int) -> dict[str, bytes]:
        """Return an open file's extended attributes, or none if its disk has no such thing."""
        try:
            return {name: os.getxattr(fd, name) for name in os.listxattr(fd)}
        except OSError as error:
            if error.errno != errno.ENOTSUP:
                raise
            return {}
