"""Putting new bytes in a file that exists, so that all else about it survives."""

import errno
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from handrail_core import ConflictError, DeniedError, TooLargeError
from handrail_core.sandbox.atomic import copy_metadata, replacing
from handrail_core.sandbox.location import Location
from handrail_core.text.editing import MAX_FILE_BYTES, common_ends
from handrail_filesystem.journal import Action, Change, HalfWrittenError, Journal
from handrail_filesystem.subtrees import fingerprint_of

APPEND_WINDOW = 8 << 20
"""An append looks at no more of a file's end than this, so that it is quick on a huge log."""

# A folder that we may not write in, an owner that we may not give, a file that is a mount.
_CANNOT_REPLACE = (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS)


def open_to_change(at: Location) -> BinaryIO:
    """A rename would get around a file's own permissions, so they are asked first."""
    if at.status and not at.status.st_mode & 0o222:
        raise DeniedError(f"{at.path!r} is marked read-only.", "The user can make it writable.")
    return at.open(os.O_RDWR)


def read_to_change(file: BinaryIO) -> bytes:
    if (size := os.fstat(file.fileno()).st_size) > MAX_FILE_BYTES:
        raise TooLargeError(
            f"a file over {MAX_FILE_BYTES >> 20} MB cannot be edited or overwritten.",
            "It can be appended to, moved or deleted.",
        )
    return file.read(size)


def rewrite(
    journal: Journal, at: Location, action: Action, old: bytes, new: bytes, *, undoing: bool = False
) -> None:
    """Replace the file atomically; or write in place, where a new file could not be the same."""
    head, tail = common_ends(old, new)
    if at.existing().st_nlink == 1:
        try:
            if undoing:
                return replace(at, new)
            change = Change(action, at.path, fingerprint_of(new), head=head, tail=tail)
            with journal.recording(change, old[head : len(old) - tail]):
                return replace(at, new)
        except OSError as error:
            if error.errno not in _CANNOT_REPLACE:
                raise
    # A kill could leave any mixture of the two, so all the old bytes are kept.
    change = Change(action, at.path, fingerprint_of(new), in_place=True)
    with journal.recording(change, old) as number, at.folder.open_file(at.name, os.O_RDWR) as file:
        _check_unchanged(at)
        with _in_place(file, roll_back=lambda: _overwrite(file, head, old)):
            _overwrite(file, head, new)
    return journal.forget(number) if undoing else None


def replace(at: Location, data: bytes) -> None:
    """Also makes a new file, with the mode that the user's umask gives."""
    mode = 0o600 if at.status else 0o666
    with replacing(at.folder, at.name, mode, last_look=lambda: _check_unchanged(at)) as file:
        file.write(data)
        file.flush()
        if at.status:
            with at.folder.open_file(at.name) as old:
                if not copy_metadata(old.fileno(), file.fileno()):
                    raise PermissionError(errno.EPERM, "Its owner or attributes would be lost")


def append(journal: Journal, at: Location, data: bytes) -> None:
    """In place, since the file may be a log that another program holds open."""
    with at.folder.open_file(at.name, os.O_RDWR | os.O_APPEND) as file:
        size, fd = file.seek(0, os.SEEK_END), file.fileno()
        fingerprint = hashlib.sha256(read_window(file, size) + data).hexdigest()
        with journal.recording(Change("append", at.path, fingerprint, head=size, tail=len(data))):
            end = os.fstat(fd).st_size
            with _in_place(file, roll_back=lambda: os.ftruncate(fd, end)):
                _write_all(fd, data)


def read_window(file: BinaryIO, size: int) -> bytes:
    """The last bytes of the first `size`."""
    return file.read(size - file.seek(max(0, size - APPEND_WINDOW)))


def _overwrite(file: BinaryIO, start: int, data: bytes) -> None:
    os.lseek(file.fileno(), start, os.SEEK_SET)
    _write_all(file.fileno(), data[start:])
    os.ftruncate(file.fileno(), len(data))


def _write_all(fd: int, data: bytes) -> None:
    """With no buffer, in which a failed write would linger."""
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(fd, rest) :]
    os.fsync(fd)


@contextmanager
def _in_place(file: BinaryIO, roll_back: Callable[[], None]) -> Iterator[None]:
    mode = os.fstat(file.fileno()).st_mode
    try:
        yield
    except OSError as error:
        try:
            roll_back()
        except OSError:
            problem = f"the write failed half-way ({error.strerror})."
            raise HalfWrittenError(problem, "Call undo to get the old content back.") from error
        raise
    finally:
        if mode & (stat.S_ISUID | stat.S_ISGID):  # writing clears these
            with suppress(PermissionError):
                os.chmod(file.fileno(), stat.S_IMODE(mode))


def _check_unchanged(at: Location) -> None:
    """Other programs take no lock of ours."""
    now, then = (
        status and (status.st_ino, status.st_size, status.st_mtime_ns)
        for status in (at.folder.status(at.name), at.status)
    )
    if now != then:
        problem = f"another program changed {at.path!r} meanwhile, and its change was kept."
        raise ConflictError(problem, "Read the file, and try again.")
