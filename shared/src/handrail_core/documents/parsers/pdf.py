"""PDF files, by PDFium: the text of each page with its form fields, comments and links."""

import ctypes
import io
import math
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from handrail_core.documents.parsers.layout import Span, page_text
from handrail_core.documents.parsers.result import (
    Content,
    Parsed,
    check_number,
    not_shown,
    subscript,
    superscript,
)

_PICTURE_EDGE_PIXELS = 1_600
_MIN_DRAWING_PATHS = 50
"""A page with more lines and shapes than this is said to have a drawing."""
# Distances are in heights of the text.
_WIDE_GAP = 0.7
_MIN_SHIFT = 0.08
_MAX_SHIFT = 0.7
_MAX_SMALL_HEIGHT = 0.88
_FIELD_HEIGHT = 14.0
_MAX_SLANT = 0.4
"""In radians. PDFium gives a slanted font an angle too, though its line is level."""
_HYPHENS = (0x02, 0xFFFE)  # what PDFium gives for a hyphen at the end of a line
_BUTTONS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_MARKS = {
    raw.FPDF_ANNOT_STRIKEOUT: "strike-out mark",
    raw.FPDF_ANNOT_HIGHLIGHT: "highlight",
    raw.FPDF_ANNOT_UNDERLINE: "underline mark",
    raw.FPDF_ANNOT_INK: "pen mark",
    raw.FPDF_ANNOT_STAMP: "stamp",
    raw.FPDF_ANNOT_FILEATTACHMENT: "attached file",
}


def parse(data: bytes) -> Parsed:
    """Open a PDF."""
    pdf = _open(data)
    notes = not_shown({"attached file": pdf.count_attachments()})
    if pdf.get_formtype() in (raw.FORMTYPE_XFA_FULL, raw.FORMTYPE_XFA_FOREGROUND):
        notes.append("It has an XFA form, whose values may be missing.")
    return Parsed("page", [""] * len(pdf), lambda index: _read_page(pdf, index), notes)


def picture(data: bytes, number: int) -> bytes:
    """Draw a page as a PNG."""
    pdf = _open(data)
    check_number(number, len(pdf), "page")
    page = pdf[number - 1]
    image = page.render(scale=_PICTURE_EDGE_PIXELS / max(page.get_size())).to_pil()
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def _open(data: bytes) -> Any:
    pdf = pypdfium2.PdfDocument(data)
    pdf.init_forms()
    return pdf


def _read_page(pdf: Any, index: int) -> Content:
    with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
        left_out: Counter[str] = Counter()
        spans = list(_spans(layer.raw, left_out))
        remarks = []
        for number in range(raw.FPDFPage_GetAnnotCount(page)):
            annotation = raw.FPDFPage_GetAnnot(page, number)
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind == raw.FPDF_ANNOT_WIDGET:
                spans += _field(pdf, annotation)
            elif kind == raw.FPDF_ANNOT_LINK:
                remarks += _link(pdf, annotation)
            elif kind != raw.FPDF_ANNOT_POPUP:
                if comment := _wide_text(raw.FPDFAnnot_GetStringValue, annotation, b"Contents"):
                    remarks.append(f"Comment: {comment}")
                left_out.update([_MARKS[kind]] if kind in _MARKS else [])
            raw.FPDFPage_CloseAnnot(annotation)
        objects = Counter(one.type for one in page.get_objects())
    left_out["picture"] = objects[raw.FPDF_PAGEOBJ_IMAGE]
    notes = not_shown(left_out)
    if objects[raw.FPDF_PAGEOBJ_PATH] >= _MIN_DRAWING_PATHS:
        notes.append("It has a drawing, or ruled lines.")
    is_scan = not spans and bool(objects)
    if not spans:
        notes.insert(0, "It has no text; it may be a scan." if is_scan else "It is blank.")
    text = "\n".join([page_text(spans), *dict.fromkeys(remarks)])
    return Content(text, notes, is_whole=not is_scan)


def _characters(layer: Any, left_out: Counter[str]) -> Iterator[Span]:
    """Yield each character with its place. One that follows a space starts with a space."""
    box = raw.FS_RECTF()
    x, y = ctypes.c_double(), ctypes.c_double()
    space = " "
    angle = 0.0
    for index in range(raw.FPDFText_CountChars(layer)):
        code = raw.FPDFText_GetUnicode(layer, index)
        character = "-" if code in _HYPHENS else chr(min(code, sys.maxunicode))
        if character.isspace():
            # PDFium also breaks the line at a superscript, which follows its number directly.
            space = " " if character not in "\r\n" else space or "\n"
            continue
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


def _spans(layer: Any, left_out: Counter[str]) -> Iterator[Span]:
    """Join characters into spans, and mark those that are raised or lowered."""
    span: Span | None = None
    pieces: list[list[str]] = []
    shifts: list[int] = []

    def finish(span: Span) -> Span:
        writers: dict[int, Callable[[str], str]] = {1: superscript, 0: str, -1: subscript}
        texts = [writers[shift]("".join(one)) for shift, one in zip(shifts, pieces, strict=True)]
        # PDFium gives a character beyond the first plane as two halves.
        joined = "".join(texts).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        span.text = joined.strip()
        return span

    for character in _characters(layer, left_out):
        shift = _shift(span, character) if span else None
        if span is None or shift is None:
            if span:
                yield finish(span)
            span, pieces, shifts = character, [[character.text]], [0]
            continue
        is_touching = character.left - span.right < _MIN_SHIFT * span.height
        text = character.text.replace("\n", "" if is_touching else " ")
        if shift == shifts[-1]:
            pieces[-1].append(text)
        else:
            pieces.append([text.lstrip() if shift and is_touching else text])
            shifts.append(shift)
        span.left = min(span.left, character.left)
        span.right = max(span.right, character.right)
        if not shift:
            span.baseline, span.height = character.baseline, character.height or span.height
    if span:
        yield finish(span)


def _shift(span: Span, character: Span) -> int | None:
    """Return 0 if a character goes on a span, 1 or -1 if it is raised or lowered, or else None."""
    height = max(span.height, character.height)
    gap = max(character.left - span.right, span.left - character.right)
    rise = character.baseline - span.baseline
    if gap > _WIDE_GAP * height or abs(rise) > _MAX_SHIFT * height or span.angle != character.angle:
        return None
    if abs(rise) > _MIN_SHIFT * height and character.right < span.right - height:
        return None  # the next line, in a font that claims to be very tall
    if abs(rise) > _MIN_SHIFT * height and character.height < _MAX_SMALL_HEIGHT * span.height:
        return 1 if rise > 0 else -1
    return 0


def _field(pdf: Any, annotation: Any) -> list[Span]:
    """Return a form field that is filled in, as `{name: value}` in its place on the page."""
    form = pdf.formenv
    if not form:
        value = _wide_text(raw.FPDFAnnot_GetStringValue, annotation, b"V")
        name = _wide_text(raw.FPDFAnnot_GetStringValue, annotation, b"T")
    else:
        value = _wide_text(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
        name = _wide_text(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = name or _wide_text(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        if raw.FPDFAnnot_GetFormFieldType(form, annotation) in _BUTTONS:
            value = f"☒ {value}" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    if not value:
        return []
    box = raw.FS_RECTF()
    raw.FPDFAnnot_GetRect(annotation, box)
    baseline = (box.top + box.bottom) / 2 - _FIELD_HEIGHT / 4
    return [Span(f"{{{name}: {value}}}", box.left, box.right, baseline, _FIELD_HEIGHT)]


def _link(pdf: Any, annotation: Any) -> list[str]:
    """Return the URL that a link leads to, if it leads out of the document."""
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    size = raw.FPDFAction_GetURIPath(pdf, action, None, 0)
    buffer = ctypes.create_string_buffer(size + 1)
    raw.FPDFAction_GetURIPath(pdf, action, buffer, size)
    return [f"Link: {buffer.value.decode(errors='replace')}"] if buffer.value else []


def _wide_text(function: Any, *arguments: Any) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16, and return one line."""
    size = function(*arguments, None, 0)
    buffer = (raw.FPDF_WCHAR * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return " ".join(bytes(buffer).decode("utf-16-le", "replace").rstrip("\0").split())
