"""The SQLite file: which files it has read, and their passages under FTS5."""

import functools
import itertools
import os
import re
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from handrail_core.files.walk import Tally
from handrail_search.index.skipped import Skipped
from handrail_search.text.passages import Passage
from handrail_search.text.words import hidden_words

FORMAT = 5
"""Part of the file's name. Raise it when the schema, or the cutting of passages, changes."""
FILE_BITS = 28
KIND_BITS = 24
"""A passage's rowid has its file's id above `FILE_BITS`, the file's kind above `KIND_BITS`, and
then its place in the file. So ranking needs no other table."""

_FILE_NAME = re.compile(r"[0-9a-f-]{16,}\.v(?P<format>\d+)\.sqlite(-wal|-shm)?")
_ROWS_PER_STATEMENT = 1_000
_SCHEMA = """
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, signature TEXT, skipped TEXT
);
CREATE INDEX skipped_files ON files (skipped, path) WHERE skipped != '';
CREATE VIRTUAL TABLE passages USING fts5(
    title, context, text, hidden, first_line UNINDEXED, heading UNINDEXED, place UNINDEXED,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co Mn Mc'"
);
INSERT INTO passages (passages, rank) VALUES ('hashsize', 16777216);
INSERT INTO passages (passages, rank) VALUES ('automerge', 8);
"""


class Row(NamedTuple):
    """One passage, in the columns of the `passages` table."""

    title: str
    context: str
    """The file's path and the outer headings."""
    text: str
    hidden: str
    """Words of the text that the tokenizer would not find by itself."""
    first_line: int
    heading: str
    """The heading as a hit shows it."""
    place: str


class IndexedFile(NamedTuple):
    """A file as it was read. One that is not text has no rows, and is not read again."""

    path: str
    signature: str
    rows: list[Row]
    kind: int = 0
    skipped: str = ""
    """Why some or all of it cannot be searched."""


def rows_of(name: str, passages: Iterable[Passage]) -> list[Row]:
    """Turn a file's passages into rows. `name` is its path below its root, which is indexed too."""
    readable = name.encode(errors="replace").decode()  # a file's name need not be UTF-8
    place = _with_hidden_words(readable.rpartition(".")[0] or readable)
    return [
        Row(
            title=_with_hidden_words(title),
            context=f"{place} {_with_hidden_words(within)}",
            text=text,
            hidden=hidden_words(text),
            first_line=first_line,
            heading=f"{within} > {title}" if within and title else title or within,
            place=place_in_file,
        )
        for first_line, title, within, text, place_in_file in passages
    ]


@functools.lru_cache(maxsize=256)
def _with_hidden_words(text: str) -> str:
    return f"{text} {hidden_words(text)}"


class Index:
    """A cache that any number of processes can read, and one at a time can write.

    Its `name` stands for the folders, then has a dash, then stands for the rules.
    """

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = folder / f"{name}.v{FORMAT}.sqlite"
        self.lock_path = str(folder / f"{name}.lock")

    def remove_other_versions(self) -> None:
        """Delete the indexes of the same folders under other rules, and those in older formats.

        They may hold text that is now denied. A server that still uses one builds it again.
        """
        same_folders = self._path.name.partition("-")[0] + "-"
        for path in self._path.parent.glob("*.v[0-9]*.sqlite*"):
            name = _FILE_NAME.fullmatch(path.name)
            if not name or path.name.startswith(self._path.name):
                continue
            if int(name["format"]) < FORMAT or path.name.startswith(same_folders):
                with suppress(OSError):  # Windows keeps a file that another server has open
                    path.unlink()

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """Yield a new connection. One is opened for each use, so that a rebuilt file is noticed."""
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite would make it readable by all, and gives its side files this one's mode.
        if not self._path.exists():
            self._path.touch(0o600)
        with closing(sqlite3.connect(self._path, timeout=30, check_same_thread=False)) as database:
            database.execute("PRAGMA temp_store = MEMORY")  # no copy of the text in /tmp
            database.execute("PRAGMA synchronous = NORMAL")
            yield database

    def discard(self) -> None:
        """Delete the index and SQLite's side files."""
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)


def build_of(database: sqlite3.Connection) -> int:
    """Return a number that changes each time the index is created. It is 0 before that."""
    build: int = database.execute("PRAGMA user_version").fetchone()[0]
    return build


def prepare(database: sqlite3.Connection) -> int:
    """Create the tables if they are missing, and return the build number."""
    if not build_of(database):
        database.execute("PRAGMA page_size = 16384")  # fewer, larger writes: a sixth less time
        database.execute("PRAGMA journal_mode = WAL")
        build = 1 + secrets.randbelow(2**30)
        database.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {build}; COMMIT;")
    return build_of(database)


def signatures(database: sqlite3.Connection, folders: Iterable[str] | None) -> dict[str, str]:
    """Return the signature of each indexed file directly in these folders, or of all with None."""
    every = "SELECT path, signature FROM files"
    if folders is None:
        return {os.fsdecode(path): signature for path, signature in database.execute(every)}
    # `0` is the character after `/`, so the range is all that is below the folder.
    directly_inside = (
        f"{every} WHERE path > ?1 AND path < ?2 AND NOT instr(substr(path, length(?1) + 1), ?3)"
    )
    found: dict[str, str] = {}
    for folder in folders:
        prefix = os.fsencode(folder).rstrip(b"/")
        rows = database.execute(directly_inside, (prefix + b"/", prefix + b"0", b"/"))
        found |= {os.fsdecode(path): signature for path, signature in rows}
    return found


def skipped_files(database: sqlite3.Connection, files: str | None) -> Skipped:
    """Return what could not be indexed. `files` is a JSON array of ids, or None for all."""
    chosen = "skipped != '' AND (?1 IS NULL OR id IN (SELECT value FROM json_each(?1)))"
    counts = f"SELECT skipped, count(*) FROM files WHERE {chosen} GROUP BY skipped"  # noqa: S608
    first = f"SELECT path FROM files WHERE {chosen} AND skipped = ?2 LIMIT 3"  # noqa: S608
    return {
        reason: Tally(
            number, [os.fsdecode(path) for (path,) in database.execute(first, (files, reason))]
        )
        for reason, number in database.execute(counts, [files]).fetchall()
    }


def store(
    database: sqlite3.Connection, documents: Sequence[IndexedFile], removed: Iterable[str]
) -> None:
    """Remove some files and add others in one transaction, so a search never sees half a file."""
    with database:
        for path in removed:
            _delete_file(database, path)
        # SQLite runs a statement without Python's lock, so large ones overlap with the reading.
        for start in range(0, len(documents), _ROWS_PER_STATEMENT):
            _insert_files(database, documents[start : start + _ROWS_PER_STATEMENT])


def _delete_file(database: sqlite3.Connection, path: str) -> None:
    """Delete a file and its passages."""
    found = database.execute("SELECT id FROM files WHERE path = ?", [os.fsencode(path)])
    for (file_id,) in found.fetchall():
        first_rowid = file_id << FILE_BITS
        last_rowid = first_rowid + (1 << FILE_BITS) - 1
        database.execute(
            "DELETE FROM passages WHERE rowid BETWEEN ? AND ?", (first_rowid, last_rowid)
        )
        database.execute("DELETE FROM files WHERE id = ?", [file_id])


def _insert_files(database: sqlite3.Connection, documents: Sequence[IndexedFile]) -> None:
    """Insert some files, which get consecutive ids, and their passages."""
    files = [(os.fsencode(one.path), one.signature, one.skipped) for one in documents]
    last_id = _insert(database, "files (path, signature, skipped)", files)
    rows = []
    for file_id, document in enumerate(documents, start=last_id - len(documents) + 1):
        first_rowid = file_id << FILE_BITS | document.kind << KIND_BITS
        rows += [(rowid, *row) for rowid, row in enumerate(document.rows, start=first_rowid)]
    _insert(database, f"passages (rowid, {', '.join(Row._fields)})", rows)


def _insert(database: sqlite3.Connection, table: str, rows: Sequence[tuple[object, ...]]) -> int:
    """Insert rows, many in each statement, and return the last one's id."""
    last_id = 0
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        batch = rows[start : start + _ROWS_PER_STATEMENT]
        one_row = "(" + ",".join("?" for _ in batch[0]) + ")"
        statement = f"INSERT INTO {table} VALUES {','.join(one_row for _ in batch)}"  # noqa: S608
        values = list(itertools.chain.from_iterable(batch))
        last_id = database.execute(statement, values).lastrowid or 0
    return last_id


def is_damage(error: sqlite3.Error) -> bool:
    """Return whether an error means a damaged index, and not a full disk or a lock."""
    damage = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR
    # Python's own errors, such as that a stored text is not UTF-8, have no code.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in damage
