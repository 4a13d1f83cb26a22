"""Brings the index up to date: looks where a change may be, and reads the files that have one."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePath
from typing import BinaryIO

from handrail_core import HandrailError, InvalidInputError, Jail, TooLargeError
from handrail_core.calls import stop_if_cancelled
from handrail_core.files.walk import Listing
from handrail_core.files.workspace import Workspace
from handrail_core.sandbox.folder import Folder
from handrail_core.sandbox.rules import CHECKED_BYTES, Access
from handrail_core.text.decoding import to_utf8
from handrail_search.index import storage
from handrail_search.index.storage import Document
from handrail_search.index.watch import Watch
from handrail_search.text.passages import passages

MAX_FILE_BYTES = 16 << 20
# Written by programs, and never the answer to a question.
GENERATED = ("*.min.js", "*.min.css", "*.map", "*.svg", "*.lock", "package-lock.json")
_BATCH_BYTES = 512 << 10
_BYTES_PER_FILE = 100  # so that a batch of empty files ends too
_CLOCK_TICK_NS = 20_000_000


def signature(status: os.stat_result) -> str:
    """Return a text that changes when a file does.

    It has the change time too, since a program can set the modification time back.
    """
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def read_text(file: BinaryIO) -> str:
    """Return the text of an open file. Refuse one that is too large, or is not text."""
    if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
        raise TooLargeError(f"the file is over {MAX_FILE_BYTES >> 20} MiB, and is not indexed.")
    if (text := to_utf8(file.read())) is None:
        raise InvalidInputError("the file is not text.")
    return text.decode(errors="replace")


def scan(
    workspace: Workspace, database: sqlite3.Connection, watch: Watch, report: Callable[[int], None]
) -> None:
    """Index the new and changed files, and remove those that are gone.

    This thread reads files while another stores the batch before. `report` is told how many files
    have been read.
    """
    changed = watch.take_changes()
    not_found_yet = storage.signatures(database, changed)
    batch: list[Document] = []
    replaced: list[str] = []
    batch_bytes = 0
    files_read = 0
    storing: Future[None] | None = None
    with ThreadPoolExecutor(1, "index") as writer:
        for root, listing in _listings(workspace, watch, changed):
            for name in listing.files:
                status = _status(listing.folder, name)
                if status is None:
                    continue
                path = listing.folder.path_of(name)
                known = not_found_yet.pop(path, None)
                if known == signature(status):
                    continue
                stop_if_cancelled()
                batch.append(_document(workspace.jail, listing.folder, name, root, status))
                if known is not None:
                    replaced.append(path)
                files_read += 1
                report(files_read)
                batch_bytes += status.st_size + _BYTES_PER_FILE
                if batch_bytes > _BATCH_BYTES:
                    if storing:
                        storing.result()
                    storing = writer.submit(storage.store, database, batch, replaced)
                    batch = []
                    replaced = []
                    batch_bytes = 0
    if storing:
        storing.result()
    storage.store(database, batch, [*replaced, *not_found_yet])


def _listings(
    workspace: Workspace, watch: Watch, changed: set[str] | None
) -> Iterator[tuple[str, Listing]]:
    """Yield the root and the listing of each `changed` folder, or of every folder with None."""
    roots = [root.path for root in workspace.roots]
    on_the_way = set(changed or ())
    for path in changed or ():
        on_the_way.update(parent.as_posix() for parent in PurePath(path).parents)

    def is_entered(path: str) -> bool:  # a root inside another gets its own walk
        return path not in roots and (changed is None or path in on_the_way)

    for root in roots:
        with workspace.walk(root, GENERATED, skip_ignored=True) as walker:
            walker.before_listing = watch.add
            for listing in walker:
                folder = listing.folder
                listing.folders[:] = [
                    name for name in listing.folders if is_entered(folder.path_of(name))
                ]
                if changed is None or folder.path in changed:
                    listing.files[:] = walker.downloaded(listing, listing.files)
                    yield root, listing


def _status(folder: Folder, name: str) -> os.stat_result | None:
    """Return a file's status, or None if it is gone or cannot be looked at."""
    with suppress(PermissionError):
        return folder.status(name)
    return None


def _document(jail: Jail, folder: Folder, name: str, root: str, status: os.stat_result) -> Document:
    """Read one file and cut it into rows. A secret, binary or unreadable one has no rows."""
    path = folder.path_of(name)
    rows = []
    # A second write within one tick of the clock would not change the signature. So a file this
    # new is stored with none, and is read again at the next scan.
    is_settled = abs(time.time_ns() - status.st_ctime_ns) > _CLOCK_TICK_NS
    if not jail.rule_against(path, Access.READ):
        with (
            suppress(PermissionError, FileNotFoundError, HandrailError),
            folder.open_file(name) as file,
        ):
            if not jail.rule_against_content(path, file.read(CHECKED_BYTES)):
                file.seek(0)
                rows = storage.rows_of(path[len(root) :], passages(name, read_text(file)))
    return Document(path, signature(status) if is_settled else "", rows)
