"""Puts the text of a PDF's page in reading order, with each value in its row and its column.

A PDF stores only where each character is drawn. Prose keeps the order in which it is drawn, which
follows its columns. Other text is joined into rows by its height on the page.
"""

import itertools
import statistics
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from handrail_core.documents.parsers.result import table

# Distances are in heights of the text.
_SAME_LINE = 0.5
_SAME_EDGE = 0.15
_MAX_LINE_SPACING = 2.0
_MIN_PROSE_LINES = 3
_MIN_PROSE_CHARS = 25
_FULL_LINE = 0.8
"""The share of its block's width that a typical line of prose fills."""
_MAX_HEADING_LINES = 3
_MAX_LINES_BETWEEN_ROWS = 3
"""A table goes on after this many lines with one cell, such as a description that wraps."""


@dataclass(slots=True)
class Span:
    """Text on one line with no wide gap in it. Its place is measured along its own direction."""

    text: str
    left: float
    right: float
    baseline: float
    height: float
    angle: float = 0.0
    is_struck: bool = False

    def is_beside(self, other: "Span") -> bool:
        """Return whether two spans are on one line."""
        reach = _SAME_LINE * min(self.height, other.height)
        return self.angle == other.angle and abs(self.baseline - other.baseline) <= reach

    def lines_up_with(self, other: "Span") -> bool:
        """Return whether two spans have the same left edge, or the same right one."""
        reach = _SAME_EDGE * self.height
        return abs(self.left - other.left) < reach or abs(self.right - other.right) < reach


Line = list[Span]


def page_text(spans: Iterable[Span]) -> str:
    """Return the text of a page, given its spans in the order in which they are drawn."""
    lines: list[Line] = []
    rows: dict[int, list[Line]] = {}  # the lines that are not prose, by their rounded baseline
    has_prose = False
    for block in _blocks(_lines(spans)):
        if _is_prose(block):
            has_prose = True
            lines += block
            continue
        for line in block:
            if row := _row_beside(line, rows):
                row += line
            else:
                lines.append(line)
                rows.setdefault(round(line[0].baseline), []).append(line)
    if not has_prose:
        lines.sort(key=lambda line: (line[0].angle, -line[0].baseline))
    return "\n".join(_with_tables(lines))


def _lines(spans: Iterable[Span]) -> list[Line]:
    lines: list[Line] = []
    for span in spans:
        if lines and lines[-1][-1].is_beside(span):
            lines[-1].append(span)
        else:
            lines.append([span])
    return lines


def _blocks(lines: list[Line]) -> list[list[Line]]:
    """Group the lines that are drawn one below the other."""
    blocks: list[list[Line]] = []
    for line in lines:
        drop = blocks[-1][-1][0].baseline - line[0].baseline if blocks else 0
        if 0 < drop < _MAX_LINE_SPACING * line[0].height:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def _is_prose(block: list[Line]) -> bool:
    """Return whether most of a block's lines are long, unbroken and of one width."""
    if len(block) < _MIN_PROSE_LINES:
        return False
    longest = [max(line, key=lambda span: len(span.text)) for line in block]
    widths = [span.right - span.left for span in longest]
    return (
        statistics.median(map(len, block)) == 1
        and statistics.median(len(span.text) for span in longest) >= _MIN_PROSE_CHARS
        and statistics.median(widths) >= _FULL_LINE * max(widths)
    )


def _row_beside(line: Line, rows: dict[int, list[Line]]) -> Line | None:
    first = line[0]
    for distance in range(round(min(_SAME_LINE * first.height, 20)) + 1):
        for baseline in (round(first.baseline) - distance, round(first.baseline) + distance):
            for row in rows.get(baseline, ()):
                if row[0].is_beside(first):
                    return row
    return None


def _with_tables(lines: list[Line]) -> Iterator[str]:
    """Yield the lines as text. Lines with several spans that follow each other become a table."""
    start = 0
    table_end = None
    while start < len(lines):
        last = start
        if len(lines[start]) > 1:
            for index in range(start + 1, len(lines)):
                if index - last > _MAX_LINES_BETWEEN_ROWS + 1:
                    break
                if len(lines[index]) > 1:
                    if _starts_another_table(lines[index], lines[start : last + 1]):
                        break
                    last = index
                elif _crosses(lines[index][0], lines[last]):
                    break
        if last > start:
            if start == table_end:
                yield ""  # or the two would read as one
            yield _table(lines[start : last + 1])
            table_end = last + 1
        else:
            yield "  ".join(span.text for span in sorted(lines[start], key=lambda one: one.left))
        start = last + 1


def _starts_another_table(line: Line, above: list[Line]) -> bool:
    """Return whether a line is a row of headings, set apart, that fit no columns above them."""
    gap = above[-1][0].baseline - line[0].baseline
    if len(above) <= _MAX_HEADING_LINES or gap < _MAX_LINE_SPACING * line[0].height:
        return False
    if any(map(_is_number, line)):
        return False
    aligned = [
        span for span in line if any(span.lines_up_with(one) for row in above for one in row)
    ]
    return len(aligned) <= len(line) / 2


def _crosses(span: Span, row: Line) -> bool:
    """Return whether a span is a long line that lies across several cells of a row."""
    below = [cell for cell in row if cell.left < span.right and span.left < cell.right]
    return len(below) > 1 and len(span.text) >= _MIN_PROSE_CHARS


@dataclass(eq=False)
class _Column:
    left: float
    right: float
    cells: dict[int, Span]
    """By their row."""

    def overlaps(self, span: Span) -> bool:
        reach = min(_SAME_EDGE * span.height, (span.right - span.left) / 4)
        return span.left + reach < self.right and self.left < span.right - reach

    def count_aligned(self, span: Span) -> int:
        return sum(map(span.lines_up_with, self.cells.values()))

    def widen(self, left: float, right: float) -> None:
        self.left = min(self.left, left)
        self.right = max(self.right, right)

    def is_heading_for(self, other: "_Column") -> bool:
        if len(self.cells) > _MAX_HEADING_LINES or any(map(_is_number, self.cells.values())):
            return False
        return max(self.cells) < min(other.cells)


def _is_number(span: Span) -> bool:
    return not any(map(str.isalpha, span.text))


def _table(lines: list[Line]) -> str:
    """Write lines as a table, in which an empty cell stays empty."""
    columns = _columns(lines)
    for row, (span, *others) in enumerate(lines):
        if not others:
            next((one for one in columns if one.overlaps(span)), columns[0]).cells[row] = span
    return table(
        [
            [column.cells[row].text if row in column.cells else "" for column in columns]
            for row in range(len(lines))
        ]
    )


def _columns(lines: list[Line]) -> list[_Column]:
    """Find the columns from the narrowest spans up, so that a wide heading does not join two."""
    cells = [(row, span) for row, line in enumerate(lines) if len(line) > 1 for span in line]
    columns: list[_Column] = []
    wide: list[tuple[int, Span]] = []
    for row, span in sorted(cells, key=lambda cell: cell[1].right - cell[1].left):
        touched = [column for column in columns if column.overlaps(span)]
        if not touched:
            columns.append(_Column(span.left, span.right, {row: span}))
        elif len(touched) == 1 and row not in touched[0].cells:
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


def _join_headings(columns: list[_Column]) -> None:
    """Join each heading to the values beside it that have none. It need not touch them."""
    while pairs := _first_chain(columns):
        if len(pairs) % 2:  # headings and values alternate, and each has a partner
            left, right = pairs[0]
        else:
            left, right = min(pairs, key=lambda pair: pair[1].left - pair[0].right)
        left.widen(right.left, right.right)
        left.cells |= right.cells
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
