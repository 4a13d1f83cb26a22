"""Runs a statement that the guard has accepted, once, and gives its rows a page at a time."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from handrail_core import TooLargeError, current_call
from handrail_core.redaction import MASK
from handrail_postgres.connection import messages
from handrail_postgres.connection.messages import Row
from handrail_postgres.connection.meter import MAX_ROW_BYTES, Budget
from handrail_postgres.connection.session import Session
from handrail_postgres.guard.grammar import Statement
from handrail_postgres.guard.verdict import Admission
from handrail_postgres.operations.inputs import fetch
from handrail_postgres.operations.passwords import mask_passwords

READ_AHEAD_BYTES = 4 * 2**20
"""How much of a result is read beyond its first page, to be kept for the next pages."""
_READ_AHEAD_SECONDS = 3
_PROTOCOL_FACTOR = 4  # short rows take this many times more bytes in the protocol than in a reply


@dataclass(frozen=True)
class Window:
    """The part of a result that the caller wants."""

    max_bytes: int
    limit: int | None = None
    offset: int = 0


@dataclass
class Run:
    """The rows that were read in one run of a statement."""

    columns: list[tuple[str, int]]
    data: bytes
    """The rows as the server sent them, which takes far less memory than Python's objects."""
    admission: Admission
    start: int
    """The offset of the first row in `data`."""
    end: int | None
    """The offset after the last row that was asked for, or None if the run was stopped sooner."""
    is_cut_at_limit: bool
    cursor: str = field(default_factory=lambda: f"c{secrets.token_hex(4)}")


@dataclass
class Result:
    """Enough rows to fill one reply, with each value as PostgreSQL prints it."""

    columns: list[tuple[str, int]]
    """The name and the type's OID of each column."""
    rows: list[Row] = field(default_factory=list)
    run_has_more: bool = False
    """Whether more rows were read in the same run."""
    caveat: str = ""
    """A note for the reader about what the rows may leave out."""
    cursor: str = ""
    rows_left: int | None = 0
    """How many rows the run has from this page's first on, or None if it was stopped early."""
    is_cut_at_limit: bool = False

    def keeps_rows_after(self, shown: int) -> bool:
        """Return whether the same run has rows beyond the first `shown` of these."""
        return self.run_has_more or shown < len(self.rows)


async def run_statement(
    session: Session,
    statement: Statement,
    admission: Admission,
    params: Sequence[Any],
    window: Window,
) -> tuple[Run, Result]:
    """Run a statement, and return all that was read, and the first page of it."""
    sql, start = statement.sql, 0
    if (window.limit or window.offset) and not (statement.is_show or statement.is_explain):
        await session.parse(sql)  # so that an error's position refers to the caller's text
        # One row past the limit shows whether there are more.
        limit = window.limit + 1 if window.limit else None
        sql, start = limited(statement, limit, window.offset), window.offset

    needed_bytes = _PROTOCOL_FACTOR * window.max_bytes
    seconds = min(_READ_AHEAD_SECONDS, current_call().time_left / 4)
    budget = Budget(needed_bytes + READ_AHEAD_BYTES, needed_bytes, seconds)
    columns, (data, rows) = await fetch(session, sql, params, budget)

    run = Run(columns, data, admission, start, end=None, is_cut_at_limit=False)
    if rows is not None:
        run.end = start + len(rows)
        if window.limit and run.end > window.offset + window.limit:
            run.end, run.is_cut_at_limit = window.offset + window.limit, True
    result = read_page(run, window, rows)
    if rows is None and not result.rows:
        raise TooLargeError(
            f"one row holds more than {MAX_ROW_BYTES >> 20} MB.",
            "Select length(column), or a part: substr(column::text, 1, 10000).",
        )
    return run, result


def limited(statement: Statement, limit: int | None, offset: int) -> str:
    """Return a SELECT with LIMIT and OFFSET in its text, so that the planner knows of them."""
    sql = statement.body
    if statement.has_own_limit:
        sql = f"SELECT * FROM ({sql}) AS whole "  # noqa: S608  (it was parsed as one statement)
    return f"{sql}LIMIT {limit or 'ALL'} OFFSET {offset:d}"


def read_page(run: Run, window: Window, decoded: list[Row] | None = None) -> Result:
    """Return the rows of a run from the window's offset on. `decoded` saves decoding them."""
    skip = window.offset - run.start
    rows_left = None if run.end is None else max(run.end - window.offset, 0)
    rest = messages.complete_rows(run.data, skip) if decoded is None else iter(decoded[skip:])
    rest = islice(rest, rows_left)
    wanted = islice(rest, window.limit)
    fits_whole = len(run.data) <= window.max_bytes
    rows = list(wanted if fits_whole else _rows_to_fill(wanted, window.max_bytes))

    caveat = run.admission.caveat
    if run.admission.may_quote_passwords:
        masked: list[Row] = [_masked(row) for row in rows]
        if masked != [tuple(row) for row in rows]:
            rows = masked
            caveat = f"{caveat} Passwords are shown as {MASK}.".lstrip()
    run_has_more = next(rest, None) is not None
    return Result(
        run.columns, rows, run_has_more, caveat, run.cursor, rows_left, run.is_cut_at_limit
    )


def _masked(row: Row) -> Row:
    """Return a row with the passwords in its cells masked."""
    return tuple(None if cell is None else mask_passwords(cell) for cell in row)


def _rows_to_fill(rows: Iterable[Row], bytes_left: int) -> Iterator[Row]:
    """Yield rows up to and including the first one that does not fit."""
    for row in rows:
        yield row
        bytes_left -= max(len(row), 1) + sum(map(len, filter(None, row)))
        if bytes_left < 0:
            return
