"""The columns that the operator has closed with --deny."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence

from handrail_core import InvalidInputError
from handrail_postgres.connection.session import Session
from handrail_postgres.guard.objects import CatalogObject
from handrail_postgres.guard.references import WHOLE_ROW
from handrail_postgres.sqltext import like_pattern, load_query

_logger = logging.getLogger(__name__)

_PART = r'\s*("(?:[^"]|"")+"|[^".]+?)\s*'
_COLUMN = re.compile(rf"{_PART}\.{_PART}\.{_PART}")


class ClosedColumns:
    """Finds the columns that the --deny patterns name, and those that hold the same values."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = {pattern: _parse(pattern) for pattern in patterns}
        self._unmatched: set[str] = set()
        self._found_at: list[str] = []
        self._columns: dict[int, dict[int, str]] = {}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    async def find(self, session: Session) -> dict[int, dict[int, str]]:
        """Return the names of the closed columns, by their table's OID and then their number."""
        now = [session.facts["server_started"], session.facts["commits"]]
        if not self._patterns or now == self._found_at:
            return self._columns
        rows = await session.query_catalog(load_query("guard/closed"), patterns=self._patterns)
        columns: dict[int, dict[int, str]] = defaultdict(dict)
        for row in rows:
            columns[row["table"]][row["number"]] = row["name"]
        unmatched = self._patterns.keys() - {row["pattern"] for row in rows}
        for pattern in unmatched - self._unmatched:
            _logger.warning("--deny %s matches no column in this database.", pattern)
        self._unmatched, self._found_at, self._columns = unmatched, now, dict(columns)
        return self._columns


def closed_harm(found: CatalogObject, closed: dict[int, dict[int, str]]) -> str:
    """Return why reading a relation would show a closed column, or an empty string."""
    if found.holds_samples:
        return "can hold values of the columns that are closed by --deny"
    names = [
        name
        for number, name in closed.get(found.oid, {}).items()
        if number in found.columns or WHOLE_ROW in found.columns
    ]
    return f"has columns that are closed by --deny: {', '.join(names)}" if names else ""


def _parse(pattern: str) -> list[str]:
    """Return a LIKE pattern for each part of `schema.table.column`."""
    parts = _COLUMN.fullmatch(pattern)
    if not parts:
        raise InvalidInputError(
            f"--deny {pattern!r} does not name a column.",
            "Write schema.table.column. Any part may hold *, as in *.users.ssn.",
        )
    names = (re.sub(r'^"|"$', "", part).replace('""', '"') for part in parts.groups())
    return [like_pattern(name) for name in names]
