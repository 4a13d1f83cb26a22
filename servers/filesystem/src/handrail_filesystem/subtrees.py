"""Surveying, copying, moving and removing a file or a whole folder, by descriptor."""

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
from handrail_core.sandbox.atomic import copy_metadata, temporary_name
from handrail_core.sandbox.folder import Folder, is_folder, is_link, os_error

_CHUNK = 1 << 20
_COST_OF_OPENING = 16 << 10

logger = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A name in an open folder."""

    folder: Folder
    name: str

    def status(self) -> os.stat_result:
        if not (status := self.folder.status(self.name)):
            raise os_error(errno.ENOENT, self.name)
        return status


class Totals(NamedTuple):
    """Enough to tell how much a subtree holds, and whether it has changed."""

    entries: int
    size: int
    last_change: int


@contextmanager
def _naming(entry: Entry) -> Iterator[None]:
    """Deep in a folder, an error must say which entry it was."""
    try:
        yield
    except OSError as error:
        raise from_os_error(error, entry.folder.path_of(entry.name)) from error


@contextmanager
def _opened(entry: Entry) -> Iterator[tuple[Folder, list[Entry]]]:
    stop_if_cancelled()
    with _naming(entry):
        folder = entry.folder.enter(entry.name, listing=True)
    with folder:
        with folder.scan() as found:
            names = sorted(each.name for each in found)
        yield folder, [Entry(folder, name) for name in names]


def _descend(entry: Entry, below: str = "") -> Iterator[tuple[Entry, str, os.stat_result]]:
    """Each entry, with what its path adds to that of the top."""
    if below.count(os.sep) > MAX_DEPTH:
        raise TooLargeError(f"folders are nested more than {MAX_DEPTH} deep.")
    yield entry, below, (status := entry.status())
    if is_folder(status):
        with _opened(entry) as (_, children):
            for child in children:
                yield from _descend(child, below + os.sep + child.name)


def survey(top: Entry, check: Callable[[str], None] | None = None) -> Totals:
    """`check` is given what each entry's path adds to that of the top, and may refuse it."""
    entries = size = last_change = 0
    for _, below, status in _descend(top):
        if check:
            check(below)
        entries, last_change = entries + 1, max(last_change, status.st_ctime_ns)
        size += status.st_size if stat.S_ISREG(status.st_mode) else 0
    return Totals(entries, size, last_change)


def fingerprint(top: Entry, effort: float = math.inf) -> str:
    """Of names, links and content. Once `effort` bytes are read, sizes stand in for content."""
    whole = hashlib.sha256()
    for entry, below, status in _descend(top):
        mark = ""
        if is_link(status):
            mark = "link " + entry.folder.read_link(entry.name)
        elif stat.S_ISREG(status.st_mode):
            mark = str(status.st_size)
            if (effort := effort - max(status.st_size, _COST_OF_OPENING)) >= 0:
                with suppress(PermissionError), entry.folder.open_file(entry.name) as file:
                    mark = digest(file)
        whole.update(os.fsencode(f"{below}\0{mark}\0"))
    return whole.hexdigest()


def fingerprint_of(data: bytes | None) -> str:
    """That which a file of these bytes will have, or (for None) an empty folder."""
    mark = "" if data is None else hashlib.sha256(data).hexdigest()
    return hashlib.sha256(f"\0{mark}\0".encode()).hexdigest()


def digest(file: BinaryIO) -> str:
    found = hashlib.sha256()
    for chunk in _chunks(file):
        found.update(chunk)
    return found.hexdigest()


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    while chunk := file.read(_CHUNK):
        stop_if_cancelled()
        yield chunk


@contextmanager
def staged_copy(source: Entry, folder: Folder, *, durable: bool = False) -> Iterator[Entry]:
    """A whole copy under a temporary name. It is removed unless the block renames it."""
    staged = Entry(folder, temporary_name())
    try:
        _copy(source, staged, durable=durable)
        yield staged
    finally:
        discard(staged)


def _copy(source: Entry, target: Entry, *, durable: bool) -> None:
    status = source.status()
    if is_link(status):
        target.folder.make_link(target.name, source.folder.read_link(source.name))
    elif is_folder(status):
        target.folder.make_folder(target.name, 0o700)
        with _opened(source) as (old, children), _opened(target) as (new, _):
            for child in children:
                _copy(child, Entry(new, child.name), durable=durable)
            if old.fd is not None and new.fd is not None:
                _finish(old.fd, new.fd, status, durable=durable)
    elif stat.S_ISREG(status.st_mode):
        create = os.O_RDWR | os.O_CREAT | os.O_EXCL
        with _naming(source):
            original = source.folder.open_file(source.name)
        with original, target.folder.open_file(target.name, create, 0o600) as copy:
            copy.writelines(_chunks(original))
            copy.flush()
            _finish(original.fileno(), copy.fileno(), status, durable=durable)
    else:
        path = source.folder.path_of(source.name)
        raise InvalidInputError(f"{path!r} is a pipe, a socket or a device: it cannot be copied.")


def _finish(source: int, target: int, status: os.stat_result, *, durable: bool) -> None:
    if os.utime in os.supports_fd:
        os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    copy_metadata(source, target)
    if durable:
        os.fsync(target)


def move(source: Entry, target: Entry) -> None:
    """Rename, or across disks copy and then remove. If it fails, the source is as it was."""
    try:
        source.folder.rename(source.name, *target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        before = survey(source)
        with staged_copy(source, target.folder, durable=True) as staged:
            if survey(source) != before:
                raise ConflictError("it changed while it was being copied.", "Try again.") from None
            staged.folder.rename(staged.name, *target)
        try:
            remove(source)
        except OSError:
            discard(target)
            raise


def remove(entry: Entry) -> None:
    """At one stroke, so that no failure leaves half of it under its name."""
    doomed = Entry(entry.folder, temporary_name())
    entry.folder.rename(entry.name, *doomed)
    discard(doomed)


def discard(entry: Entry) -> None:
    """Remove something of our own, if it is there. This neither fails nor stops half-way."""
    try:
        _remove(entry)
    except OSError as error:
        logger.warning("Could not remove %s: %s", entry.folder.path_of(entry.name), error)


def _remove(entry: Entry) -> None:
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
            _remove(Entry(folder, name))
    entry.folder.remove_folder(entry.name)
