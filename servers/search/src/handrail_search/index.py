"""The SQLite file: which files it has read, and their passages under FTS5."""

import functools
import itertools
import os
import secrets
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from handrail_search.passages import Passage
from handrail_search.words import hidden_words

FORMAT = 2
"""Part of the file's name. Raise it when the schema, or the cutting of passages, changes."""
FILE_BITS = 24
"""A passage's rowid is its file's id shifted by this, plus its place in the file."""

_ROWS_A_STATEMENT = 1_000
_SCHEMA = """
CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, signature TEXT);
CREATE VIRTUAL TABLE passages USING fts5(
    title, context, text, hidden, first_line UNINDEXED, heading UNINDEXED,
    tokenize = 'porter unicode61 remove_diacritics 2'
);
INSERT INTO passages (passages, rank) VALUES ('hashsize', 16777216);
INSERT INTO passages (passages, rank) VALUES ('automerge', 8);
"""

Row = tuple[str, str, str, str, int, str]


class Document(NamedTuple):
    """A file as it was read. One that is not text has no rows, and is not read again either."""

    path: str
    signature: str
    rows: list[Row]


def rows_of(name: str, passages: Iterable[Passage]) -> list[Row]:
    """`name` is the file's path below its root: its words describe each of its passages."""
    readable = name.encode(errors="replace").decode()  # a file's name need not be UTF-8
    place = _with_hidden_words(readable.rpartition(".")[0] or readable)
    return [
        (
            _with_hidden_words(title),
            f"{place} {_with_hidden_words(within)}",
            text,
            hidden_words(text),
            first_line,
            f"{within} > {title}" if within else title,
        )
        for first_line, title, within, text in passages
    ]


@functools.lru_cache(maxsize=256)
def _with_hidden_words(text: str) -> str:
    return f"{text} {hidden_words(text)}"


class Index:
    """A cache that any number of processes can read, and one at a time can write."""

    def __init__(self, folder: Path, name: str) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = folder / f"{name}.v{FORMAT}.sqlite"
        self._of_older_formats = [folder / f"{name}.v{older}.sqlite" for older in range(1, FORMAT)]
        self.lock_path = str(folder / f"{name}.lock")

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """Opened for each use, so that a file which another process rebuilt is noticed."""
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # SQLite would make it readable by all, and gives its side files this one's mode.
        if not self._path.exists():
            self._path.touch(0o600)
            for older in self._of_older_formats:  # each holds a copy of the text
                _remove(older)
        with closing(sqlite3.connect(self._path, timeout=30, check_same_thread=False)) as database:
            database.execute("PRAGMA temp_store = MEMORY")  # no copy of the text in /tmp
            database.execute("PRAGMA synchronous = NORMAL")
            yield database

    def discard(self) -> None:
        _remove(self._path)


def _remove(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def build_of(database: sqlite3.Connection) -> int:
    """A number that changes when the index is made anew; 0 before it has been made."""
    build: int = database.execute("PRAGMA user_version").fetchone()[0]
    return build


def prepare(database: sqlite3.Connection) -> int:
    if not build_of(database):
        database.execute("PRAGMA page_size = 16384")  # fewer, larger writes: a sixth less time
        database.execute("PRAGMA journal_mode = WAL")
        build = 1 + secrets.randbelow(2**30)
        database.executescript(f"BEGIN; {_SCHEMA} PRAGMA user_version = {build}; COMMIT;")
    return build_of(database)


def signatures(database: sqlite3.Connection, folders: Iterable[str] | None) -> dict[str, str]:
    """Of the files that stand in these folders themselves, or of all."""
    every = "SELECT path, signature FROM files"
    if folders is None:
        return {os.fsdecode(path): signature for path, signature in database.execute(every)}
    inside = (
        f"{every} WHERE path > ?1 AND path < ?2 AND NOT instr(substr(path, length(?1) + 1), ?3)"
    )
    return {
        os.fsdecode(path): signature
        for folder in (os.fsencode(folder).rstrip(b"/") for folder in folders)
        for path, signature in database.execute(inside, (folder + b"/", folder + b"0", b"/"))
    }


def store(database: sqlite3.Connection, documents: Sequence[Document], gone: Iterable[str]) -> None:
    """In one transaction, so that a search sees each file either old or new."""
    with database:
        for path in gone:
            found = database.execute("SELECT id FROM files WHERE path = ?", [os.fsencode(path)])
            for (file,) in found.fetchall():
                span = file << FILE_BITS, (file + 1 << FILE_BITS) - 1
                database.execute("DELETE FROM passages WHERE rowid BETWEEN ? AND ?", span)
                database.execute("DELETE FROM files WHERE id = ?", [file])
        # Few, large statements: SQLite runs each without the interpreter, beside the reading.
        for at in range(0, len(documents), _ROWS_A_STATEMENT):
            batch = documents[at : at + _ROWS_A_STATEMENT]
            named = [(os.fsencode(document.path), document.signature) for document in batch]
            last = _insert(database, "files (path, signature)", named)
            rows = [
                ((file << FILE_BITS) + place, *row)
                for file, document in enumerate(batch, last - len(batch) + 1)
                for place, row in enumerate(document.rows)
            ]
            columns = "rowid, title, context, text, hidden, first_line, heading"
            _insert(database, f"passages ({columns})", rows)


def _insert(database: sqlite3.Connection, table: str, rows: Sequence[tuple[object, ...]]) -> int:
    last = 0
    for at in range(0, len(rows), _ROWS_A_STATEMENT):
        batch = rows[at : at + _ROWS_A_STATEMENT]
        places = ",".join([f"({','.join('?' * len(batch[0]))})"] * len(batch))
        values = list(itertools.chain.from_iterable(batch))
        last = database.execute(f"INSERT INTO {table} VALUES {places}", values).lastrowid or 0  # noqa: S608
    return last


def is_damage(error: sqlite3.Error) -> bool:
    """As opposed to a full disk or a lock, which a new file would not mend."""
    damage = sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR
    # Python's own errors, such as that a stored text is not UTF-8, have no code.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF in damage
