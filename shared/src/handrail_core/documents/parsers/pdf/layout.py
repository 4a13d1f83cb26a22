"""Puts the text of a PDF's page in reading order, with each value in its row and its column.

A PDF stores only where each character is drawn. Prose keeps the order in which it is drawn, which
follows its columns. Other text is joined into rows by its height on the page.
"""

import statistics
from collections.abc import Iterable, Iterator

from handrail_core.documents.parsers.pdf.lines import (
    blocks_of,
    is_prose,
    lines_of,
    with_spaces_closed,
)
from handrail_core.documents.parsers.pdf.spans import SAME_LINE, Line, Span
from handrail_core.documents.parsers.pdf.tables import Written, with_tables

_MIN_PANEL_LINES = 8
_MAX_ROW_REACH_POINTS = 20
_SAME_OFFSET = 0.2
"""In heights of the text."""


def page_text(spans: Iterable[Span]) -> Written:
    """Return the text of a page, given its spans in the order in which they are drawn."""
    panels = _panels(lines_of(spans))
    pieces = [piece for panel in panels for piece in with_tables(_in_order(panel))]
    text = "\n".join(piece.text for piece in pieces)
    return Written(text, any(piece.is_unsure for piece in pieces))


class _Rows:
    """Lines, to be found by their height on the page."""

    def __init__(self) -> None:
        self._by_baseline: dict[int, list[Line]] = {}

    def add(self, line: Line) -> None:
        self._by_baseline.setdefault(round(line[0].baseline), []).append(line)

    def beside(self, line: Line) -> Line | None:
        """Return the nearest one that is level with a line."""
        first = line[0]
        for distance in range(round(min(SAME_LINE * first.height, _MAX_ROW_REACH_POINTS)) + 1):
            for baseline in (round(first.baseline) - distance, round(first.baseline) + distance):
                for row in self._by_baseline.get(baseline, ()):
                    if row[0].is_beside(first):
                        return row
        return None


def _panels(lines: list[Line]) -> list[list[Line]]:
    """Set apart what stands to the right of other text with no rows in common, as a chart does."""
    prose = {id(line) for block in blocks_of(lines) if is_prose(block) for line in block}
    panels: list[list[Line]] = [[]]
    panel_of: dict[int, list[Line]] = {}  # by the id of a line
    right_edges: dict[int, float] = {}  # of the level text so far, by its rounded baseline
    rows = _Rows()
    start = 0
    while start < len(lines):
        run = _run_beside(lines, start, right_edges) or [lines[start]]
        levels = [(line, None if id(line) in prose else rows.beside(line)) for line in run]
        is_panel = _is_out_of_step(levels, right_edges)
        if is_panel:
            panels.append([])
        for line, row in levels:
            # A value that is drawn late, as a form's is, still joins its label.
            panel_of[id(line)] = panel_of[id(row)] if row and not is_panel else panels[-1]
            panel_of[id(line)].append(line)
            rows.add(line)
            if not line[0].angle:
                baseline = round(line[0].baseline)
                right = max(span.right for span in line)
                right_edges[baseline] = max(right_edges.get(baseline, 0), right)
        if is_panel:
            panels.append([])
        start += len(run)
    return panels


def _run_beside(lines: list[Line], start: int, right_edges: dict[int, float]) -> list[Line]:
    """Return the lines from `start` on that go back up the page, to the right of earlier text."""
    if not right_edges or lines[start][0].baseline <= lines[start - 1][0].baseline:
        return []
    run = list(_while_clear(lines, start, right_edges))
    lowest = min(right_edges)
    while run and not run[-1][0].angle and round(run[-1][0].baseline) < lowest:
        run.pop()  # it is beside nothing, and may begin a table across the page
    return run


def _while_clear(lines: list[Line], start: int, right_edges: dict[int, float]) -> Iterator[Line]:
    """Yield lines from `start` on, while a clear strip parts them all from the earlier text."""
    top = bottom = round(lines[start][0].baseline)
    left, edge = lines[start][0].left, right_edges.get(top, 0.0)
    for index in range(start, len(lines)):
        line = lines[index]
        if not line[0].angle:
            baseline = round(line[0].baseline)
            if not bottom <= baseline <= top:
                top, bottom = max(top, baseline), min(bottom, baseline)
                edge = max((x for y, x in right_edges.items() if bottom <= y <= top), default=0)
            left = min(left, *(span.left for span in line))
        if left < edge:
            return
        yield line


def _is_out_of_step(levels: list[tuple[Line, Line | None]], right_edges: dict[int, float]) -> bool:
    """Return whether many lines stand beside earlier ones, and few are in the same rows.

    Each line comes with the earlier one that is level with it, if there is one.
    """
    baselines = [line[0].baseline for line, _ in levels if not line[0].angle]
    if len(baselines) < _MIN_PANEL_LINES:
        return False
    bottom, top = min(baselines), max(baselines)
    neighbours = sum(bottom <= baseline <= top for baseline in right_edges)
    if neighbours < _MIN_PANEL_LINES:
        return False
    pairs = [(line[0], row[0]) for line, row in levels if row and line[0].height]
    offsets = [(own.baseline - other.baseline) / own.height for own, other in pairs]
    usual = statistics.median(offsets or [0])  # a form's values may all stand a little higher
    in_step = sum(abs(offset - usual) < _SAME_OFFSET for offset in offsets)
    return in_step < min(len(baselines), neighbours) / 2


def _in_order(drawn: list[Line]) -> list[Line]:
    """Return lines in reading order, with those that are level and are not prose as one."""
    lines: list[Line] = []
    rows = _Rows()
    has_prose = False
    for block in map(with_spaces_closed, blocks_of(drawn)):
        if is_prose(block):
            has_prose = True
            lines += block
            continue
        for line in block:
            if row := rows.beside(line):
                row += line
            else:
                lines.append(line)
                rows.add(line)
    if not has_prose:
        lines.sort(key=lambda line: (line[0].angle, -line[0].baseline))
    return lines
