"""Writes a sheet's cells: each value as its format means it, under its row and column."""

import datetime as dt
import functools
import re
from collections.abc import Collection, Mapping
from decimal import Decimal

from handrail_core.documents.parsers.result import table_row

_LETTERS = 26
# In a number format: quoted or escaped text, a currency, and what only pads or colours.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].')
_DIGITS = re.compile(r"[#0?][#0?,.]*(?:[eE][+-]0+)?|General")
_CODE_OF_DIGITS = re.compile(r"[0#]*0[0#]*(?:[-() ./]+[0#]+)*")


def sheet_text(
    rows: Mapping[int, Mapping[int, str]],
    hidden_rows: Collection[int] = (),
    hidden_columns: Collection[int] = (),
) -> str:
    """Write the rows and columns that have a value. Both count from 0."""
    columns = sorted({column for cells in rows.values() for column in cells})
    if not columns:
        return ""

    def label(name: object, *, is_hidden: bool) -> str:
        return f"{name} (hidden)" if is_hidden else str(name)

    letters = [label(column_name(one), is_hidden=one in hidden_columns) for one in columns]
    lines = [table_row(["row", *letters])]
    for index in sorted(rows):
        if cells := rows[index]:
            last = max(cells)
            values = table_row(cells.get(column, "") for column in columns if column <= last)
            lines.append(f"{label(index + 1, is_hidden=index in hidden_rows)}|{values}")
    return "\n".join(lines)


def column_name(index: int) -> str:
    """Return `A` for 0, and `AA` for 26."""
    before, letter = divmod(index, _LETTERS)
    return (column_name(before - 1) if before else "") + chr(ord("A") + letter)


@functools.cache
def column_index(name: str) -> int:
    """Return 0 for `A`, and 26 for `AA`."""
    before = column_index(name[:-1]) + 1 if len(name) > 1 else 0
    return before * _LETTERS + ord(name[-1].upper()) - ord("A")


def cell_text(value: object, code: str = "") -> str:
    """Write a value. Its format's `code` adds what it means, but never rounds it."""
    match value:
        case bool():
            return str(value).upper()
        case int() | float():
            return _number(value, code)
        case dt.datetime():
            return str(value).removesuffix(" 00:00:00")
        case dt.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            sign = "-" if value < dt.timedelta() else ""
            return f"{sign}{minutes // 60}:{minutes % 60:02}" + (
                f":{seconds:02}" if seconds else ""
            )
        case _:
            return str(getattr(value, "value", value))  # an error, such as #DIV/0!, has it there


def _number(value: float, code: str) -> str:
    text = f"{value:.15g}"  # all the digits that Excel itself keeps
    if not code:
        return text
    before, digits, after = _parts_of(code, is_negative=value < 0)
    if "%" in digits:
        text = f"{(Decimal(text) * 100).normalize():f}"
    elif text.isdecimal() and _CODE_OF_DIGITS.fullmatch(digits) and "." not in digits:
        return before + _fill(digits, text) + after
    sign = "-" if text.startswith("-") else ""
    return f"{sign}{before}{text.removeprefix('-')}{after}"


@functools.cache
def _parts_of(code: str, *, is_negative: bool) -> tuple[str, str, str]:
    """Split a format into the text before its digits, its digits, and the text after them."""
    # Literal text is hidden behind a mark, so that a 0 in it is not a digit.
    literals: list[str] = []

    def hide(found: re.Match[str]) -> str:
        text = "".join(filter(None, found.groups()))
        if not text.strip("-() ./"):
            return text
        literals.append(text)
        return "\0"

    section, *others = _LITERAL.sub(hide, code).split(";")
    if is_negative and others:  # it may have another unit, such as DR for CR
        del literals[: section.count("\0")]
        section = re.sub("[-()]", "", others[0])  # we write our own minus sign
    places = list(_DIGITS.finditer(section))
    if not places:
        return "", "", ""
    start, end = places[0].start(), places[-1].end()
    digits = section[start:end]
    texts = iter(literals)
    before, _, after = (
        re.sub("\0", lambda _: next(texts), piece)
        for piece in (section[:start], digits, section[end:])
    )
    if digits.endswith(","):  # the cell shows thousands with a unit such as K; we show it all
        after = ""
    return before.lstrip(), digits + ("%" if "%" in section else ""), after.rstrip()


def _fill(pattern: str, digits: str) -> str:
    """Write digits into a pattern such as `00000` or `000-0000`, from the right."""
    left = list(digits)
    filled = []
    for mark in reversed(pattern):
        if mark not in "0#":
            filled.append(mark)
        elif left:
            filled.append(left.pop())
        elif mark == "0":
            filled.append("0")
    return "".join([*left, *reversed(filled)])
