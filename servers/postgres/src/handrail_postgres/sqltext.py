"""Helpers for SQL as text: loading our own queries, quoting, and hints for failed statements."""

import functools
import json
import re
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

_CONTEXT_CHARS = 60
# Hints for syntax from other databases and tools. Each pattern is searched for in the statement.
_OTHER_DIALECTS = {
    r"^\s*(\\|desc(ribe)?\s|show\s+(tables|databases|schemas)\b)": (
        "That is not PostgreSQL's SQL: use describe_schema."
    ),
    r"^\s*```": "Leave out the code fence.",
    r"`\w+`": 'Quote a name as "name", not with backticks.',
    r"[=<>(,]\s*(\?|%s|:[a-z]\w*)(?=[\s,);]|$)": "Write parameters as $1, $2...",
    r"\bselect\s+top\s+\d|\blimit\s+\d+\s*,": "Write LIMIT n OFFSET m.",
}
# Each pattern is searched for in the error message, where ▶ marks the error's position.
_COMMON_MISTAKES = {
    r'(=|<>|like|in \() *▶"[^"]*"(?!\.)': "Write text as 'text': double quotes make a name.",
    r"▶(ifnull|isnull|nvl)\(": "Write coalesce(a, b).",
    r"▶(year|month|day|hour|datepart)\(": "Write extract(year FROM t).",
    r"▶date_?(diff|add|sub)\(": "Write a - b, or t + interval '1 day'.",
    r"▶(date_format|strftime)\(": "Write to_char(t, 'YYYY-MM').",
    r"determine data type of parameter|\bunknown\b.* is not unique|is not unique: .*unknown": (
        "Give the parameter or literal a type, as in $1::int."
    ),
    r"function round\((double precision|real), ": "Write round(x::numeric, n).",
}


@functools.cache
def load_query(name: str) -> str:
    """Return the text of a query in the `sql` folder, such as `guard/find`."""
    return files(__package__).joinpath("sql", f"{name}.sql").read_text(encoding="utf-8")


def quote_identifier(name: str) -> str:
    """Return a name in double quotes, safe to put into SQL."""
    return '"' + name.replace('"', '""') + '"'


def quote_literal(text: str | None) -> str:
    """Return a value as a SQL constant. It relies on `standard_conforming_strings` being on."""
    return "NULL" if text is None else "'" + text.replace("'", "''") + "'"


def like_pattern(glob: str) -> str:
    """Return the LIKE pattern for a glob in which `*` means any text and `?` one character."""
    return re.sub(r"[\\%_]", r"\\\g<0>", glob).replace("*", "%").replace("?", "_")


def split_search_path(search_path: str) -> list[str]:
    """Return the schema names in a value of `search_path`."""
    names = re.findall(r'"((?:[^"]|"")*)"|([^,\s]+)', search_path)
    return [quoted.replace('""', '"') or bare.lower() for quoted, bare in names]


def point_at(sql: str, position: int) -> str:
    """Return a line that shows the SQL around an error. `position` counts characters from 1."""
    before, after = sql[: position - 1], sql[position - 1 :]
    line = before.count("\n") + 1
    start = before.rpartition("\n")[2][-_CONTEXT_CHARS:].lstrip()
    end = after.partition("\n")[0][:_CONTEXT_CHARS].rstrip()
    return f"At position {position}, line {line}: {start}▶{end}"


def dialect_hint(sql: str) -> str:
    """Return a hint if a failed statement looks written for another database or tool."""
    return _first_hint(_OTHER_DIALECTS, sql)


def mistake_hint(problem: str) -> str:
    """Return a hint if an error message shows a common mistake."""
    return _first_hint(_COMMON_MISTAKES, problem)


def _first_hint(hints: dict[str, str], text: str) -> str:
    """Return the hint of the first pattern that is found in `text`, or an empty string."""
    return next((hint for sign, hint in hints.items() if re.search(sign, text, re.IGNORECASE)), "")


def array_literal(items: Iterable[Any]) -> str:
    """Return PostgreSQL's text for an array of strings, numbers, None and nested lists."""
    return "{" + ",".join(map(_array_element, items)) + "}"


def _array_element(item: Any) -> str:
    """Return one element of an array literal, quoted and escaped."""
    if item is None:
        return "NULL"
    if isinstance(item, list):
        return array_literal(item)
    text = item if isinstance(item, str) else json.dumps(item)
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
