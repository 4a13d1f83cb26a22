"""Writes the reply of `check_health`: a short table for each check that found something."""

from collections.abc import Iterator
from typing import Any

from handrail_core import table
from handrail_core.output import continuation, count, note
from handrail_core.text.lines import shorten
from handrail_postgres.operations.health import Finding, subject_of
from handrail_postgres.operations.passwords import mask_passwords
from handrail_postgres.render.text import sql_on_one_line

_MAX_ROWS = 10
_MAX_CELL_CHARS = 2_000


def report(findings: list[Finding], *, one_subject: bool) -> str:
    """Return the report. If only one subject was asked for, its tables are whole."""
    lines: list[str] = []
    for finding in findings:
        lines += _finding_lines(finding, one_subject=one_subject)
    passed = [one.check.title for one in findings if not one.rows and not one.obstacle]
    if passed:
        lines.append(f"None found: {'; '.join(passed)}.")
    return "\n".join(lines)


def _finding_lines(finding: Finding, *, one_subject: bool) -> Iterator[str]:
    """Yield a finding's heading and table, and notes on what was left out or not checked."""
    check, rows = finding.check, finding.rows
    if rows:
        shown = rows if one_subject else rows[:_MAX_ROWS]
        yield f"## {check.title}. {check.advice}" if check.advice else f"## {check.title}"
        cells = [list(map(_cell, row.values())) for row in shown]
        if not one_subject and any(len(cell) > _MAX_CELL_CHARS for row in cells for cell in row):
            cells = [[shorten(cell, _MAX_CELL_CHARS) for cell in row] for row in cells]
            yield note(f'Long statements are cut here: check="{subject_of(check)}" has them whole.')
        yield table(list(rows[0]), cells)
        if len(shown) < len(rows):
            left = count(len(rows) - len(shown), "more row")
            yield continuation(left, check=f'"{subject_of(check)}"')
    if finding.obstacle:
        state = "not fully checked" if rows else "not checked"
        yield note(f"{check.title}: {state}: {finding.obstacle}")


def _cell(value: Any) -> str:
    """Return a value as text, with any password masked."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    text = mask_passwords(str(value))
    # Joining lines would change SQL that has a line comment or a string with a line break in it.
    # The table escapes the breaks that are left.
    one_line = sql_on_one_line(text)
    return text if "--" in text or "\\" in one_line else one_line
