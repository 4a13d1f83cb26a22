"""PDF files, by PDFium: the text of each page with its form fields, comments and links."""

import ctypes
import io
import re
from collections import Counter
from contextlib import closing
from typing import Any

import pypdfium2
from pypdfium2 import raw

from handrail_core.documents.parsers.pdf.characters import characters, join_into_spans
from handrail_core.documents.parsers.pdf.graphics import Graphics, box_of
from handrail_core.documents.parsers.pdf.layout import page_text
from handrail_core.documents.parsers.pdf.spans import Span
from handrail_core.documents.parsers.result import (
    Content,
    Parsed,
    check_number,
    needs_password,
    not_shown,
)
from handrail_core.output import count

_PICTURE_EDGE_PIXELS = 1_600
_MIN_DRAWING_PATHS = 50
"""A page with more lines and shapes than this is said to have a drawing."""
_FIELD_HEIGHT = 14.0
_RICH_EFFECTS = ("vertical-align", "line-through", "<sup", "<sub")
_BUTTONS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_RIGHT_TO_LEFT = re.compile(r"[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
"""The letters of Hebrew, Arabic and their neighbours. A line's parts are joined from the left."""
_MARKS = {
    raw.FPDF_ANNOT_HIGHLIGHT: "highlight",
    raw.FPDF_ANNOT_UNDERLINE: "underline mark",
    raw.FPDF_ANNOT_SQUIGGLY: "underline mark",
    raw.FPDF_ANNOT_REDACT: "mark for redaction",
    raw.FPDF_ANNOT_CARET: "insertion mark",
    raw.FPDF_ANNOT_LINE: "drawn mark",
    raw.FPDF_ANNOT_SQUARE: "drawn mark",
    raw.FPDF_ANNOT_CIRCLE: "drawn mark",
    raw.FPDF_ANNOT_POLYGON: "drawn mark",
    raw.FPDF_ANNOT_POLYLINE: "drawn mark",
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
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise needs_password() from None
        raise
    pdf.init_forms()
    return pdf


def _read_page(pdf: Any, index: int) -> Content:
    left_out: Counter[str] = Counter()
    with closing(pdf[index]) as page, closing(page.get_textpage()) as layer:
        graphics = Graphics(page.raw)
        fields, remarks = _annotations(pdf, page, graphics, left_out)
        letters = list(characters(layer.raw, graphics.cut_off, left_out))
    long_lines = graphics.strike(letters)
    spans = [*join_into_spans(graphics.with_check_boxes(letters)), *fields]
    left_out["picture"] = graphics.counts[raw.FPDF_PAGEOBJ_IMAGE]
    notes = not_shown(left_out)
    if graphics.counts[raw.FPDF_PAGEOBJ_PATH] >= _MIN_DRAWING_PATHS:
        notes.append("It has a drawing, or ruled lines.")
    if long_lines:
        notes.append(
            f"Text is crossed by {count(long_lines, 'long line')}, perhaps to strike it out."
        )
    if graphics.has_unseen_text:
        notes.append("It has invisible text, such as OCR adds, which may be wrong.")
    is_scan = not spans and bool(graphics.counts)
    if not spans:
        notes.insert(0, "It has no text; it may be a scan." if is_scan else "It is blank.")
    written = page_text(spans)
    if written.is_unsure:
        notes.append("Some values may be in the wrong column: check them in the page's picture.")
    if _RIGHT_TO_LEFT.search(written.text):
        notes.append("Its right-to-left text may be out of order: check it in the page's picture.")
    text = "\n".join([written.text, *dict.fromkeys(remarks)])
    return Content(text, notes, is_whole=not is_scan)


def _annotations(
    pdf: Any, page: Any, graphics: Graphics, left_out: Counter[str]
) -> tuple[list[Span], list[str]]:
    """Return a page's form fields, and its links and comments. Its lines go to `graphics`."""
    fields: list[Span] = []
    remarks: list[str] = []
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        kind = raw.FPDFAnnot_GetSubtype(annotation)
        if kind == raw.FPDF_ANNOT_WIDGET:
            fields += _field(pdf, annotation)
        elif kind == raw.FPDF_ANNOT_LINK:
            remarks += _link(pdf, annotation)
        elif kind != raw.FPDF_ANNOT_POPUP:
            comment = _wide_text(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
            if comment := _rich_text(annotation, b"RC") or comment:
                remarks.append(f"Comment: {comment}")
            if kind in _MARKS:
                left_out[_MARKS[kind]] += 1
        if kind == raw.FPDF_ANNOT_STRIKEOUT:
            graphics.add_strike_out(annotation)
        elif kind == raw.FPDF_ANNOT_LINE:
            graphics.add_line(annotation)
        raw.FPDFPage_CloseAnnot(annotation)
    return fields, remarks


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
    value = _rich_text(annotation, b"RV") or value
    if not value:
        return []
    box = box_of(annotation)
    baseline = box.middle - _FIELD_HEIGHT / 4
    return [Span(f"{{{name}: {value}}}", box.left, box.right, baseline, _FIELD_HEIGHT)]


def _rich_text(annotation: Any, key: bytes) -> str:
    """Return the copy in HTML of a comment or a field, if it says more than the plain one."""
    html = _wide_text(raw.FPDFAnnot_GetStringValue, annotation, key)
    if not any(effect in html for effect in _RICH_EFFECTS):
        return ""
    from handrail_core.documents.parsers.markup import to_markdown  # noqa: PLC0415  (slow)

    return " ".join(to_markdown(html[max(0, html.find("<body")) :], css="").split())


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
