"""Findings as short tables, and the checks that found nothing in one line."""

from collections.abc import Iterator
from typing import Any

from handrail_core import table
from handrail_postgres.health import Finding, subject_of
from handrail_postgres.passwords import mask_passwords
from handrail_postgres.render.text import escaped
from handrail_postgres.sqltext import clip

_MOST_ROWS = 10
_MOST_ROWS_ALONE = 100
_LONGEST_CELL = 200


def report(findings: list[Finding], *, alone: bool) -> str:
    """`alone` says that one subject was asked for, which may then take more room."""
    lines = [line for finding in findings for line in _finding(finding, alone=alone)]
    if clear := [one.check.title for one in findings if not (one.rows or one.obstacle)]:
        lines.append(f"None found: {'; '.join(clear)}.")
    return "\n".join(lines)


def _finding(finding: Finding, *, alone: bool) -> Iterator[str]:
    check, rows = finding.check, finding.rows
    if rows:
        most = _MOST_ROWS_ALONE if alone else _MOST_ROWS
        yield f"## {check.title}. {check.advice}".removesuffix(". ")
        yield table(list(rows[0]), ([*map(_cell, row.values())] for row in rows[:most]))
        if len(rows) > most:
            how = "" if alone else f'; check="{subject_of(check)}" shows up to {_MOST_ROWS_ALONE}'
            yield f"[{len(rows) - most:,} more{how}.]"
    if finding.obstacle:
        yield f"[{check.title}: not {'fully ' if rows else ''}checked: {escaped(finding.obstacle)}]"


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = "" if value is None else " ".join(str(value).split())
    return clip(mask_passwords(text), _LONGEST_CELL)
