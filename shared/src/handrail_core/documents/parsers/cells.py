"""Writes a sheet's cells: each value as its format means it, under its row and column."""

import datetime as dt
import functools
import operator
import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal

from handrail_core.documents.parsers.result import table_row
from handrail_core.output import count

_LETTERS = 26
_MAX_LISTED_RANGES = 20
# In a number format: quoted or escaped text, a currency, and what only pads or colours.
_LITERAL = re.compile(r'"([^"]*)"|\\(.)|\[\$([^]-]*)[^]]*\]|\[[^]]*\]|[_*].')
_SECTION = re.compile(r'((?:"[^"]*"|\\.|\[[^]]*\]|[^;])*);')
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "<>": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_USUAL_COMPARISONS = {1: [""], 2: [">=", ""], 3: [">", "<", ""]}
"""How each part of a format compares a value with 0, by the number of parts. The last takes any."""
_DIGITS = re.compile(r"[#0?][#0?,.]*(?:[eE][+-]0+)?|General")
_CODE_OF_DIGITS = re.compile(r"[0#]+(?:[-() ]+[0#]+)*|0+(?:[- /]+0{2,})+")
_DATE_LETTERS = re.compile("[ymdhs]", re.IGNORECASE)
_MAX_PLAIN_INTEGER = 1e21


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


def merged_note(ranges: Sequence[tuple[tuple[int, int], tuple[int, int]]]) -> list[str]:
    """Return a note that lists the merged ranges, each given by its first and its last cell."""
    if not ranges:
        return []
    names = [
        f"{column_name(left)}{top + 1}:{column_name(right)}{bottom + 1}"
        for (top, left), (bottom, right) in ranges[:_MAX_LISTED_RANGES]
    ]
    more = " …" if len(ranges) > _MAX_LISTED_RANGES else ""
    return [f"{count(len(ranges), 'merged range')}: {' '.join(names)}{more}."]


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
            return _duration(value)
        case _:
            # calamine's errors have their text, such as #DIV/0!, in `value`.
            return str(getattr(value, "value", value))


def saved_number_text(saved: str, code: str, *, is_1904: bool) -> str:
    """Write a number as a chart saves it. A date there is a count of days."""
    try:
        value = float(saved)
        if not _DATE_LETTERS.search(_DIGITS.sub("", _LITERAL.sub("", code))):
            return _number(value, code)
        elapsed = dt.timedelta(milliseconds=round(value * dt.timedelta(1).total_seconds() * 1000))
        if value < 1 or "[h" in code.lower():
            return _duration(elapsed)
        return cell_text(
            dt.datetime.fromisoformat("1904-01-01" if is_1904 else "1899-12-30") + elapsed
        )
    except (ValueError, OverflowError):  # such as #N/A
        return saved


def _duration(value: dt.timedelta) -> str:
    minutes, seconds = divmod(round(abs(value.total_seconds()), 3), 60)
    sign = "-" if value < dt.timedelta() else ""
    text = f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{text}:{seconds:06.3f}".removesuffix(".000") if seconds else text


def _number(value: float, code: str) -> str:
    text = f"{value or 0:.15g}"  # all the digits that Excel itself keeps
    if "e+" in text and abs(value) < _MAX_PLAIN_INTEGER:  # such as the number of a card
        text = f"{Decimal(text):f}"
    if not code:
        return text
    before, digits, after = _parts_of(_section_for(value, code))
    if not digits:  # the cell shows a word in place of its number, such as Yes for 1
        return f"{text} ({before})" if any(map(str.isalpha, before)) else text
    if "%" in digits:
        text = f"{(Decimal(text) * 100).normalize():f}"
    elif text.isdecimal() and _CODE_OF_DIGITS.fullmatch(digits) and (value or "0" in digits):
        return before + _fill(digits, text) + after
    if value <= 0:  # our own sign stands for the format's brackets, or its dash for zero
        sign = "-" if value else ""
        return f"{sign}{before.strip('-() ')}{text.removeprefix('-')}{after.strip('-)')}".rstrip()
    return f"{before}{text}{after}"


def _section_for(value: float, code: str) -> str:
    """Return the part of a format that applies to a value. Each may have its own unit."""
    for section, comparison, limit in _sections(code):
        if not comparison or _COMPARISONS[comparison](value, limit):
            return section
    return "General"


@functools.cache
def _sections(code: str) -> list[tuple[str, str, float]]:
    """Return each part of a format with its condition. By default that is the value's sign."""
    first, *others = _SECTION.findall(f"{code};")[:3]
    others = [section for section in others if "@" not in section]  # that one is for text
    usual = _USUAL_COMPARISONS[1 + len(others)]
    sections = []
    for section, comparison in zip([first, *others], usual, strict=True):
        own = _CONDITION.search(section)
        sections.append((section, own[1], float(own[2])) if own else (section, comparison, 0.0))
    return sections


@functools.cache
def _parts_of(section: str) -> tuple[str, str, str]:
    """Split a format into the text before its digits, its digits, and the text after them."""
    # Literal text is hidden behind a mark, so that a 0 in it is not a digit.
    literals: list[str] = []

    def hide(found: re.Match[str]) -> str:
        text = "".join(filter(None, found.groups()))
        if not text.strip("-() ./"):
            return text
        literals.append(text)
        return "\0"

    section = _LITERAL.sub(hide, section)
    places = list(_DIGITS.finditer(section))
    if not places:
        return "".join(literals).strip(), "", ""
    start, end = places[0].start(), places[-1].end()
    digits = section[start:end]
    texts = iter(literals)
    before, _, after = (
        re.sub("\0", lambda _: next(texts), piece)
        for piece in (section[:start], digits, section[end:])
    )
    if digits.endswith(","):  # the cell shows thousands with a unit such as K; we show it all
        after = ")" if after.rstrip().endswith(")") else ""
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
