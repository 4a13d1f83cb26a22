"""PDF, Word and Excel files as lines of text. Each is converted only as far as it is read."""

import datetime as dt
import itertools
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
LARGEST_HELD = 100 << 20
_BLOCK = 16 << 10
_PDFIUM = threading.RLock()  # it is not thread-safe

# It warns of each feature that it would lose on saving, and we never save.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


class Document:
    """Reads like a `TextFile`."""

    size = 0

    def __init__(self, name: str, lines: Callable[[], Iterator[str]]) -> None:
        self._name = name
        self._lines = lines

    def blocks(self, start: int = 0) -> Iterator[bytes]:  # noqa: ARG002  (always 0, as `size` is)
        block = bytearray()
        try:
            for line in self._lines():
                block += line.encode(errors="replace") + b"\n"
                if len(block) >= _BLOCK:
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
        except Exception as error:  # these parsers have no one exception for a bad file
            raise InvalidInputError(
                f"{self._name!r} cannot be read: {str(error)[:200]}",
                "It may be damaged, or locked with a password.",
            ) from error
        if block:
            yield bytes(block)


def open_document(name: str, file: BinaryIO) -> Document | None:
    """None unless both the name and the first bytes are a document's: a CSV may be misnamed."""
    signatures, convert = _FORMATS.get(name.rpartition(".")[2].lower(), ((), None))
    if not convert:
        return None
    file.seek(0)
    head = file.read(1024)
    return Document(name, lambda: convert(file)) if any(s in head for s in signatures) else None


def _pdf_lines(file: BinaryIO) -> Iterator[str]:
    import pypdfium2  # type: ignore[import-untyped]  # noqa: PLC0415  (an extra)

    with _PDFIUM:
        pdf = pypdfium2.PdfDocument(file)
        pages = len(pdf)
    try:
        for number in range(pages):
            with _PDFIUM, closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
                text = layer.get_text_range()
            empty = "" if text.strip() else " has no text; it may be a scan"
            yield f"[Page {number + 1} of {pages}{empty}]"
            # PDFium marks a hyphen at which it joined two lines.
            yield from text.replace("\ufffe", "-").replace("\x02", "-").splitlines()
    finally:
        with _PDFIUM:
            pdf.close()


def _word_lines(file: BinaryIO) -> Iterator[str]:
    import docx  # noqa: PLC0415  (an extra)

    _check_parts(file)
    document = docx.Document(file)
    levels = {
        style.style_id: style.name.lower().removeprefix("heading ")
        for style in document.styles
        if style.name
    }
    # By the XML, since the library's own text leaves out tracked insertions and content controls.
    for element in _word_children(document.element.body, "p", "tbl"):
        if _tag(element) == "tbl":
            for row in _word_children(element, "tr"):
                yield table_row(_word_text(cell).strip() for cell in _word_children(row, "tc"))
        elif text := _word_text(element).strip():
            level = levels.get(element.style, "")
            listed = element.xpath("./w:pPr/w:numPr") or level.startswith("list ")
            yield ("#" * int(level[0]) + " " if level.isdigit() else "- " if listed else "") + text


def _word_children(parent: Any, *tags: str) -> Iterator[Any]:
    for child in parent:
        if _tag(child) in tags:
            yield child
        else:
            yield from _word_children(child, *tags)


def _word_text(element: Any) -> str:
    match _tag(element):
        case "t":
            return element.text or ""
        case "tab":
            return "\t"
        case "noBreakHyphen":
            return "-"
        case "pPr" | "del" | "moveFrom" | "Fallback":
            return ""
        case tag:
            return "".join(map(_word_text, element)) + "\n" * (tag in ("p", "br", "cr"))


def _tag(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _excel_lines(file: BinaryIO) -> Iterator[str]:
    import openpyxl  # noqa: PLC0415  (an extra)

    _check_parts(file, not_held=("xl/worksheets/", "xl/media/"))

    def rows(book: Any, title: str) -> Iterable[tuple[Any, ...]]:
        book[title].reset_dimensions()  # many writers state them wrongly
        found: Iterable[tuple[Any, ...]] = book[title].iter_rows(values_only=True)
        return found

    formulas, results = openpyxl.load_workbook(file, read_only=True), None
    for sheet in formulas.worksheets:
        yield f"[Sheet {inert(sheet.title)}]"
        computed, passed = None, 0
        for at, row in enumerate(rows(formulas, sheet.title)):
            stop_if_cancelled()  # a sheet may have a million empty rows
            values: Iterable[Any] = row
            if any(map(_is_formula, row)):  # the library gives formulas or results, never both
                results = results or openpyxl.load_workbook(file, read_only=True, data_only=True)
                computed = computed or iter(rows(results, sheet.title))
                saved, passed = next(itertools.islice(computed, at - passed, None)), at + 1
                values = (f if v is None else v for f, v in zip(row, saved, strict=True))
            if line := table_row(map(_cell_text, values)).rstrip("|"):
                yield line


def _is_formula(value: Any) -> bool:
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")


def _cell_text(value: Any) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"  # all the digits that Excel itself keeps
        case dt.datetime():
            return str(value).removesuffix(" 00:00:00")
        case _:
            return str(getattr(value, "text", value))  # an array formula has its text there


def _check_parts(file: BinaryIO, not_held: tuple[str, ...] = ()) -> None:
    with zipfile.ZipFile(file) as archive:
        held = [part for part in archive.infolist() if not part.filename.startswith(not_held)]
    if sum(part.file_size for part in held) > LARGEST_HELD:
        raise TooLargeError(f"the document unpacks to over {LARGEST_HELD >> 20} MB.")


_OFFICE = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # the second is one locked with a password
_FORMATS: dict[str, tuple[tuple[bytes, ...], Callable[[BinaryIO], Iterator[str]]]] = {
    "pdf": ((b"%PDF-",), _pdf_lines),
    "docx": (_OFFICE, _word_lines),
    "xlsx": (_OFFICE, _excel_lines),
    "xlsm": (_OFFICE, _excel_lines),
}
