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
from handrail_core.sandbox.rules import Access
from handrail_core.text.decoding import to_utf8
from handrail_search import index
from handrail_search.index import Document
from handrail_search.passages import passages
from handrail_search.watch import Watch

LARGEST_FILE = 16 << 20
# Written by programs, and never the answer to a question.
GENERATED = ("*.min.js", "*.min.css", "*.map", "*.svg", "*.lock", "package-lock.json")
_BATCH_BYTES = 512 << 10
_CLOCK_TICK = 20_000_000  # ns


def signature(status: os.stat_result) -> str:
    """The change time is there since a program can put the modification time back."""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def read_text(file: BinaryIO) -> str:
    if os.fstat(file.fileno()).st_size > LARGEST_FILE:
        raise TooLargeError(f"the file is over {LARGEST_FILE >> 20} MiB, and is not indexed.")
    if (text := to_utf8(file.read())) is None:
        raise InvalidInputError("the file is not text.")
    return text.decode(errors="replace")


def scan(
    workspace: Workspace, database: sqlite3.Connection, watch: Watch, report: Callable[[int], None]
) -> None:
    """One thread reads and cuts files while another stores the batch before."""
    changed = watch.take_changes()
    unseen = index.signatures(database, changed)
    batch: list[Document] = []
    replaced: list[str] = []
    size = read = 0
    storing: Future[None] | None = None
    with ThreadPoolExecutor(1, "index") as writer:
        for root, listing in _listings(workspace, watch, changed):
            for name in listing.files:
                path, status = listing.folder.path_of(name), _status(listing.folder, name)
                if status is None or (known := unseen.pop(path, None)) == signature(status):
                    continue
                stop_if_cancelled()
                batch.append(_document(workspace.jail, listing.folder, name, root, status))
                replaced += [] if known is None else [path]
                report(read := read + 1)
                if (size := size + status.st_size + 100) > _BATCH_BYTES:
                    if storing:
                        storing.result()
                    storing = writer.submit(index.store, database, batch, replaced)
                    batch, replaced, size = [], [], 0
    if storing:
        storing.result()
    index.store(database, batch, [*replaced, *unseen])


def _listings(
    workspace: Workspace, watch: Watch, changed: set[str] | None
) -> Iterator[tuple[str, Listing]]:
    """Of the `changed` folders, or of all, each with its root."""
    roots = [root.path for root in workspace.roots]
    on_the_way = {str(step) for end in map(PurePath, changed or ()) for step in (end, *end.parents)}

    def is_entered(path: str) -> bool:  # a root inside another gets its own walk
        return path not in roots and (changed is None or path in on_the_way)

    for root in roots:
        with workspace.walk(root, GENERATED, skip_ignored=True) as walker:
            walker.before_listing = watch.add
            for listing in walker:
                folder = listing.folder
                listing.folders[:] = [n for n in listing.folders if is_entered(folder.path_of(n))]
                if changed is None or folder.path in changed:
                    yield root, listing


def _status(folder: Folder, name: str) -> os.stat_result | None:
    with suppress(PermissionError):
        return folder.status(name)
    return None


def _document(jail: Jail, folder: Folder, name: str, root: str, status: os.stat_result) -> Document:
    path, rows = folder.path_of(name), []
    # A second write within one tick of the clock would leave the same times behind.
    is_settled = abs(time.time_ns() - status.st_ctime_ns) > _CLOCK_TICK
    if not jail.rule_against(path, Access.READ):
        with (
            suppress(PermissionError, FileNotFoundError, HandrailError),
            folder.open_file(name) as file,
        ):
            if not jail.rule_against_content(file.read(2048)):
                file.seek(0)
                rows = index.rows_of(path[len(root) :], passages(name, read_text(file)))
    return Document(path, signature(status) if is_settled else "", rows)
