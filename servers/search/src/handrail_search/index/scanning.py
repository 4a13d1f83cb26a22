"""Brings the index up to date: looks where a change may be, and reads the files that have one."""

import os
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import PurePath
from typing import NamedTuple

from handrail_core import windows
from handrail_core.calls import stop_if_cancelled
from handrail_core.documents import DocumentReader
from handrail_core.errors import reason_for
from handrail_core.files.walk import Listing, Tally
from handrail_core.files.workspace import Workspace
from handrail_core.sandbox.folder import Folder, last_change_ns
from handrail_search.index import skipped, storage
from handrail_search.index.kinds import kind_of
from handrail_search.index.reading import read_content
from handrail_search.index.skipped import WalkRecord, tally_of
from handrail_search.index.storage import IndexedFile
from handrail_search.index.watch import Watch

_BATCH_BYTES = 512 << 10
_BYTES_PER_FILE = 100  # so that a batch of empty files ends too
_CLOCK_TICK_NS = 20_000_000


class Sources(NamedTuple):
    """What a scan reads from, and where it records what the walk passed over."""

    workspace: Workspace
    documents: DocumentReader
    passed_over: WalkRecord


class Signature(NamedTuple):
    """What changes when a file does. A program can set its modification time back."""

    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: str, status: os.stat_result) -> "Signature":
        """Return a file's. On Windows its status lacks the change time."""
        changed_ns = last_change_ns(status)
        if sys.platform == "win32":
            changed_ns = windows.change_time_ns(path) or changed_ns
        return cls(status.st_size, status.st_mtime_ns, changed_ns)

    def __str__(self) -> str:
        return f"{self.size} {self.modified_ns} {self.changed_ns}"


def scan(
    sources: Sources, database: sqlite3.Connection, watch: Watch, report: Callable[[int], None]
) -> None:
    """Index the new and changed files, and remove those that are gone.

    This thread reads files while another stores the batch before. `report` is told how many files
    have been read.
    """
    changed = watch.take_changes()
    not_found_yet = storage.signatures(database, changed)
    batch: list[IndexedFile] = []
    replaced: list[str] = []
    batch_bytes = 0
    files_read = 0
    storing: Future[None] | None = None
    with ThreadPoolExecutor(1, "index") as writer:
        for root, listing, unreadable in _listings(sources, watch, changed):
            for name in listing.files:
                status = _status(listing.folder, name, unreadable)
                if status is None:
                    continue
                path = listing.folder.path_of(name)
                known = not_found_yet.pop(path, None)
                signature = Signature.of(path, status)
                if known == str(signature):
                    continue
                stop_if_cancelled()
                batch.append(_read(sources, listing.folder, name, root, signature))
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
    sources: Sources, watch: Watch, changed: set[str] | None
) -> Iterator[tuple[str, Listing, Tally]]:
    """Yield the root and the listing of each `changed` folder, or of every folder with None.

    Each comes with a tally for its files that cannot be looked at.
    """
    workspace, _, passed_over = sources
    if changed is None:
        passed_over.clear()
    roots = [root.path for root in workspace.roots]
    on_the_way = set(changed or ())
    for path in changed or ():
        on_the_way.update(parent.as_posix() for parent in PurePath(path).parents)

    def is_entered(path: str) -> bool:  # a root inside another gets its own walk
        return path not in roots and (changed is None or path in on_the_way)

    for root in roots:
        with workspace.walk(root, skip_ignored=True) as walker:
            walker.before_listing = watch.add
            for listing in walker:
                folder = listing.folder
                listing.folders[:] = [
                    name for name in listing.folders if is_entered(folder.path_of(name))
                ]
                if changed is None or folder.path in changed:
                    unreadable_folders, walker.unreadable = walker.unreadable, Tally()
                    listing.files[:] = walker.downloaded(listing, listing.files)
                    yield root, listing, walker.unreadable
                    here = {
                        skipped.UNREADABLE: walker.unreadable,
                        skipped.IGNORED: walker.ignored,
                        skipped.LINK: tally_of(listing.links),
                    }
                    passed_over.set(folder.path, here)
                    walker.unreadable = unreadable_folders
                walker.ignored = Tally()
            if changed is None:  # only a whole walk tries every folder
                passed_over.set(f"below {root}", {skipped.UNREADABLE: walker.unreadable})


def _status(folder: Folder, name: str, unreadable: Tally) -> os.stat_result | None:
    """Return a file's status, or None if it is gone or cannot be looked at."""
    try:
        return folder.status(name)
    except OSError as error:
        unreadable.add(f"{name} ({reason_for(error)})")
        return None


def _read(
    sources: Sources, folder: Folder, name: str, root: str, signature: Signature
) -> IndexedFile:
    """Read one file and cut it into rows. Whatever goes wrong costs only this file."""
    path = folder.path_of(name)
    # A second write within one tick of the clock would not change the signature. So a file this
    # new is stored with none, and is read again at the next scan. So is one that failed to open.
    is_settled = abs(time.time_ns() - signature.changed_ns) > _CLOCK_TICK_NS
    try:
        content = read_content(sources.workspace.jail, sources.documents, folder, name)
    except OSError:
        return IndexedFile(path, "", [], skipped=skipped.UNREADABLE)
    below_root = path[len(root) :]
    rows = storage.rows_of(below_root, content.passages)
    stored = str(signature) if is_settled else ""
    return IndexedFile(path, stored, rows, kind_of(below_root), content.skipped)
