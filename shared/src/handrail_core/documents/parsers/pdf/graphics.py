"""What is drawn on a PDF's page and changes what its text says: strikes, boxes and clips."""

import ctypes
import itertools
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from handrail_core.documents.parsers.pdf.spans import Span

# Distances are in points, unless they say otherwise.
_MAX_LINE_THICKNESS = 3.0
_MIN_BOX_SIDE = 6.0
_MAX_BOX_SIDE = 16.0
_MAX_SIDE_DIFFERENCE = 1.0
_MIN_TICK_SIDE = 3.0
_BOX_SEGMENTS = (4, 5)
_MAX_FORM_DEPTH = 15
_MAX_BASELINE_DROP = 3.0
_MAX_TEXT_HEIGHT = 50
_MIN_CUT_OFF = 1.0
_WHITE = 255
_MIN_COVER = 0.8
_MAX_SIMPLE_PATHS = 5_000
"""A page with more is a map or a plan, whose lines cross its text by chance."""
# In heights of the text.
_STRIKE_LOWEST = 0.12
_STRIKE_HIGHEST = 0.45
_MAX_OVERHANG = 1.0
_MAX_LABEL_GAP = 3.0
"""In widths of the check box."""


class Box(NamedTuple):
    """A rectangle on the page."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        """From left to right."""
        return self.right - self.left

    @property
    def height(self) -> float:
        """From bottom to top."""
        return self.top - self.bottom

    @property
    def middle(self) -> float:
        """Halfway up."""
        return (self.bottom + self.top) / 2

    def holds(self, x: float, y: float) -> bool:
        """Return whether a point is inside."""
        return self.left < x < self.right and self.bottom < y < self.top


class Graphics:
    """The objects of one page."""

    def __init__(self, page: Any) -> None:
        self.counts: Counter[int] = Counter()
        """By PDFium's kind of object."""
        self.has_unseen_text = False
        self.cut_off: dict[int | None, float] = {}
        """Where a cell's edge cuts a text off, by the text's `address_of`."""
        self._lines: list[Box] = []
        self._marked: list[Box] = []
        self._squares: list[Box] = []
        self._ticks: list[Box] = []
        for index in range(raw.FPDFPage_CountObjects(page)):
            self._add(raw.FPDFPage_GetObject(page, index), [])

    def _add(self, item: Any, outer_forms: list[Any]) -> None:
        kind = raw.FPDFPageObj_GetType(item)
        self.counts[kind] += 1
        if kind == raw.FPDF_PAGEOBJ_TEXT:
            mode = raw.FPDFTextObj_GetTextRenderMode(item)
            self.has_unseen_text |= mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            edge = _right_edge_of_clip(item)
            if edge is not None and _bounds(item, []).right > edge + _MIN_CUT_OFF:
                self.cut_off[address_of(item)] = edge
        elif kind == raw.FPDF_PAGEOBJ_PATH and self.counts[kind] <= _MAX_SIMPLE_PATHS:
            self._add_path(item, _bounds(item, outer_forms))
        elif kind == raw.FPDF_PAGEOBJ_FORM and len(outer_forms) < _MAX_FORM_DEPTH:
            matrix = raw.FS_MATRIX()
            raw.FPDFPageObj_GetMatrix(item, matrix)
            forms = [PdfMatrix.from_raw(matrix), *outer_forms]
            for index in range(raw.FPDFFormObj_CountObjects(item)):
                self._add(raw.FPDFFormObj_GetObject(item, index), forms)

    def _add_path(self, path: Any, box: Box) -> None:
        if box.height <= _MAX_LINE_THICKNESS and box.width > box.height:
            self._lines.append(box)
        elif (
            min(box.width, box.height) >= _MIN_TICK_SIDE
            and max(box.width, box.height) <= _MAX_BOX_SIDE
        ):
            is_square = abs(box.width - box.height) <= _MAX_SIDE_DIFFERENCE
            if not (is_square and box.width >= _MIN_BOX_SIDE and _is_rectangle(path)):
                self._ticks.append(box)
            elif _is_empty_outline(path):
                self._squares.append(box)

    def add_strike_out(self, annotation: Any) -> None:
        """Take in an annotation that strikes out text. It has a rectangle for each line."""
        corners = raw.FS_QUADPOINTSF()
        rectangles = raw.FPDFAnnot_CountAttachmentPoints(annotation)
        for index in range(rectangles):
            raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
            xs = (corners.x1, corners.x2, corners.x3, corners.x4)
            ys = (corners.y1, corners.y2, corners.y3, corners.y4)
            self._marked.append(Box(min(xs), min(ys), max(xs), max(ys)))
        if not rectangles:
            self._marked.append(box_of(annotation))

    def add_line(self, annotation: Any) -> None:
        """Take in an annotation that is a line, which may have been drawn through text."""
        start, end = raw.FS_POINTF(), raw.FS_POINTF()
        raw.FPDFAnnot_GetLine(annotation, start, end)
        left, right = sorted((start.x, end.x))
        bottom, top = sorted((start.y, end.y))
        if top - bottom <= _MAX_LINE_THICKNESS:
            self._lines.append(Box(left, bottom, right, top))

    def strike(self, characters: list[Span]) -> int:
        """Mark the characters that are struck out. Return how many longer lines cross text too."""
        if not self._lines and not self._marked:
            return 0
        rows = _Rows(characters)
        for box in self._marked:
            for one in rows.under(box):
                one.is_struck |= box.bottom <= one.baseline + one.height / 4 <= box.top
        long_lines = 0
        for line in self._lines:
            crossed = [one for one in rows.under(line) if _goes_through(line, one)]
            if not _covers_text(line, crossed):
                continue
            if _ends_with(line, crossed):
                for one in crossed:
                    one.is_struck = True
            else:
                long_lines += 1
        return long_lines

    def with_check_boxes(self, characters: list[Span]) -> list[Span]:
        """Put `☐` or `☒` among the characters for each square that is drawn beside text."""
        if not self._squares:
            return characters
        rows = _Rows(characters)
        before: dict[int, list[Span]] = defaultdict(list)
        after: dict[int, list[Span]] = defaultdict(list)
        apart: list[Span] = []
        for square in dict.fromkeys(self._squares):
            if not (label := _label_of(square, rows)):
                continue
            ticks = (square.holds(tick.left + tick.width / 2, tick.middle) for tick in self._ticks)
            mark = " ☒" if any(ticks) else " ☐"
            box = Span(mark, square.left, square.right, label.baseline, label.height)
            if unicodedata.bidirectional(label.text[-1]) in ("R", "AL"):
                apart.append(box)  # its nearest letter may be in the middle of a word
            elif label.left > square.left:
                before[id(label)].append(box)
            else:
                after[id(label)].append(box)
        return [
            one
            for character in characters
            for one in (*before.get(id(character), ()), character, *after.get(id(character), ()))
        ] + apart


class _Rows:
    """A page's level characters, by their baseline."""

    def __init__(self, characters: list[Span]) -> None:
        self._rows: dict[int, list[Span]] = defaultdict(list)
        for character in characters:
            if not character.angle:
                self._rows[round(character.baseline)].append(character)
        tallest = max((one.height for one in characters), default=0)
        self._reach = min(tallest, _MAX_TEXT_HEIGHT) * _STRIKE_HIGHEST

    def under(self, box: Box) -> Iterator[Span]:
        """Yield the characters whose middle is between a box's sides, in it or just below it."""
        for baseline in range(math.floor(box.bottom - self._reach), math.ceil(box.top) + 1):
            for one in self._rows.get(baseline, ()):
                if box.left <= (one.left + one.right) / 2 <= box.right:
                    yield one


def _label_of(square: Box, rows: _Rows) -> Span | None:
    """Return the nearest character on a square's line, or None if something is written in it."""
    reach = _MAX_LABEL_GAP * square.width
    around = square._replace(left=square.left - reach, right=square.right + reach)
    lowest = square.bottom - _MAX_BASELINE_DROP
    beside = [one for one in rows.under(around) if lowest <= one.baseline < square.middle]
    if any(square.holds((one.left + one.right) / 2, square.middle) for one in beside):
        return None
    return min(beside, key=lambda one: _gap(square, one), default=None)


def box_of(annotation: Any) -> Box:
    """Return where an annotation stands."""
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    return Box(box.left, box.bottom, box.right, box.top)


def _bounds(item: Any, outer_forms: list[Any]) -> Box:
    edges = [ctypes.c_float() for _ in Box._fields]
    raw.FPDFPageObj_GetBounds(item, *edges)
    box = [edge.value for edge in edges]
    for matrix in outer_forms:
        box = matrix.on_rect(*box)
    return Box(*box)


def address_of(item: Any) -> int | None:
    """Return what tells one of PDFium's objects from another."""
    return ctypes.cast(item, ctypes.c_void_p).value


def _right_edge_of_clip(item: Any) -> float | None:
    """Return how far to the right an object may be drawn, if a rectangle limits that."""
    clip = raw.FPDFPageObj_GetClipPath(item)
    innermost = raw.FPDFClipPath_CountPaths(clip) - 1
    if innermost < 0:
        return None
    segments = raw.FPDFClipPath_CountPathSegments(clip, innermost)
    if segments not in _BOX_SEGMENTS:
        return None
    # Of three corners in a row, the first and the last are opposite.
    corners = (raw.FPDFClipPath_GetPathSegment(clip, innermost, index) for index in (0, 2))
    return max(_point_of(corner)[0] for corner in corners)


def _point_of(segment: Any) -> tuple[float, float]:
    x, y = ctypes.c_float(), ctypes.c_float()
    raw.FPDFPathSegment_GetPoint(segment, x, y)
    return x.value, y.value


def _is_rectangle(path: Any) -> bool:
    """Return whether a path has four sides, none of which slants as a cross's do."""
    segments = raw.FPDFPath_CountSegments(path)
    if segments not in _BOX_SEGMENTS:
        return False
    points = [_point_of(raw.FPDFPath_GetPathSegment(path, index)) for index in range(segments)]
    return all(a[0] == b[0] or a[1] == b[1] for a, b in itertools.pairwise(points))


def _is_empty_outline(path: Any) -> bool:
    """Return whether a path is stroked and not coloured in, as the key of a chart is."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, fill, stroke)
    colour = [ctypes.c_uint() for _ in "rgba"]
    raw.FPDFPageObj_GetFillColor(path, *colour)
    is_white = all(part.value == _WHITE for part in colour[:3])
    return bool(stroke.value) and (fill.value == raw.FPDF_FILLMODE_NONE or is_white)


def _goes_through(line: Box, character: Span) -> bool:
    above = line.middle - character.baseline
    return _STRIKE_LOWEST * character.height < above < _STRIKE_HIGHEST * character.height


def _covers_text(line: Box, characters: list[Span]) -> bool:
    """Return whether a line runs through letters or digits, and does not only touch a sign."""
    width = sum(one.width for one in characters)
    return line.width >= _MIN_COVER * width and any(one.text[-1].isalnum() for one in characters)


def _ends_with(line: Box, characters: list[Span]) -> bool:
    """Return whether a line is as long as the text under it, unlike one of a chart's grid."""
    overhang = _MAX_OVERHANG * characters[0].height
    left = min(one.left for one in characters)
    right = max(one.right for one in characters)
    return left - line.left < overhang and line.right - right < overhang


def _gap(square: Box, span: Span) -> float:
    return max(span.left - square.right, square.left - span.right)
