"""Converts PDF, Word and Excel files to lines of text, only as far as they are read."""

import datetime as dt
import threading
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from typing import Any, BinaryIO

from handrail_core import HandrailError, InvalidInputError, TooLargeError, UnavailableError, inert
from handrail_core.calls import stop_if_cancelled
from handrail_core.output import table_row

# Word's text and Excel's table of strings are held in memory, at several times their size.
MAX_UNPACKED_BYTES = 100 << 20
_BLOCK_BYTES = 16 << 10
_PDFIUM_LOCK = threading.RLock()  # PDFium is not thread-safe
_SIGNATURE_WINDOW = 1024


class Document:
    """A document that can be read like a `TextFile`, but only from its start."""

    size = 0
    """The size of the text is not known before the whole document is converted."""

    def __init__(self, name: str, lines: Callable[[], Iterator[str]]) -> None:
        self._name = name
        self._lines = lines

    def blocks(self, start: int = 0) -> Iterator[bytes]:  # noqa: ARG002  (always 0, as `size` is)
        """Yield the text as blocks of whole lines in UTF-8."""
        block = bytearray()
        try:
            for line in self._lines():
                block += line.encode(errors="replace") + b"\n"
                if len(block) >= _BLOCK_BYTES:
                    stop_if_cancelled()
                    yield bytes(block)
                    block.clear()
        except ImportError:
            raise UnavailableError(
                "reading PDF, Word and Excel files needs the server's `documents` extra.",
                "The user can install handrail-filesystem[documents]: see its README.",
            ) from None
        except HandrailError:
            raise
        except Exception as error:  # these parsers have no common exception for a bad file
            raise InvalidInputError(
                f"{self._name!r} cannot be read: {str(error)[:200]}",
                "It may be damaged, or locked with a password.",
            ) from error
        if block:
            yield bytes(block)


def open_document(name: str, file: BinaryIO) -> Document | None:
    """Return the file as a document, or None if it is not one.

    Both the name and the first bytes must fit, because a CSV file is often named `.xlsx`.
    """
    extension = name.rpartition(".")[2].lower()
    if extension not in _FORMATS:
        return None
    signatures, convert = _FORMATS[extension]
    file.seek(0)
    head = file.read(_SIGNATURE_WINDOW)
    if not any(signature in head for signature in signatures):
        return None
    return Document(name, lambda: convert(file))


def _pdf_lines(file: BinaryIO) -> Iterator[str]:
    """Yield the text of each page of a PDF, after a line that gives the page's number."""
    import pypdfium2  # noqa: PLC0415

    with _PDFIUM_LOCK:
        pdf = pypdfium2.PdfDocument(file)
        pages = len(pdf)
    try:
        for number in range(pages):
            with _PDFIUM_LOCK, closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
                text = layer.get_text_range()
            empty = "" if text.strip() else " has no text; it may be a scan"
            yield f"[Page {number + 1} of {pages}{empty}]"
            # PDFium writes these characters for a hyphen at which it joined two lines.
            yield from text.replace("\ufffe", "-").replace("\x02", "-").splitlines()
    finally:
        with _PDFIUM_LOCK:
            pdf.close()


def _word_lines(file: BinaryIO) -> Iterator[str]:
    """Yield the paragraphs and table rows of a Word file, with headings and lists as Markdown."""
    import docx  # noqa: PLC0415  (an extra)

    _check_unpacked_size(file)
    document = docx.Document(file)
    style_names = {style.style_id: style.name.lower() for style in document.styles if style.name}
    # Read the XML, since the library's own text leaves out tracked insertions and content controls.
    for element in _word_children(document.element.body, "p", "tbl"):
        if _tag(element) == "tbl":
            for row in _word_children(element, "tr"):
                yield table_row(_word_text(cell).strip() for cell in _word_children(row, "tc"))
        elif text := _word_text(element).strip():
            yield _markdown_prefix(element, style_names.get(element.style, "")) + text


def _markdown_prefix(paragraph: Any, style_name: str) -> str:
    """Return `## ` for a heading, `- ` for an item of a list, or an empty string."""
    level = style_name.removeprefix("heading ")
    if level.isdigit():
        return "#" * int(level[0]) + " "
    if style_name.startswith("list ") or paragraph.xpath("./w:pPr/w:numPr"):
        return "- "
    return ""


def _word_children(parent: Any, *tags: str) -> Iterator[Any]:
    """Yield the nearest descendants that have one of these tags."""
    for child in parent:
        if _tag(child) in tags:
            yield child
        else:
            yield from _word_children(child, *tags)


def _word_text(element: Any) -> str:
    """Return the text of an XML element, without deleted text and duplicate fallbacks."""
    match _tag(element):
        case "t":
            return element.text or ""
        case "tab":
            return "\t"
        case "noBreakHyphen":
            return "-"
        case "pPr" | "del" | "moveFrom" | "Fallback":
            return ""
        case "p" | "br" | "cr":
            return "".join(map(_word_text, element)) + "\n"
        case _:
            return "".join(map(_word_text, element))


def _tag(element: Any) -> str:
    """Return an XML element's tag without its namespace."""
    return str(element.tag).rpartition("}")[2]


def _excel_lines(file: BinaryIO) -> Iterator[str]:
    """Yield each sheet's name and rows. A formula shows its saved result, if it has one."""
    import openpyxl  # noqa: PLC0415  (an extra)

    # openpyxl warns about each feature that it would lose on saving, but we never save.
    warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")
    _check_unpacked_size(file, streamed=("xl/worksheets/", "xl/media/"))
    # The library gives either formulas or their results. So the workbook is opened a second time,
    # but only once a formula is found.
    formula_book = openpyxl.load_workbook(file, read_only=True)
    result_book = None
    for sheet in formula_book.worksheets:
        yield f"[Sheet {inert(sheet.title)}]"
        result_rows = None
        for index, row in _numbered_rows(sheet):
            stop_if_cancelled()  # a sheet may have a million empty rows
            values: Iterable[Any] = row
            if any(map(_is_formula, row)):
                if result_book is None:
                    result_book = openpyxl.load_workbook(file, read_only=True, data_only=True)
                if result_rows is None:
                    result_rows = _numbered_rows(result_book[sheet.title])
                results = next(cells for number, cells in result_rows if number == index)
                values = [
                    formula if result is None else result
                    for formula, result in zip(row, results, strict=True)
                ]
            if line := table_row(map(_cell_text, values)).rstrip("|"):
                yield line


def _numbered_rows(sheet: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
    """Return the index and the values of each row of a sheet."""
    sheet.reset_dimensions()  # many programs save wrong ones
    return enumerate(sheet.iter_rows(values_only=True))


def _is_formula(value: Any) -> bool:
    """Return whether a cell holds a formula. An array formula is an object with a `ref`."""
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")


def _cell_text(value: Any) -> str:
    """Return a cell's value as text."""
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"  # all the digits that Excel itself keeps
        case dt.datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            return str(getattr(value, "text", value))  # an array formula has its text there


def _check_unpacked_size(file: BinaryIO, streamed: tuple[str, ...] = ()) -> None:
    """Refuse an Office file that would take too much memory.

    Parts whose names start with one of `streamed` are never held in memory, so they do not count.
    """
    with zipfile.ZipFile(file) as archive:
        in_memory = [part for part in archive.infolist() if not part.filename.startswith(streamed)]
    if sum(part.file_size for part in in_memory) > MAX_UNPACKED_BYTES:
        raise TooLargeError(f"the document unpacks to over {MAX_UNPACKED_BYTES >> 20} MB.")


_OFFICE_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # ZIP, or locked with a password
# For each extension: the bytes that mark the format, and its converter.
_FORMATS: dict[str, tuple[tuple[bytes, ...], Callable[[BinaryIO], Iterator[str]]]] = {
    "pdf": ((b"%PDF-",), _pdf_lines),
    "docx": (_OFFICE_SIGNATURES, _word_lines),
    "xlsx": (_OFFICE_SIGNATURES, _excel_lines),
    "xlsm": (_OFFICE_SIGNATURES, _excel_lines),
}
