"""Reads the characters of a PDF's page, and joins those that stand together into spans."""

import ctypes
import functools
import math
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from pypdfium2 import raw

from handrail_core.documents.parsers.effects import (
    LOWERED,
    PRIVATE_SIGNS,
    RAISED,
    Effects,
    sign_font,
    write_runs,
)
from handrail_core.documents.parsers.numbering import check_mark
from handrail_core.documents.parsers.pdf.graphics import address_of
from handrail_core.documents.parsers.pdf.spans import Span

# Distances are in heights of the text.
_WIDE_GAP = 0.7
_MIN_SHIFT = 0.08
_CLEAR_SHIFT = 0.22
"""A digit this far from its line is raised or lowered even at full size."""
_MAX_SHIFT = 0.7
_MAX_SMALL_HEIGHT = 0.88
_MAX_MARK_CHARS = 4
"""The longest raised text at the start of a span, as in ¹⁴C or before a footnote."""
_MAX_SLANT = 0.4
"""In radians. PDFium gives a slanted font an angle too, though its line is level."""
# In widths of the character.
_SAME_PLACE = 0.3
_SAME_WIDTH = 0.03

_HYPHENS = (0x02, 0xFFFE)  # what PDFium gives for a hyphen at the end of a line
_MAX_FONT_NAME_BYTES = 128
_effects = functools.cache(Effects)  # asked for at each character


def characters(
    layer: Any, cut_off: Mapping[int | None, float], left_out: Counter[str]
) -> Iterator[Span]:
    """Yield each character with its place. One that follows a space starts with a space."""
    box = raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    space = " "
    angle = 0.0
    font = ""
    name = ctypes.create_string_buffer(_MAX_FONT_NAME_BYTES)
    for index in range(raw.FPDFText_CountChars(layer)):
        code = raw.FPDFText_GetUnicode(layer, index)
        character = "-" if code in _HYPHENS else chr(min(code, sys.maxunicode))
        if character.isspace():
            # PDFium also breaks the line at a superscript, which follows its number directly.
            space = " " if character not in "\r\n" else space or "\n"
            continue
        if space or font or code in PRIVATE_SIGNS:
            raw.FPDFText_GetFontInfo(layer, index, name, len(name), None)
            font = sign_font(name.value.decode("latin-1"))
        if code in PRIVATE_SIGNS:
            character = Effects(sign_font=font).write(character)
        elif font:  # the code may be only a glyph's number, so no other sign is guessed
            character = check_mark(character, font) or character
        if character < " ":
            left_out["unreadable character"] += 1
            character = "\N{REPLACEMENT CHARACTER}"
        if space:
            angle = round(max(0.0, raw.FPDFText_GetCharAngle(layer, index)), 2)
        raw.FPDFText_GetLooseCharBox(layer, index, box)
        raw.FPDFText_GetCharOrigin(layer, index, x, y)
        span = Span(space + character, box.left, box.right, y.value, box.top - box.bottom)
        if angle and math.cos(angle) < math.cos(_MAX_SLANT):
            _turn(span, box, (x.value, y.value), angle)
        elif cut_off:
            span.cut_at = cut_off.get(address_of(raw.FPDFText_GetTextObject(layer, index)))
        yield span
        space = ""


def _turn(span: Span, box: Any, origin: tuple[float, float], angle: float) -> None:
    """Measure a character that is turned clockwise along its own direction."""
    cosine, sine = math.cos(angle), math.sin(angle)
    corners = [(x, y) for x in (box.left, box.right) for y in (box.bottom, box.top)]
    along = [x * cosine - y * sine for x, y in corners]
    across = [x * sine + y * cosine for x, y in corners]
    span.left, span.right = min(along), max(along)
    span.height = max(across) - min(across)
    span.baseline = origin[0] * sine + origin[1] * cosine
    span.angle = angle


def join_into_spans(letters: Iterable[Span]) -> Iterator[Span]:
    """Join characters into spans, and mark those that are raised, lowered or struck out."""
    span: Span | None = None
    runs: list[tuple[str, Effects]] = []
    last_left = 0.0
    is_ligature = False
    for character in _drawn_once(letters):
        shift = None
        if span and not _starts_next_cell(span, character, last_left):
            shift = _shift(span, character, last_left)
        after_ligature = is_ligature
        is_ligature = character.left == last_left
        last_left = character.left
        if span is None or shift is None:
            if span:
                yield _with_text(span, runs)
            span = replace(character)
            runs = [(character.text, _effects(0, character.is_struck))]
            continue
        if len(runs) <= _MAX_MARK_CHARS and (mark_shift := _shift_of_start(span, character)):
            runs = [(text, effects._replace(shift=mark_shift)) for text, effects in runs]
            shift = 0
        is_touching = character.left - span.right < _MIN_SHIFT * span.height
        text = character.text.replace("\n", "" if is_touching else " ")
        # Some programs put a space that takes no room after a ligature, such as fi.
        if is_touching and (after_ligature or (shift and shift != runs[-1][1].shift)):
            text = text.lstrip()
        elif runs[-1][0][-1] in "☐☒":
            text = f" {text.lstrip()}"
        runs.append((text, _effects(shift, character.is_struck)))
        span.cut_at = character.cut_at
        span.left = min(span.left, character.left)
        span.right = max(span.right, character.right)
        if not shift:
            span.baseline, span.height = character.baseline, character.height or span.height
    if span:
        yield _with_text(span, runs)


def _with_text(span: Span, runs: list[tuple[str, Effects]]) -> Span:
    # PDFium gives a character beyond the first plane as two halves.
    halves = write_runs(runs).encode("utf-16", "surrogatepass")
    span.text = halves.decode("utf-16", "replace").strip()
    return span


def _drawn_once(letters: Iterable[Span]) -> Iterator[Span]:
    """Leave out the second copy of text that is drawn twice, to look bold or to have a shadow."""
    lines: dict[int, list[Span]] = defaultdict(list)
    copies: list[Span] = []
    last_place = (-math.inf, 0.0)
    for one in letters:
        place = one.left, one.baseline
        reach = _SAME_PLACE * one.width
        line = round(one.baseline)
        under = []
        # Both letters of a ligature, such as ff, have one place.
        if copies or (one.left < last_place[0] + reach and place != last_place):
            near = (old for at in (line - 1, line, line + 1) for old in lines.get(at, ()))
            under = [old for old in near if old.left < one.left + reach < old.right]
        last_place = place
        if any(old.text[-1] == one.text[-1] and abs(old.left - one.left) < reach for old in under):
            copies.append(one)
            continue
        if under:  # another text lies over the first, and only began alike
            yield from copies
        copies = []
        lines[line].append(one)
        yield one


def _starts_next_cell(span: Span, character: Span, last_left: float) -> bool:
    """Return whether a character starts a new text after or over a span that is too long."""
    if span.cut_at is not None and character.cut_at != span.cut_at:
        return True
    is_inside = span.left + span.height < character.left < span.right
    return is_inside and character.left < last_left - span.height


def _is_fixed_width_space(span: Span, character: Span, last_left: float) -> bool:
    """Return whether a gap is as wide as the letters on both sides, as a space in code is."""
    gap = character.left - span.right
    widths = (span.right - last_left, character.width)
    is_narrow = gap < _MAX_SMALL_HEIGHT * character.height  # Chinese letters are all square
    return is_narrow and all(math.isclose(gap, width, rel_tol=_SAME_WIDTH) for width in widths)


def _shift_of_start(span: Span, character: Span) -> int:
    """Return how the start of a span is shifted, if a larger character shows that it is."""
    if not span.text[-1].isalnum():  # a bullet
        return 0
    rise = span.baseline - character.baseline
    if (
        span.height < _MAX_SMALL_HEIGHT * character.height
        and abs(rise) > _MIN_SHIFT * character.height
    ):
        return RAISED if rise > 0 else LOWERED
    return 0


def _shift(span: Span, character: Span, last_left: float) -> int | None:
    """Return 0 if a character goes on a span, 1 or -1 if it is raised or lowered, or else None."""
    height = max(span.height, character.height)
    gap = max(character.left - span.right, span.left - character.right)
    rise = character.baseline - span.baseline
    if abs(rise) > _MAX_SHIFT * height or span.angle != character.angle:
        return None
    if gap > _WIDE_GAP * height and not _is_fixed_width_space(span, character, last_left):
        return None
    if abs(rise) > _MIN_SHIFT * height and character.right < span.right - height:
        return None  # the next line, in a font that claims to be very tall
    is_small = character.height < _MAX_SMALL_HEIGHT * span.height
    if abs(rise) > _MIN_SHIFT * height and is_small:
        return RAISED if rise > 0 else LOWERED
    if abs(rise) > _CLEAR_SHIFT * height and character.text[-1] in "0123456789-\N{MINUS SIGN}":
        is_larger = span.height < _MAX_SMALL_HEIGHT * character.height
        if not is_larger and character.text[0] != " ":
            return RAISED if rise > 0 else LOWERED
    return 0
