"""The undo journal, which records what each change replaces before the change is made.

It is a SQLite database, beside a `vault` folder that holds deleted files and old versions. Several
servers can share one journal. Each caller sees only their own changes. The README describes the
stored format.
"""

import json
import logging
import os
import sqlite3
import threading
import time
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from handrail_core import HandrailError, TooLargeError, UnavailableError, current_call
from handrail_core.files.locks import lock_file
from handrail_core.sandbox.folder import HERE, Folder
from handrail_filesystem.write.records import Change, Job, Step, Summary
from handrail_filesystem.write.subtrees import Entry, discard, survey

DEFAULT_MEGABYTES = 1024
MAX_JOBS = 5_000
MAX_AGE_SECONDS = 30 * 86_400
_LOCK_FILES = 4_096
"""Each path is locked through one of this many files, so no lock file ever has to be removed."""
_MAX_RUNNING_SECONDS = 3600
"""A younger job with a running step may still be in progress, so it is never dropped."""
_BYTES_PER_ROW = 256
_EXTRA_JOBS = 50
"""So many jobs past the limit are dropped together, since choosing them reads the whole table."""

# The values of the column `finished`.
_RUNNING = 0
_FINISHED = 1
_INTERRUPTED = 2

# Each script turns the format before it into the next. A new journal goes through them all.
_MIGRATIONS = (
    """
    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, caller TEXT NOT NULL, time REAL NOT NULL,
        size INTEGER NOT NULL, finished INTEGER NOT NULL DEFAULT 0, record TEXT NOT NULL);
    CREATE TABLE replaced (
        id INTEGER PRIMARY KEY REFERENCES changes ON DELETE CASCADE, bytes BLOB NOT NULL);
    """,
    """
    ALTER TABLE changes ADD COLUMN job INTEGER;
    ALTER TABLE changes ADD COLUMN session TEXT NOT NULL DEFAULT '';
    ALTER TABLE changes ADD COLUMN is_undo INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE changes ADD COLUMN reverses TEXT;
    UPDATE changes SET job = id;
    CREATE TRIGGER first_step AFTER INSERT ON changes WHEN new.job IS NULL
        BEGIN UPDATE changes SET job = id WHERE id = new.id; END;
    DROP INDEX IF EXISTS sizes;
    CREATE INDEX jobs ON changes (job, size, time);
    CREATE INDEX running ON changes (id) WHERE finished = 0;
    """,
)
VERSION = len(_MIGRATIONS)

logger = logging.getLogger(__name__)


class HalfWrittenError(UnavailableError):
    """A write in place failed, and so did restoring the old bytes. Its record must be kept."""


class Dropped(NamedTuple):
    """A job that was dropped to make room, and so can no longer be undone."""

    job: Job
    is_callers_own: bool


class _Opened(NamedTuple):
    """The open database, what its file was when it was opened, and the vault."""

    database: sqlite3.Connection
    status: os.stat_result
    vault: Folder


class Journal:
    """A journal in one folder. Its database is not opened until it is first needed."""

    def __init__(self, path: str, megabytes: int = DEFAULT_MEGABYTES) -> None:
        self.path = path
        self.session = uuid.uuid4().hex
        """Marks the jobs that this process made."""
        self.max_job_bytes = (megabytes << 20) // 2
        """One job must not push out all the others."""
        self.sweeping = threading.Lock()
        """Held during a sweep, or a second one would mistake its locks for a running step's."""
        self._capacity = megabytes << 20
        self._database_path = os.path.join(path, "changes.sqlite")
        self._locks = os.path.join(path, "locks")
        self._thread_lock = threading.RLock()
        self._resources = ExitStack()
        self._opened: _Opened | None = None

    # Opening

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
    def _database(self) -> Iterator[_Opened]:
        """Yield the open journal for one transaction, to one thread at a time."""
        with self._thread_lock, self._explaining_failures():
            if self._opened is None or not self._is_still_on_disk(self._opened):
                self._opened = self._connect()
            with self._opened.database:
                yield self._opened

    def _is_still_on_disk(self, opened: _Opened) -> bool:
        """Return False if someone has removed the journal, so that records would go nowhere."""
        with suppress(FileNotFoundError):
            is_same_file = os.path.samestat(os.stat(self._database_path), opened.status)
            return is_same_file and opened.vault.is_still_at_its_path()
        return False

    def _connect(self) -> _Opened:
        """Open the database and the vault. Create or migrate them if needed."""
        self.close()
        self.make_folders()
        vault = self._resources.enter_context(Folder.at(os.path.join(self.path, "vault")))
        with lock_file(os.path.join(self._locks, "start")):  # two servers may start together
            if not os.path.exists(self._database_path):
                for side_file in ("-wal", "-shm"):
                    Path(self._database_path + side_file).unlink(missing_ok=True)
                os.close(os.open(self._database_path, os.O_CREAT, 0o600))
            database = sqlite3.connect(self._database_path, timeout=30, check_same_thread=False)
            self._resources.callback(database.close)
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > VERSION:
                raise UnavailableError(
                    f"the undo journal in {self.path!r} was written by a newer Handrail.",
                    "The user can upgrade, or choose another folder with --journal.",
                )
            if not version:
                database.executescript("PRAGMA auto_vacuum=FULL; PRAGMA journal_mode=WAL;")
            if scripts := "".join(_MIGRATIONS[version:]):
                database.executescript(
                    f"BEGIN IMMEDIATE; {scripts} PRAGMA user_version = {VERSION}; COMMIT;"
                )
            if not version:
                _adopt_orphans(database, vault)
        database.executescript(
            "PRAGMA foreign_keys=ON; PRAGMA temp_store=MEMORY; PRAGMA journal_size_limit=8000000;"
            " PRAGMA fullfsync=ON;"  # for macOS
        )
        return _Opened(database, os.stat(self._database_path), vault)

    def _query(self, sql: str, *values: object) -> list[Any]:
        """Run one statement in a transaction of its own, and return its rows."""
        with self._database() as opened:
            return opened.database.execute(sql, values).fetchall()

    @contextmanager
    def locked(self, *keys: str, kind: str = "", wait: bool = True) -> Iterator[None]:
        """Hold a lock on each key, against every server and thread that shares this journal.

        Locks of different kinds never collide. Without `wait`, a busy lock raises at once.
        """
        numbers = {zlib.crc32(os.fsencode(key)) % _LOCK_FILES for key in keys}
        with ExitStack() as held:
            with self._explaining_failures():
                if not os.path.isdir(self._locks):
                    self.make_folders()
                for number in sorted(numbers):  # a fixed order prevents deadlocks
                    path = os.path.join(self._locks, f"{kind}{number}")
                    held.enter_context(lock_file(path, wait=wait))
            yield

    # Recording

    def check_room(self, size: int, hint: str = "") -> None:
        """Raise if a job of this size is too large to be undone."""
        if size > self.max_job_bytes:
            raise TooLargeError(
                f"undoing this would take {size / 2**20:,.1f} MB, and the journal keeps"
                f" {self.max_job_bytes / 2**20:g} MB for one change. Nothing was changed.",
                f"The user can raise --journal-size. {hint}".rstrip(),
            )

    @contextmanager
    def recording(
        self, job: Job, change: Change, size: int = 0, pending: bytes = b""
    ) -> Iterator[Step]:
        """Record the change that the `with` block makes, as the next step of `job`.

        `size` is the room that it takes in the vault. `pending` is kept only until it has finished.
        The record is written before the block runs, and is dropped if the block fails.
        """
        if not job.reverses:  # taking a change back is never refused for its size
            self.check_room(job.size + size)
        row = {
            "caller": current_call().caller,
            "time": job.time,
            "size": size + _BYTES_PER_ROW,
            "record": json.dumps(vars(change)),
            "job": job.id or None,
            "session": job.session or self.session,
            "is_undo": job.is_undo,
            "reverses": job.reverses and json.dumps(job.reverses),
        }
        insert = f"INSERT INTO changes ({', '.join(row)}) VALUES (:{', :'.join(row)})"  # noqa: S608
        with self._database() as (database, _, _):
            # This write waits for the disk, to survive a power cut. A move destroys nothing.
            durability = "NORMAL" if change.action == "move" else "FULL"
            database.execute(f"PRAGMA synchronous={durability}")
            step = Step(database.execute(insert, row).lastrowid or 0, job.time, change)
            if pending:
                database.execute("INSERT INTO replaced VALUES (?, ?)", (step.number, pending))
        job.id = job.id or step.number
        try:
            yield step
        except HalfWrittenError:
            raise
        except BaseException:
            with suppress(HandrailError):
                self.forget(step)
            raise
        job.steps.append(replace(step, finished=True))
        job.size += size
        try:
            with self._database() as (database, _, _):
                database.execute("PRAGMA synchronous=NORMAL")
                finish = "UPDATE changes SET finished = ? WHERE id = ?"
                database.execute(finish, (_FINISHED, step.number))
                database.execute("DELETE FROM replaced WHERE id = ?", (step.number,))
        except HandrailError:  # the change was made, and must not be reported as failed
            logger.exception("Could not update the journal")

    def amend(self, step: Step, change: Change) -> None:
        """Complete the record of a running step, with what was not known when it began."""
        update = "UPDATE changes SET record = ? WHERE id = ?"
        self._query(update, json.dumps(vars(change)), step.number)

    def mark_interrupted(self, step: Step) -> None:
        """Record that the server of a running step has died."""
        self._query("UPDATE changes SET finished = ? WHERE id = ?", _INTERRUPTED, step.number)

    def forget(self, step: Step) -> None:
        """Remove a step from the journal, with all that was kept for it."""
        kept = self.vault(step)
        discard(kept, Entry(kept.folder, step.temporary))
        self._query("DELETE FROM changes WHERE id = ?", step.number)

    # Reading

    def history(self) -> list[Job]:
        """Return the current caller's jobs, the latest first."""
        return self._jobs("caller = ?", current_call().caller)

    def is_own(self, job: Job) -> bool:
        """Return whether a job of the caller's history belongs to the present conversation.

        Over HTTP, any replica may have served the caller. Otherwise a process is a conversation.
        """
        return bool(current_call().caller) or job.session == self.session

    def job(self, job_id: int) -> Job | None:
        """Return a job as it is now, or None if it is gone."""
        return next(iter(self._jobs("job = ?", job_id)), None)

    def running_steps(self) -> list[Step]:
        """Return the steps, of any caller, that are in progress or whose server has died."""
        if not self._opened and not os.path.exists(self._database_path):
            return []
        return [step for job in self._jobs(f"finished = {_RUNNING}") for step in job.steps]

    def _jobs(self, condition: str, *values: object) -> list[Job]:
        """Return the steps that meet an SQL condition, as jobs, the latest first."""
        rows = self._query(
            "SELECT id, time, finished, record, size, job, session, is_undo, reverses"  # noqa: S608
            f" FROM changes WHERE {condition} ORDER BY id",
            *values,
        )
        jobs: dict[int, Job] = {}
        for number, when, state, record, size, job_id, session, is_undo, reverses in rows:
            if job_id not in jobs:
                summary = Summary(*json.loads(reverses)) if reverses else None
                jobs[job_id] = Job(job_id, when, session, bool(is_undo), summary)
            change = Change.from_stored(json.loads(record))
            jobs[job_id].steps.append(Step(number, when, change, state == _FINISHED))
            jobs[job_id].size += size
        return sorted(jobs.values(), key=lambda job: job.id, reverse=True)

    def stored_bytes(self, step: Step) -> bytes | None:
        """Return a step's `pending` bytes, or in format 1 the bytes that it replaced."""
        rows = self._query("SELECT bytes FROM replaced WHERE id = ?", step.number)
        return bytes(rows[0][0]) if rows else None

    def vault(self, step: Step) -> Entry:
        """Return the place in the vault for what a step deleted or replaced."""
        with self._database() as opened:
            return Entry(opened.vault, str(step.number))

    # Limits

    def prune(self, newest: Job) -> list[Dropped]:
        """Drop jobs until the journal is within its limits. Return those dropped for their size.

        Expired jobs go first. Then the caller who uses the most loses their largest job, or their
        oldest if there are too many. `newest` is kept.
        """
        dropped: list[Dropped] = []
        # An undo may be larger than a job's share. It must not push out all the others.
        capacity = self._capacity + max(0, newest.size - self.max_job_bytes)
        totals = "SELECT count(DISTINCT job), total(size), min(time) FROM changes"
        while True:
            [(jobs, size, oldest)] = self._query(totals)
            expiry = time.time() - MAX_AGE_SECONDS
            if jobs and oldest < expiry:
                for job in self._jobs("time < ?", expiry):
                    self.forget_job(job)
            elif size > capacity and (largest := self._drop(1, newest, by_size=True)):
                dropped += largest
            else:
                if jobs > MAX_JOBS + _EXTRA_JOBS:
                    self._drop(jobs - MAX_JOBS, newest, by_size=False)
                return dropped

    def _drop(self, count: int, newest: Job, *, by_size: bool) -> list[Dropped]:
        """Drop the largest or the oldest jobs of the caller who uses the most, and return them."""
        rows = self._query(
            "SELECT job, caller FROM changes WHERE job != ? GROUP BY job"
            " HAVING min(finished) != 0 OR min(time) < ?"
            " ORDER BY sum(iif(?, total(size), 1)) OVER (PARTITION BY caller) DESC,"
            " iif(?, total(size), 0) DESC, job LIMIT ?",
            newest.id,
            time.time() - _MAX_RUNNING_SECONDS,
            by_size,
            by_size,
            count,
        )
        dropped = []
        for job_id, caller in rows:
            if job := self.job(job_id):
                self.forget_job(job)
                dropped.append(Dropped(job, caller == current_call().caller))
        return dropped

    def forget_job(self, job: Job) -> None:
        """Remove all the steps of a job."""
        for step in job.steps:
            self.forget(step)


def _adopt_orphans(database: sqlite3.Connection, vault: Folder) -> None:
    """Give a row to each entry of a vault whose database was lost, so that none is overwritten.

    Their paths are not known, so they cannot be undone. They expire as any other does.
    """
    with vault.enter(HERE, listing=True) as folder, folder.scan() as entries:
        names = [entry.name for entry in entries if entry.name.isdecimal()]
    record = json.dumps(vars(Change("delete", "")))
    with database:
        for name in names:
            row = int(name), time.time(), survey(Entry(vault, name)).size, _FINISHED, record
            columns = "id, time, size, finished, record, caller"
            database.execute(f"INSERT INTO changes ({columns}) VALUES (?, ?, ?, ?, ?, '')", row)  # noqa: S608
