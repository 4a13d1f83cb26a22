"""Runs a statement that the guard has admitted, and reads no more of its rows than fit a reply."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from handrail_core import InvalidInputError, TooLargeError
from handrail_core.output import count
from handrail_core.redaction import MASK
from handrail_postgres.connection.messages import Row
from handrail_postgres.connection.meter import LARGEST_ROW
from handrail_postgres.connection.session import Session
from handrail_postgres.passwords import mask_passwords
from handrail_postgres.sqltext import array_literal

JSON_TYPES = (114, 3802)

_INTEGERS = (20, 21, 23)
_SCALARS = (*_INTEGERS, 19, 25, 1042, 1043, 1700, 2950)  # also the texts, numeric and uuid
_FIRST_BATCH = 200
_MOST_IN_A_BATCH = 2**31 - 1
_SLACK_BYTES = 2**20
# What the wire adds to a row, and to each cell beyond the one byte that separates ours.
_ROW_OVERHEAD, _CELL_OVERHEAD = 7, 3


@dataclass(frozen=True)
class Window:
    """The part of a result that is wanted."""

    max_bytes: int
    limit: int | None = None
    offset: int = 0


@dataclass
class Result:
    """Rows as PostgreSQL prints them."""

    columns: list[tuple[str, int]]
    """Each one's name, and the OID of its type."""
    rows: list[Row] = field(default_factory=list)
    has_more: bool = False
    caveat: str = ""

    def mask_passwords(self) -> None:
        masked = [[cell and mask_passwords(cell) for cell in row] for row in self.rows]
        if masked != list(map(list, self.rows)):
            self.rows = [*masked]
            self.caveat = f"{self.caveat} Passwords are shown as {MASK}.".lstrip()


async def read(
    session: Session, sql: str, params: Sequence[Any], window: Window, *, at_once: bool = False
) -> Result:
    """`at_once` asks for all rows in one go, without which PostgreSQL uses no parallel plan."""
    portal = await session.parse(sql)
    await portal.bind(_as_text(params, portal.parameter_types), window.offset)
    result = Result(portal.columns)
    rows = result.rows
    wanted = window.limit + 1 if window.limit else _MOST_IN_A_BATCH  # one more shows there is more
    batch = 0 if at_once else min(wanted, _FIRST_BATCH)
    room = window.max_bytes
    while room > 0 and len(rows) < wanted and not portal.exhausted:
        fetched = await portal.fetch(batch, 4 * room + _SLACK_BYTES)
        if portal.overflowed:
            rows += _take(fetched, room)
            break
        rows += fetched
        overhead = len(rows) * (_ROW_OVERHEAD + _CELL_OVERHEAD * len(portal.columns))
        size = max(portal.bytes_read - overhead, len(rows), 1)
        room = window.max_bytes - size
        batch = min(wanted - len(rows), room * len(rows) // size + _FIRST_BATCH)

    if portal.overflowed and not rows:
        raise TooLargeError(
            f"one row holds more than {LARGEST_ROW >> 20} MB.",
            "Select length(column), or a part: substr(column::text, 1, 10000).",
        )
    result.has_more = not portal.exhausted or len(rows) >= wanted
    del rows[wanted - 1 :]
    return result


def _take(rows: Iterable[Row], room: int) -> Iterable[Row]:
    for row in rows:
        yield row
        if (room := room - 1 - sum(len(cell or "") for cell in row)) < 0:
            return


def _as_text(params: Sequence[Any], types: Sequence[int]) -> list[str | None]:
    """Each value as it would be typed. PostgreSQL reads it as the type that the statement needs."""
    if len(params) != len(types):
        raise InvalidInputError(
            f"the statement takes {count(len(types), 'parameter')}, and params has {len(params)}.",
            "Write $1, $2... in the SQL, and give their values in order.",
        )
    texts = []
    for value, kind in zip(params, types, strict=True):
        if value is None or isinstance(value, str):
            texts.append(value)
        elif isinstance(value, list) and kind in _SCALARS:  # as text, it would just match nothing
            raise InvalidInputError(
                f"${len(texts) + 1} takes one value, and params gives it a list.",
                "For IN, write = ANY($n).",
            )
        elif isinstance(value, float) and value.is_integer() and kind in _INTEGERS:
            texts.append(str(int(value)))
        elif isinstance(value, list) and kind not in JSON_TYPES:
            texts.append(array_literal(value))
        else:
            texts.append(json.dumps(value, ensure_ascii=False))
    return texts
