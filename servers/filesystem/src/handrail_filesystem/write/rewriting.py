"""Writes new content to a file while keeping its owner, mode, attributes and hard links."""

import dataclasses
import errno
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO

from handrail_core import ConflictError, DeniedError, TooLargeError
from handrail_core.sandbox.atomic import copy_metadata, replacing, sync
from handrail_core.sandbox.jail import Location
from handrail_core.text.editing import MAX_FILE_BYTES, common_ends
from handrail_filesystem.write.journal import HalfWrittenError, Journal
from handrail_filesystem.write.records import Action, Change, Job, Step
from handrail_filesystem.write.subtrees import fingerprint_of

APPEND_WINDOW_BYTES = 8 << 20
"""An append reads only this much of a file's end, so that it is quick on a huge log."""

_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
# A rename fails with these if the folder is not writable, if we cannot give the new file the old
# one's owner, or if the file is a mount point.
_CANNOT_REPLACE = (errno.EACCES, errno.EPERM, errno.EBUSY, errno.EROFS)


def open_to_change(location: Location) -> BinaryIO:
    """Open a file for writing, and so check its permissions, which a rename would ignore."""
    if location.status and not location.status.st_mode & _ANY_WRITE_PERMISSION:
        raise DeniedError(
            f"{location.path!r} is marked read-only.", "The user can make it writable."
        )
    return location.open(os.O_RDWR)


def read_to_change(file: BinaryIO) -> bytes:
    """Return all of an open file's bytes, or raise if it is too large to change in memory."""
    size = os.fstat(file.fileno()).st_size
    if size > MAX_FILE_BYTES:
        raise TooLargeError(
            f"a file over {MAX_FILE_BYTES >> 20} MB cannot be edited or overwritten.",
            "It can be appended to, moved or deleted.",
        )
    return file.read(size)


def rewrite(
    journal: Journal, job: Job, location: Location, action: Action, old: bytes, new: bytes
) -> None:
    """Change a file's content from `old` to `new`, and keep all of `old` in the vault.

    The file is replaced by a rename if possible. It is written in place if it has other hard
    links, or if a new file could not take its place.
    """
    change = Change(action, location.path, fingerprint_of(new))
    if location.existing().st_nlink == 1:
        try:
            with journal.recording(job, change, len(old)) as step:
                kept = journal.vault(step)
                try:  # the old file itself can be kept, which costs no copy
                    location.folder.link(location.name, kept.folder, kept.name)
                except OSError:
                    _keep(journal, step, old)
                replace(location, new, step.temporary)
        except OSError as error:
            if error.errno not in _CANNOT_REPLACE:
                raise
        else:
            return
    _rewrite_in_place(journal, job, location, change, old, new)


def _rewrite_in_place(
    journal: Journal, job: Job, location: Location, change: Change, old: bytes, new: bytes
) -> None:
    """Overwrite a file where it is. A kill can leave a mixture, from which `undo` recovers."""
    change = dataclasses.replace(change, in_place=True, base=hashlib.sha256(old).hexdigest())
    with (
        journal.recording(job, change, len(old), pending=new) as step,
        location.folder.open_file(location.name, os.O_RDWR) as file,
    ):
        _keep(journal, step, old)
        _check_unchanged(location)
        head, _ = common_ends(old, new)
        with _rolling_back_on_failure(file, roll_back=lambda: _overwrite(file, head, old)):
            _overwrite(file, head, new)


def _keep(journal: Journal, step: Step, data: bytes) -> None:
    """Save bytes in a step's place in the vault, whole or not at all."""
    kept = journal.vault(step)
    with replacing(kept.folder, kept.name, 0o600, temporary=step.temporary) as file:
        file.write(data)


def replace(location: Location, data: bytes, temporary: str) -> None:
    """Write a temporary file and rename it into place, with the old file's metadata.

    If there is no old file, the new one gets the mode that the user's umask gives.
    """
    mode = 0o600 if location.status else 0o666
    with replacing(
        location.folder, location.name, mode, lambda: _check_unchanged(location), temporary
    ) as file:
        file.write(data)
        file.flush()
        if location.status:
            with location.folder.open_file(location.name) as old:
                if not copy_metadata(old.fileno(), file.fileno()):
                    raise PermissionError(errno.EPERM, "Its owner or attributes would be lost")


def append(journal: Journal, job: Job, location: Location, data: bytes) -> None:
    """Add bytes to a file in place, since it may be a log that another program has open."""
    with location.folder.open_file(location.name, os.O_RDWR | os.O_APPEND) as file:
        size = file.seek(0, os.SEEK_END)
        descriptor = file.fileno()
        change = _change_of_ending("append", location, size, read_window(file, size), data)
        # After a kill, the data tells a part of this append from what someone else has added.
        with journal.recording(job, change, pending=data):
            end = os.fstat(descriptor).st_size
            with _rolling_back_on_failure(file, roll_back=lambda: os.ftruncate(descriptor, end)):
                _write_all(descriptor, data)


def cut(journal: Journal, job: Job, location: Location, size: int) -> None:
    """Cut a file to `size` bytes in place.

    All of a small file is kept in the vault. Of a large one, only the part that is cut off is.
    """
    if location.existing().st_size - size > MAX_FILE_BYTES:
        raise TooLargeError(f"more than {MAX_FILE_BYTES >> 20} MB would be cut from the file.")
    with location.folder.open_file(location.name, os.O_RDWR) as file:
        window = read_window(file, size)
        ending = file.read()
        if len(window) == size:
            whole = Change("write", location.path, fingerprint_of(window))
            _rewrite_in_place(journal, job, location, whole, window + ending, window)
            return
        change = _change_of_ending("cut", location, size, window, ending)
        with journal.recording(job, change, len(ending)) as step:
            _keep(journal, step, ending)
            _check_unchanged(location)
            file.truncate(size)


def _change_of_ending(
    action: Action, location: Location, size: int, window: bytes, ending: bytes
) -> Change:
    """Describe an append or a cut. `window` ends at the offset `size`, and `ending` follows it."""
    digest = hashlib.sha256(window)
    base = digest.hexdigest()
    digest.update(ending)
    return Change(action, location.path, digest.hexdigest(), head=size, tail=len(ending), base=base)


def read_window(file: BinaryIO, size: int) -> bytes:
    """Return up to `APPEND_WINDOW_BYTES` bytes that end at the offset `size`."""
    start = file.seek(max(0, size - APPEND_WINDOW_BYTES))
    return file.read(size - start)


def _overwrite(file: BinaryIO, start: int, data: bytes) -> None:
    """Make `data` the file's content. Its first `start` bytes are already there."""
    os.lseek(file.fileno(), start, os.SEEK_SET)
    _write_all(file.fileno(), data[start:])
    os.ftruncate(file.fileno(), len(data))


def _write_all(descriptor: int, data: bytes) -> None:
    """Write and sync bytes with no buffer, in which a failed write could stay behind."""
    rest = memoryview(data)
    while rest:
        written = os.write(descriptor, rest)
        rest = rest[written:]
    sync(descriptor)


@contextmanager
def _rolling_back_on_failure(file: BinaryIO, roll_back: Callable[[], None]) -> Iterator[None]:
    """Guard a write in place: call `roll_back` if it fails, and keep the file's mode."""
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


def _check_unchanged(location: Location) -> None:
    """Raise if the file has changed since it was located. Other programs ignore our locks."""
    if _version(location.folder.status(location.name)) != _version(location.status):
        problem = f"another program changed {location.path!r} meanwhile, and its change was kept."
        raise ConflictError(problem, "Read the file, and try again.")


def _version(status: os.stat_result | None) -> tuple[int, int, int] | None:
    """Return the parts of a file's status that change when it is written or replaced."""
    if status is None:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
