"""The undo journal, which records what each change replaces before the change is made.

It is a SQLite database, beside a `vault` folder that holds deleted files. Several servers can share
one journal. Each caller sees only their own changes. The README describes the stored format.
"""

import json
import logging
import os
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from handrail_core import HandrailError, TooLargeError, UnavailableError, current_call
from handrail_core.files.locks import lock_file
from handrail_core.sandbox.folder import Folder
from handrail_filesystem.write.subtrees import Entry, discard

VERSION = 1
DEFAULT_MEGABYTES = 1024
MAX_CHANGES = 5_000
MAX_AGE_SECONDS = 30 * 86_400
_LOCK_FILES = 256
"""Each path is locked through one of this many files, so no lock file ever has to be removed."""
_MAX_UNFINISHED_SECONDS = 3600
"""A younger unfinished change may still be in progress, so it is never dropped."""

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, caller TEXT NOT NULL, time REAL NOT NULL,
        size INTEGER NOT NULL, finished INTEGER NOT NULL DEFAULT 0, record TEXT NOT NULL);
    CREATE INDEX IF NOT EXISTS sizes ON changes (size, time);
    CREATE TABLE IF NOT EXISTS replaced (
        id INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE, bytes BLOB NOT NULL);
    PRAGMA user_version = {VERSION};
    COMMIT;
"""

logger = logging.getLogger(__name__)

Action = Literal["create", "mkdir", "copy", "write", "edit", "append", "move", "delete"]


@dataclass(frozen=True)
class Change:
    """One change. Its fields are the stored format: see the README before touching them."""

    action: Action
    path: str
    fingerprint: str = ""
    """A hash of what the change left at `path`, to tell later whether it has changed again."""
    origin: str = ""
    """Where a move came from."""
    parents: int = 0
    """How many folders were made on the way to `path`."""
    head: int = 0
    """How many bytes at the file's start stayed as they were."""
    tail: int = 0
    """How many bytes at the file's end stayed as they were. For an append, how many were added."""
    in_place: bool = False
    """Whether the file was overwritten in place, and not replaced by a rename."""

    @property
    def paths(self) -> tuple[str, ...]:
        """The changed path, followed by the origin if this is a move."""
        return (self.path, self.origin) if self.origin else (self.path,)


@dataclass(frozen=True)
class Recorded:
    """A change as the journal holds it. It is not `finished` if its server died making it."""

    number: int
    time: float
    finished: bool
    change: Change


class HalfWrittenError(UnavailableError):
    """A write in place failed, and so did restoring the old bytes. Its record must be kept."""


class Journal:
    """A journal in one folder. Its database is not opened until it is first needed."""

    def __init__(self, path: str, megabytes: int = DEFAULT_MEGABYTES) -> None:
        self.path = path
        self._locks = os.path.join(path, "locks")
        self._capacity = megabytes << 20
        self._thread_lock = threading.RLock()
        self._resources = ExitStack()
        self._opened: tuple[sqlite3.Connection, Folder] | None = None

    def close(self) -> None:
        """Close the database and the vault. They are opened again if they are needed."""
        with self._thread_lock:
            self._opened = None
            self._resources.close()

    def make_folders(self) -> None:
        """Create the journal's folders, readable only by this user."""
        for name in ("", "vault", "locks"):
            os.makedirs(os.path.join(self.path, name), 0o700, exist_ok=True)

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        """Turn a failure of the disk or of SQLite into an error that says what the user can do."""
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            raise UnavailableError(
                f"the undo journal in {self.path!r} cannot be used ({error}).",
                "Changes need it. The user can free some space, remove that folder and"
                " restart, or choose another with --journal.",
            ) from error

    @contextmanager
    def _database(self) -> Iterator[tuple[sqlite3.Connection, Folder]]:
        """Yield the database and the vault for one transaction, to one thread at a time."""
        with self._thread_lock, self._explaining_failures():
            if self._opened is None:
                self._opened = self._connect()
            database, vault = self._opened
            with database:
                yield database, vault

    def _connect(self) -> tuple[sqlite3.Connection, Folder]:
        """Open the database and the vault, creating them if needed. Refuse a newer format."""
        self.close()
        self.make_folders()
        path = os.path.join(self.path, "changes.sqlite")
        with lock_file(os.path.join(self._locks, "start")):  # two servers may start together
            if not os.path.exists(path):
                os.close(os.open(path, os.O_CREAT, 0o600))
            database = sqlite3.connect(path, timeout=30, check_same_thread=False)
            self._resources.callback(database.close)
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise UnavailableError(
                    f"the undo journal in {self.path!r} was written by a newer Handrail.",
                    "The user can upgrade, or choose another folder with --journal.",
                )
            if not version:
                database.executescript(
                    f"PRAGMA auto_vacuum=FULL; PRAGMA journal_mode=WAL;{_SCHEMA}"
                )
        database.executescript(
            "PRAGMA foreign_keys=ON; PRAGMA temp_store=MEMORY; PRAGMA journal_size_limit=8000000;"
        )
        return database, self._resources.enter_context(Folder.at(os.path.join(self.path, "vault")))

    def _query(self, sql: str, *values: object) -> list[Any]:
        """Run one statement in a transaction of its own, and return its rows."""
        with self._database() as (database, _):
            return database.execute(sql, values).fetchall()

    @contextmanager
    def locked(self, *keys: str) -> Iterator[None]:
        """Hold a lock on each key, against every server and thread that shares this journal."""
        numbers = {zlib.crc32(os.fsencode(key)) % _LOCK_FILES for key in keys}
        with ExitStack() as held:
            with self._explaining_failures():
                if not self._opened:
                    self.make_folders()
                for number in sorted(numbers):  # a fixed order prevents deadlocks
                    held.enter_context(lock_file(os.path.join(self._locks, str(number))))
            yield

    @contextmanager
    def recording(self, change: Change, replaced: bytes = b"", size: int = 0) -> Iterator[int]:
        """Record the change that the `with` block makes, and yield its number.

        `replaced` is the old content to keep, and `size` is the room that the change takes in the
        vault. The record reaches the disk before the block runs, and is dropped if the block fails.
        """
        size += len(replaced)
        if size > self._capacity // 2:  # one change must not push out all the others
            raise TooLargeError(
                f"undoing this would take {size / 2**20:,.1f} MB, and the journal keeps"
                f" {self._capacity / 2 / 2**20:,g} MB for one change. Nothing was changed.",
                "The user can do it by other means, or raise --journal-size.",
            )
        row = current_call().caller, time.time(), size, json.dumps(vars(change))
        with self._database() as (database, _):
            # Only this write must survive a power cut, so only this one waits for the disk.
            database.execute("PRAGMA synchronous=FULL")
            insert = "INSERT INTO changes (caller, time, size, record) VALUES (?, ?, ?, ?)"
            number = database.execute(insert, row).lastrowid or 0
            database.execute("INSERT INTO replaced VALUES (?, ?)", (number, replaced))
        try:
            yield number
        except HalfWrittenError:
            raise
        except BaseException:
            with suppress(HandrailError):
                self.forget(number)
            raise
        try:
            self._query("PRAGMA synchronous=NORMAL")
            self._query("UPDATE changes SET finished = 1 WHERE id = ?", number)
            self._prune(number)
        except HandrailError:  # the change was made, and must not be reported as failed
            logger.exception("Could not update the journal")

    def _prune(self, newest: int) -> None:
        """Drop expired changes, and then more until the journal is within its limits.

        Each further step drops the oldest change of the caller who uses the most. The change
        numbered `newest` is kept.
        """
        expired = time.time() - MAX_AGE_SECONDS
        while True:
            totals = "SELECT count(*), total(size), min(time) FROM changes"
            [(changes, size, oldest)] = self._query(totals)
            if changes and oldest < expired:
                to_drop = self._query("SELECT id FROM changes WHERE time < ?", expired)
            elif size > self._capacity or changes > MAX_CHANGES:
                to_drop = self._query(
                    "SELECT min(id) FROM changes WHERE id != ? AND (finished OR time < ?)"
                    " GROUP BY caller ORDER BY iif(?, total(size), count(*)) DESC LIMIT 1",
                    newest,
                    time.time() - _MAX_UNFINISHED_SECONDS,
                    size > self._capacity,
                )
            else:
                return
            if not to_drop:
                return
            for (number,) in to_drop:
                self.forget(number)

    def history(self) -> Iterator[Recorded]:
        """Yield the current caller's changes, the latest first."""
        select = "SELECT id, time, finished, record FROM changes WHERE caller = ? ORDER BY id DESC"
        for number, when, finished, record in self._query(select, current_call().caller):
            yield Recorded(number, when, bool(finished), Change(**json.loads(record)))

    def replaced(self, number: int) -> bytes:
        """Return the old bytes that were kept for a change."""
        [(data,)] = self._query("SELECT bytes FROM replaced WHERE id = ?", number)
        return bytes(data)

    def vault(self, number: int) -> Entry:
        """Return the place in the vault for the file or folder that a change deleted."""
        with self._database() as (_, vault):
            return Entry(vault, str(number))

    def forget(self, number: int) -> None:
        """Remove a change from the journal, with all that was kept for it."""
        discard(self.vault(number))
        self._query("DELETE FROM changes WHERE id = ?", number)
