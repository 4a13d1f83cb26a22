"""The undo journal: what each change replaced, written down before the change is made.

It is a SQLite database, beside a `vault` folder that holds what was deleted. Several servers can
share it. Each caller sees only their own changes.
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
from handrail_filesystem.subtrees import Entry, discard

VERSION = 1
DEFAULT_MEGABYTES = 1024
MOST_CHANGES = 5_000
LONGEST_KEPT = 30 * 86_400
_LOCK_FILES = 256
"""Paths share these, so that none ever has to be removed."""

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
    """Of what the change left at `path`."""
    origin: str = ""
    """Where a move came from."""
    parents: int = 0
    """How many folders were made on the way to `path`."""
    head: int = 0
    """How many bytes at the file's start stayed as they were."""
    tail: int = 0
    """And at its end; for an append, how many were added."""
    in_place: bool = False

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, self.origin) if self.origin else (self.path,)


@dataclass(frozen=True)
class Recorded:
    """A change in the journal. It is not `finished` if its server died while making it."""

    number: int
    time: float
    finished: bool
    change: Change


class HalfWrittenError(UnavailableError):
    """A write in place failed and so did putting the old bytes back: its record must stay."""


class Journal:
    """Nothing is opened until the first change."""

    def __init__(self, path: str, megabytes: int = DEFAULT_MEGABYTES) -> None:
        self.path = path
        self._locks = os.path.join(path, "locks")
        self._capacity = megabytes << 20
        self._using = threading.RLock()
        self._held = ExitStack()
        self._open: tuple[sqlite3.Connection, Folder] | None = None

    def close(self) -> None:
        with self._using:
            self._open = None
            self._held.close()

    def make_folders(self) -> None:
        for name in ("", "vault", "locks"):
            os.makedirs(os.path.join(self.path, name), 0o700, exist_ok=True)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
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
        with self._using, self._explaining():
            self._open = self._open or self._connect()
            with self._open[0]:
                yield self._open

    def _connect(self) -> tuple[sqlite3.Connection, Folder]:
        self.close()
        self.make_folders()
        path = os.path.join(self.path, "changes.sqlite")
        with lock_file(os.path.join(self._locks, "start")):  # two may be the first
            if not os.path.exists(path):
                os.close(os.open(path, os.O_CREAT, 0o600))
            database = sqlite3.connect(path, timeout=30, check_same_thread=False)
            self._held.callback(database.close)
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
        return database, self._held.enter_context(Folder.at(os.path.join(self.path, "vault")))

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._database() as (database, _):
            return database.execute(sql, values).fetchall()

    @contextmanager
    def locked(self, *keys: str) -> Iterator[None]:
        """Wait until no server that shares this journal is changing any of these."""
        numbers = {zlib.crc32(os.fsencode(key)) % _LOCK_FILES for key in keys}
        with ExitStack() as held:
            with self._explaining():
                if not self._open:
                    self.make_folders()
                for number in sorted(numbers):  # in one order, so that no two wait for each other
                    held.enter_context(lock_file(os.path.join(self._locks, str(number))))
            yield

    @contextmanager
    def recording(self, change: Change, replaced: bytes = b"", size: int = 0) -> Iterator[int]:
        """Record a change that the block makes, with the bytes or the `size` that it keeps."""
        size += len(replaced)
        if size > self._capacity // 2:  # no one change may push out all the others
            raise TooLargeError(
                f"undoing this would take {size / 2**20:,.1f} MB, and the journal keeps"
                f" {self._capacity / 2**21:,g} MB for one change. Nothing was changed.",
                "The user can do it by other means, or raise --journal-size.",
            )
        row = current_call().caller, time.time(), size, json.dumps(vars(change))
        with self._database() as (database, _):
            # This alone must outlast a power cut, so only this waits for the disk.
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
        """Drop what has expired; then, while over a bound, the oldest of whoever has the most."""
        expired = time.time() - LONGEST_KEPT
        while True:
            totals = "SELECT count(*), total(size), min(time) FROM changes"
            [(changes, size, oldest)] = self._query(totals)
            if changes and oldest < expired:
                doomed = self._query("SELECT id FROM changes WHERE time < ?", expired)
            elif size > self._capacity or changes > MOST_CHANGES:
                doomed = self._query(
                    "SELECT min(id) FROM changes WHERE id != ? AND (finished OR time < ?)"
                    " GROUP BY caller ORDER BY iif(?, total(size), count(*)) DESC LIMIT 1",
                    *(newest, time.time() - 3600, size > self._capacity),
                )
            else:
                return
            if not doomed:
                return
            for (number,) in doomed:
                self.forget(number)

    def history(self) -> Iterator[Recorded]:
        """The caller's changes, the latest first."""
        select = "SELECT id, time, finished, record FROM changes WHERE caller = ? ORDER BY id DESC"
        for number, when, finished, record in self._query(select, current_call().caller):
            yield Recorded(number, when, bool(finished), Change(**json.loads(record)))

    def replaced(self, number: int) -> bytes:
        data: bytes = self._query("SELECT bytes FROM replaced WHERE id = ?", number)[0][0]
        return data

    def vault(self, number: int) -> Entry:
        """Where what a change deleted is kept."""
        with self._database() as (_, vault):
            return Entry(vault, str(number))

    def forget(self, number: int) -> None:
        discard(self.vault(number))
        self._query("DELETE FROM changes WHERE id = ?", number)
