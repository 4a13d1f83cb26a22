"""Runs a statement that the guard has accepted, and reads only as many rows as fit a reply."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail_core import InvalidInputError, TooLargeError
from handrail_core.output import count
from handrail_core.redaction import MASK
from handrail_postgres import type_oids
from handrail_postgres.connection.messages import Row
from handrail_postgres.connection.meter import MAX_ROW_BYTES
from handrail_postgres.connection.session import Session
from handrail_postgres.operations.passwords import mask_passwords
from handrail_postgres.sqltext import array_literal

_FIRST_BATCH_ROWS = 200
_MAX_BATCH_ROWS = 2**31 - 1
_ALL_ROWS = 0  # as a batch size
# The protocol adds these bytes to each row and to each cell, beyond what our table takes.
_ROW_OVERHEAD = 7
_CELL_OVERHEAD = 3
# A fetch may bring this many times the room that is left, and some more, before it is stopped.
_FETCH_FACTOR = 4
_FETCH_SLACK_BYTES = 2**20

_SCALAR_TYPES = {*type_oids.INTEGERS, *type_oids.TEXTS, type_oids.NUMERIC, type_oids.UUID}


@dataclass(frozen=True)
class Window:
    """The part of a result that the caller wants."""

    max_bytes: int
    limit: int | None = None
    offset: int = 0


@dataclass
class Result:
    """Rows of a statement, with each value as PostgreSQL prints it."""

    columns: list[tuple[str, int]]
    """The name and the type's OID of each column."""
    rows: list[Row] = field(default_factory=list)
    has_more: bool = False
    caveat: str = ""
    """A note for the reader about what the rows may leave out."""

    def mask_passwords(self) -> None:
        """Mask the passwords in every cell. If there were any, say so in the caveat."""
        masked: list[Row] = [_masked(row) for row in self.rows]
        if masked != [tuple(row) for row in self.rows]:
            self.rows = masked
            self.caveat = f"{self.caveat} Passwords are shown as {MASK}.".lstrip()


def _masked(row: Row) -> Row:
    """Return a row with the passwords in its cells masked."""
    return tuple(None if cell is None else mask_passwords(cell) for cell in row)


async def read_rows(
    session: Session, sql: str, params: Sequence[Any], window: Window, *, at_once: bool = False
) -> Result:
    """Run a statement, and fetch batches of rows until the window is full or the rows end.

    `at_once` asks for all the rows in one batch. PostgreSQL uses a parallel plan only then.
    """
    portal = await session.parse(sql)
    await portal.bind(_parameters_as_text(params, portal.parameter_types), window.offset)
    rows: list[Row] = []
    # One row past the limit shows whether there are more.
    max_rows = window.limit + 1 if window.limit else _MAX_BATCH_ROWS
    batch_rows = _ALL_ROWS if at_once else min(max_rows, _FIRST_BATCH_ROWS)
    bytes_left = window.max_bytes
    while bytes_left > 0 and len(rows) < max_rows and not portal.exhausted:
        batch = await portal.fetch(batch_rows, _FETCH_FACTOR * bytes_left + _FETCH_SLACK_BYTES)
        if portal.overflowed:
            rows += _rows_to_fill(batch, bytes_left)
            break
        rows += batch
        # Size the next batch by the average size of the rows so far.
        overhead = len(rows) * (_ROW_OVERHEAD + _CELL_OVERHEAD * len(portal.columns))
        bytes_used = max(portal.bytes_read - overhead, len(rows), 1)
        bytes_left = window.max_bytes - bytes_used
        rows_that_fit = bytes_left * len(rows) // bytes_used
        batch_rows = min(max_rows - len(rows), rows_that_fit + _FIRST_BATCH_ROWS)

    if portal.overflowed and not rows:
        raise TooLargeError(
            f"one row holds more than {MAX_ROW_BYTES >> 20} MB.",
            "Select length(column), or a part: substr(column::text, 1, 10000).",
        )
    has_more = not portal.exhausted or len(rows) >= max_rows
    return Result(portal.columns, rows[: window.limit], has_more)


def _rows_to_fill(rows: Iterable[Row], bytes_left: int) -> Iterator[Row]:
    """Yield rows up to and including the first one that does not fit."""
    for row in rows:
        yield row
        bytes_left -= 1 + sum(len(cell or "") for cell in row)
        if bytes_left < 0:
            return


def _parameters_as_text(params: Sequence[Any], types: Sequence[int]) -> list[str | None]:
    """Write each JSON value as text, which PostgreSQL then reads as its parameter's type."""
    if len(params) != len(types):
        raise InvalidInputError(
            f"the statement takes {count(len(types), 'parameter')}, and params has {len(params)}.",
            "Write $1, $2... in the SQL, and give their values in order.",
        )
    texts = []
    for number, (value, type_oid) in enumerate(zip(params, types, strict=True), 1):
        if value is None or isinstance(value, str):
            texts.append(value)
        elif isinstance(value, list) and type_oid in _SCALAR_TYPES:
            # Sent as text, the list would silently match nothing.
            raise InvalidInputError(
                f"${number} takes one value, and params gives it a list.",
                "For IN, write = ANY($n).",
            )
        elif isinstance(value, float) and value.is_integer() and type_oid in type_oids.INTEGERS:
            texts.append(str(int(value)))
        elif isinstance(value, list) and type_oid not in type_oids.JSONS:
            texts.append(array_literal(value))
        else:
            texts.append(json.dumps(value, ensure_ascii=False))
    return texts
