"""SQL as text: our own queries, quoting, and pointing at a place."""

import functools
import json
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

_CONTEXT = 60
_OTHER_DIALECTS = {
    r"^\s*(\\|desc(ribe)?\s|show\s+(tables|databases|schemas)\b)": (
        "That is not PostgreSQL's SQL: use describe_schema."
    ),
    r"^\s*```": "Leave out the code fence.",
    r"`\w+`": 'Quote a name as "name", not with backticks.',
    r"[=<>(,]\s*(\?|%s|:[a-z]\w*)(?=[\s,);]|$)": "Write parameters as $1, $2...",
    r"\bselect\s+top\s+\d|\blimit\s+\d+\s*,": "Write LIMIT n OFFSET m.",
}
_SLIPS = {
    r'(=|<>|like|in \() *▶"[^"]*"(?!\.)': "Write text as 'text': double quotes make a name.",
    r"▶(ifnull|isnull|nvl)\(": "Write coalesce(a, b).",
    r"▶(year|month|day|hour|datepart)\(": "Write extract(year FROM t).",
    r"▶date_?(diff|add|sub)\(": "Write a - b, or t + interval '1 day'.",
    r"▶(date_format|strftime)\(": "Write to_char(t, 'YYYY-MM').",
    r"function round\((double precision|real), ": "Write round(x::numeric, n).",
}


@functools.cache
def load(name: str) -> str:
    """One of the queries in the sql folder."""
    return files(__package__).joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def split_path(search_path: str) -> list[str]:
    """The names in a value of `search_path`."""
    names = re.findall(r'"((?:[^"]|"")*)"|([^,\s]+)', search_path)
    return [quoted.replace('""', '"') or bare.lower() for quoted, bare in names]


def point_at(sql: str, position: int) -> str:
    """Where an error is. PostgreSQL counts characters from 1."""
    before, after = sql[: position - 1], sql[position - 1 :]
    line = before.count("\n") + 1
    start = before.rpartition("\n")[2][-_CONTEXT:].lstrip()
    end = after.partition("\n")[0][:_CONTEXT].rstrip()
    return f"At position {position}, line {line}: {start}▶{end}"


def dialect_hint(sql: str) -> str:
    """For a statement that failed, what it seems to have brought from another database or tool."""
    return _first_hint(_OTHER_DIALECTS, sql)


def slip_hint(problem: str) -> str:
    """Likewise, by the error and the place that it points at."""
    return _first_hint(_SLIPS, problem)


def _first_hint(hints: dict[str, str], text: str) -> str:
    return next((hint for sign, hint in hints.items() if re.search(sign, text, re.IGNORECASE)), "")


def array_literal(items: Iterable[Any]) -> str:
    """The text of an array, from a list of strings, numbers, None and further lists."""
    return "{" + ",".join(map(_element, items)) + "}"


def _element(item: Any) -> str:
    if item is None:
        return "NULL"
    if isinstance(item, list):
        return array_literal(item)
    text = item if isinstance(item, str) else json.dumps(item)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def clip(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"
