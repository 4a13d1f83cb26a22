"""Repairs the statements of pg_stat_statements, so that they can be planned.

That view writes `$n` for every constant, also where a parameter is not valid or has no type.
"""

import re

_MISPLACED_PARAMETER = re.compile(
    r"""'[^']*' | "[^"]*"
    | \b (?P<type> interval | date | time(stamp)?(tz | \s+with(out)?\s+time\s+zone)? )
      \s+ (?P<constant> \$\d+ )
    | \b extract \s*\(\s* (?P<field> \$\d+ ) \s+ from \b""",
    re.VERBOSE | re.IGNORECASE,
)
_UNTYPED = r"(\$\d+)\b(?!::)"
# For each error of PostgreSQL: the parameter to cast, searched from the error's position, and the
# type that its constant most likely had.
_GUESSES = (
    ("could not determine data type of parameter", _UNTYPED, "text"),
    ("is not unique", _UNTYPED, "int"),
    (r"\btext\b.* does not exist|does not exist: .*\btext\b", rf"\bthen\s+{_UNTYPED}", "int"),
)


def with_valid_parameters(sql: str) -> str:
    """Rewrite forms such as `interval $1`, which are syntax errors. Quoted text stays as it is."""

    def repair(found: re.Match[str]) -> str:
        if found["type"]:
            return f"{found['constant']}::{found['type']}"
        return f"pg_catalog.extract({found['field']}," if found["field"] else found[0]

    return _MISPLACED_PARAMETER.sub(repair, sql)


def with_guessed_type(sql: str, problem: str) -> tuple[str, str] | None:
    """Return the SQL with a cast that may cure this error, and that cast. None if there is none."""
    message = problem.partition("\n")[0]
    if named := re.search(r"\$\d+$", message):
        start = re.search(re.escape(named[0]) + r"\b(?!::)", sql)
        position = start.start() if start else len(sql)
    else:
        pointed = re.search(r"At position (\d+)", problem)
        position = int(pointed[1]) - 1 if pointed else 0
    for error, parameter, type_name in _GUESSES:
        found = re.compile(parameter, re.IGNORECASE).search(sql, position)
        if found and re.search(error, message):
            cast = f"{found[1]}::{type_name}"
            return sql[: found.start(1)] + cast + sql[found.end(1) :], cast
    return None
