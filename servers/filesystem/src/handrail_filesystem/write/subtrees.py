"""Measures, hashes, copies, moves and removes a file or a whole folder.

Everything works from open folders, so swapping a folder for a link cannot lead outside the jail.
"""

import errno
import hashlib
import logging
import math
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO, NamedTuple

from handrail_core import ConflictError, InvalidInputError, TooLargeError
from handrail_core.calls import stop_if_cancelled
from handrail_core.errors import from_os_error
from handrail_core.files.walk import MAX_DEPTH
from handrail_core.sandbox.atomic import copy_metadata, sync
from handrail_core.sandbox.folder import Folder, is_folder, is_link, last_change_ns, os_error
from handrail_core.sandbox.jail import Location

_DISK_BYTES_PER_ENTRY = 4096
_CHUNK_BYTES = 1 << 20
_MIN_BYTES_PER_FILE = 16 << 10
"""Opening a file takes about as long as reading this many bytes."""

logger = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A name in an open folder."""

    folder: Folder
    name: str

    def status(self) -> os.stat_result:
        """Return the entry's status without following a link, or raise if it does not exist."""
        status = self.folder.status(self.name)
        if not status:
            raise os_error(errno.ENOENT, self.name)
        return status

    def exists(self) -> bool:
        """Return whether the folder has this name."""
        return self.folder.status(self.name) is not None


def entry_of(location: Location) -> Entry:
    """Return the open folder and the name that a location stands for."""
    return Entry(location.folder, location.name)


class Totals(NamedTuple):
    """How many entries and bytes a subtree holds, and when any of it last changed."""

    entries: int
    size: int
    last_change: int

    @property
    def disk_size(self) -> int:
        """About how much of a disk it takes."""
        return self.size + self.entries * _DISK_BYTES_PER_ENTRY


@contextmanager
def _naming_errors(entry: Entry) -> Iterator[None]:
    """Turn an `OSError` into our error with the entry's whole path."""
    try:
        yield
    except OSError as error:
        raise from_os_error(error, entry.folder.path_of(entry.name)) from error


@contextmanager
def _open_folder(entry: Entry) -> Iterator[tuple[Folder, list[Entry]]]:
    """Open a folder, and yield it with its entries in order of name."""
    stop_if_cancelled()
    with _naming_errors(entry):
        folder = entry.folder.enter(entry.name, listing=True)
    with folder:
        with folder.scan() as found:
            names = sorted(each.name for each in found)
        yield folder, [Entry(folder, name) for name in names]


def _walk(entry: Entry, subpath: str = "") -> Iterator[tuple[Entry, str, os.stat_result]]:
    """Yield an entry and all inside it, each with its subpath and its status.

    A subpath is what follows the top's path: empty for the top, and like `/a/b` for the others.
    """
    if subpath.count("/") > MAX_DEPTH:
        raise TooLargeError(f"folders are nested more than {MAX_DEPTH} deep.")
    status = entry.status()
    yield entry, subpath, status
    if is_folder(status):
        with _open_folder(entry) as (_, children):
            for child in children:
                yield from _walk(child, f"{subpath}/{child.name}")


def survey(top: Entry, check: Callable[[Entry, str, os.stat_result], None] | None = None) -> Totals:
    """Add up a subtree. `check` is called with what `_walk` yields, and may raise."""
    entries = size = last_change = 0
    for entry, subpath, status in _walk(top):
        if check:
            check(entry, subpath, status)
        entries += 1
        last_change = max(last_change, last_change_ns(status))
        if stat.S_ISREG(status.st_mode):
            size += status.st_size
    return Totals(entries, size, last_change)


def fingerprint(top: Entry, max_bytes: float = math.inf) -> str:
    """Return a hash of a subtree's names, link targets and content. The journal stores it.

    After `max_bytes` have been read, each further file counts only by its size.
    """
    whole = hashlib.sha256()
    bytes_left = max_bytes
    for entry, subpath, status in _walk(top):
        mark = ""
        if is_link(status):
            mark = "link " + entry.folder.read_link(entry.name)
        elif stat.S_ISREG(status.st_mode):
            mark = str(status.st_size)
            bytes_left -= max(status.st_size, _MIN_BYTES_PER_FILE)
            if bytes_left >= 0:
                with suppress(PermissionError), entry.folder.open_file(entry.name) as file:
                    mark = digest(file)
        stored_subpath = subpath.replace("/", os.sep)  # as the journal's format has it
        whole.update(os.fsencode(f"{stored_subpath}\0{mark}\0"))
    return whole.hexdigest()


def fingerprint_of(data: bytes | None) -> str:
    """Return the `fingerprint` of a file that holds `data`, or of an empty folder for None."""
    mark = "" if data is None else hashlib.sha256(data).hexdigest()
    return hashlib.sha256(f"\0{mark}\0".encode()).hexdigest()


def digest(file: BinaryIO) -> str:
    """Return the SHA-256 of the rest of an open file, in hex."""
    found = hashlib.sha256()
    for chunk in _chunks(file):
        found.update(chunk)
    return found.hexdigest()


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    """Yield the rest of an open file in chunks, and stop if the call is cancelled."""
    while chunk := file.read(_CHUNK_BYTES):
        stop_if_cancelled()
        yield chunk


@contextmanager
def staged_copy(
    source: Entry, folder: Folder, temporary: str, *, durable: bool = False
) -> Iterator[Entry]:
    """Yield a complete copy under the name `temporary`, and remove it unless the block renames it.

    With `durable`, the copy is synced to the disk first.
    """
    staged = Entry(folder, temporary)
    try:
        _copy(source, staged, durable=durable)
        yield staged
    finally:
        discard(staged)


def _copy(source: Entry, target: Entry, *, durable: bool) -> None:
    """Copy a link, a regular file or a whole folder, with its times and metadata."""
    status = source.status()
    if is_link(status):
        target.folder.make_link(target.name, source.folder.read_link(source.name))
    elif is_folder(status):
        target.folder.make_folder(target.name, 0o700)
        with _open_folder(source) as (old, children), _open_folder(target) as (new, _):
            for child in children:
                _copy(child, Entry(new, child.name), durable=durable)
            if old.fd is not None and new.fd is not None:
                _copy_times_and_metadata(old.fd, new.fd, durable=durable)
            else:
                os.utime(new.path, ns=(status.st_atime_ns, status.st_mtime_ns))
    elif stat.S_ISREG(status.st_mode):
        create = os.O_RDWR | os.O_CREAT | os.O_EXCL
        with _naming_errors(source):
            original = source.folder.open_file(source.name)
        with original, target.folder.open_file(target.name, create, 0o600) as copy:
            copy.writelines(_chunks(original))
            copy.flush()
            _copy_times_and_metadata(original.fileno(), copy.fileno(), durable=durable)
    else:
        path = source.folder.path_of(source.name)
        raise InvalidInputError(f"{path!r} is a pipe, a socket or a device: it cannot be copied.")


def _copy_times_and_metadata(source: int, target: int, *, durable: bool) -> None:
    """Give the descriptor `target` the times, mode, owner and attributes of `source`."""
    copy_metadata(source, target, times=True)
    if durable:
        sync(target)


def move(source: Entry, target: Entry, temporary: str) -> None:
    """Rename an entry, or copy and then remove it between disks. A failure keeps the source."""
    try:
        source.folder.rename(source.name, target.folder, target.name)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        before = survey(source)
        with staged_copy(source, target.folder, temporary, durable=True) as staged:
            if survey(source) != before:
                raise ConflictError("it changed while it was being copied.", "Try again.") from None
            staged.folder.rename(staged.name, target.folder, target.name)
        try:
            remove(source, temporary)
        except OSError:
            discard(target)
            raise


def remove(entry: Entry, temporary: str) -> None:
    """Remove an entry. It is renamed first, so that a failure never leaves half of it in place."""
    renamed = Entry(entry.folder, temporary)
    entry.folder.rename(entry.name, renamed.folder, renamed.name)
    discard(renamed)


def discard(*entries: Entry) -> None:
    """Remove temporary or vault entries, if they exist. A failure is only logged."""
    for entry in entries:
        try:
            _remove_recursively(entry)
        except OSError as error:
            logger.warning("Could not remove %s: %s", entry.folder.path_of(entry.name), error)


def _remove_recursively(entry: Entry) -> None:
    """Remove an entry and all inside it, even from folders that are marked read-only."""
    if not (status := entry.folder.status(entry.name)):
        return
    if not is_folder(status):
        entry.folder.remove(entry.name)
        return
    with entry.folder.enter(entry.name, listing=True) as folder:
        if folder.fd is not None and not status.st_mode & stat.S_IWUSR:
            os.chmod(folder.fd, 0o700)
        with folder.scan() as found:
            names = [each.name for each in found]
        for name in names:
            _remove_recursively(Entry(folder, name))
    entry.folder.remove_folder(entry.name)
