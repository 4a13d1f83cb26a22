"""Finds the tables among a page's lines, and the column of each value."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from handrail_core.documents.parsers.pdf.spans import (
    MAX_LINE_SPACING,
    MIN_PROSE_CHARS,
    SAME_EDGE,
    Line,
    Span,
)
from handrail_core.documents.parsers.result import table

_NUMBER_AND_MORE = re.compile(r"[\d.,]+ ")
_MAX_HEADING_LINES = 3
_MAX_LINES_BETWEEN_ROWS = 3
"""A table goes on after this many lines with one cell, such as a description that wraps."""


class Written(NamedTuple):
    """A line, a table or a whole page."""

    text: str
    is_unsure: bool = False
    """Whether some value may be in the wrong column."""


def with_tables(lines: list[Line]) -> Iterator[Written]:
    """Yield the lines as text. Lines with several spans that follow each other become a table."""
    start = 0
    table_end = None
    while start < len(lines):
        last = _last_row(lines, start)
        if last == start:
            spans = sorted(lines[start], key=lambda span: span.left)
            yield Written("  ".join(span.text for span in spans))
        else:
            if start == table_end:
                yield Written("")  # or the two would read as one
            yield _table(lines[start : last + 1])
            table_end = last + 1
        start = last + 1


def _last_row(lines: list[Line], start: int) -> int:
    """Return where the table that begins at a line ends, or that line if none begins there."""
    last = start
    if len(lines[start]) == 1:
        return last
    for index in range(start + 1, len(lines)):
        if index - last > _MAX_LINES_BETWEEN_ROWS + 1:
            break
        if len(lines[index]) > 1:
            if _starts_another_table(lines[index], lines[start : last + 1]):
                break
            last = index
        elif _crosses(lines[index][0], lines[last]):
            break
    return last


def _starts_another_table(line: Line, above: list[Line]) -> bool:
    """Return whether a line is a row of headings, set apart, that fit no columns above them."""
    gap = above[-1][0].baseline - line[0].baseline
    if len(above) <= _MAX_HEADING_LINES or gap < MAX_LINE_SPACING * line[0].height:
        return False
    if any(span.is_number for span in line):
        return False
    aligned = [
        span for span in line if any(span.lines_up_with(one) for row in above for one in row)
    ]
    return len(aligned) <= len(line) / 2


def _crosses(span: Span, row: Line) -> bool:
    """Return whether a span is a long line that lies across several cells of a row."""
    below = [cell for cell in row if cell.left < span.right and span.left < cell.right]
    return len(below) > 1 and len(span.text) >= MIN_PROSE_CHARS


@dataclass(eq=False)
class _Column:
    left: float
    right: float
    cells: dict[int, Span]
    """By their row."""

    def overlaps(self, span: Span) -> bool:
        reach = min(SAME_EDGE * span.height, span.width / 4)
        return span.left + reach < self.right and self.left < span.right - reach

    def count_aligned(self, span: Span) -> int:
        return sum(map(span.lines_up_with, self.cells.values()))

    def widen(self, left: float, right: float) -> None:
        self.left = min(self.left, left)
        self.right = max(self.right, right)

    def take_in(self, other: "_Column") -> None:
        self.widen(other.left, other.right)
        self.cells |= other.cells

    def is_heading_for(self, other: "_Column") -> bool:
        has_number = any(span.is_number for span in self.cells.values())
        if has_number or len(self.cells) > _MAX_HEADING_LINES:
            return False
        return max(self.cells) < min(other.cells)


def _table(lines: list[Line]) -> Written:
    """Write lines as a table, in which an empty cell stays empty."""
    columns = _columns(lines)
    neighbours = itertools.pairwise(columns)
    is_unsure = _has_number_in_two(columns) or any(
        _may_have_lost_values(left, right) or _may_have_lost_values(right, left)
        for left, right in neighbours
    )
    for row, (span, *others) in enumerate(lines):
        if not others:
            next((one for one in columns if one.overlaps(span)), columns[0]).cells[row] = span
    text = table(
        [
            [column.cells[row].text if row in column.cells else "" for column in columns]
            for row in range(len(lines))
        ]
    )
    return Written(text, is_unsure)


def _has_number_in_two(columns: list[_Column]) -> bool:
    """Return whether a number lies in two columns, so that its own was only a guess."""
    spans = (span for column in columns for span in column.cells.values())
    numbers = (span for span in spans if span.is_number and any(map(str.isdigit, span.text)))
    return any(sum(column.overlaps(span) for column in columns) > 1 for span in numbers)


def _may_have_lost_values(column: _Column, neighbour: _Column) -> bool:
    """Return whether a heading has no values, and those beside it may be two cells: `38 BP`."""
    if len(column.cells) > 1:
        return False
    ((row, bare_heading),) = column.cells.items()
    heading = neighbour.cells.get(row)
    return heading is not None and any(
        _NUMBER_AND_MORE.match(span.text)
        and span.gap_to(bare_heading) < heading.gap_to(bare_heading) - span.height
        for span in neighbour.cells.values()
    )


def _columns(lines: list[Line]) -> list[_Column]:
    """Find the columns from the narrowest spans up, so that a wide heading does not join two."""
    cells = [(row, span) for row, line in enumerate(lines) if len(line) > 1 for span in line]
    columns: list[_Column] = []
    wide: list[tuple[int, Span]] = []
    for row, span in sorted(cells, key=lambda cell: cell[1].width):
        touched = [column for column in columns if column.overlaps(span)]
        if not touched:
            columns.append(_Column(span.left, span.right, {row: span}))
        elif (len(touched) == 1 or span.is_number) and _share_no_row(touched, row):
            for other in touched[1:]:  # a number stands in one column, so these are one
                touched[0].take_in(other)
                columns.remove(other)
            touched[0].widen(span.left, span.right)
            touched[0].cells[row] = span
        else:
            wide.append((row, span))
    for row, span in wide:
        free = [one for one in columns if one.overlaps(span) and row not in one.cells]
        if free:  # where nothing lines up, a heading over several columns goes in the first
            max(free, key=lambda one: (one.count_aligned(span), -one.left)).cells[row] = span
        else:
            columns.append(_Column(span.left, span.right, {row: span}))
    columns.sort(key=lambda column: column.left + column.right)
    _join_headings(columns)
    return columns


def _share_no_row(columns: list[_Column], row: int) -> bool:
    """Return whether some columns, and a new cell in a row, would fit in one column."""
    rows = [row, *(taken for column in columns for taken in column.cells)]
    return len(set(rows)) == len(rows)


def _join_headings(columns: list[_Column]) -> None:
    """Join each heading to the values beside it that have none. It need not touch them."""
    while pairs := _first_chain(columns):
        if len(pairs) % 2:  # headings and values alternate, and each has a partner
            left, right = pairs[0]
        else:
            left, right = min(pairs, key=lambda pair: pair[1].left - pair[0].right)
        left.take_in(right)
        columns.remove(right)


def _first_chain(columns: list[_Column]) -> list[tuple[_Column, _Column]]:
    """Return the first run of neighbours in which each two could be a heading and its values."""
    chain = []
    for left, right in itertools.pairwise(columns):
        if left.is_heading_for(right) or right.is_heading_for(left):
            chain.append((left, right))
        elif chain:
            break
    return chain
