"""Excel files. calamine gives the values, and a second pass for each format gives the rest."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from handrail_core.documents.parsers.archive import Archive, picture
from handrail_core.documents.parsers.cells import merged_note
from handrail_core.documents.parsers.compound import unlocked
from handrail_core.documents.parsers.excel.details import Details, Position
from handrail_core.documents.parsers.excel.xlsb import BinaryWorkbook
from handrail_core.documents.parsers.excel.xlsx import XmlWorkbook
from handrail_core.documents.parsers.result import Content, Parsed, not_shown
from handrail_core.errors import InvalidInputError, TooLargeError
from handrail_core.workers import MAX_ANSWER_BYTES

__all__ = ["parse", "picture"]

_MAX_SHEET_BYTES = 8 * MAX_ANSWER_BYTES
_SHEET_WITHOUT_PART = re.compile(rb'<sheet [^<>]*:id=""[^<>]*/>')
"""A module of Excel 95's Visual Basic is listed so. It has no cells."""

_DetailsOf = Callable[[str], Details]


def parse(data: bytes) -> Parsed:
    """Open a workbook in any of Excel's formats."""
    data = unlocked(data)
    return _parse_zipped(data) if data.startswith(b"PK") else _parse_old(data)


def _parsed(book: CalamineWorkbook, details_of: _DetailsOf, notes: list[str]) -> Parsed:
    def read(index: int) -> Content:
        about = book.sheets_metadata[index]
        details = details_of(about.name)
        hidden = [] if about.visible == SheetVisibleEnum.Visible else ["It is hidden."]
        if about.typ != SheetTypeEnum.WorkSheet:
            return details.content([], hidden)
        sheet = book.get_sheet_by_index(index)
        return details.content(_values(sheet), hidden + merged_note(sheet.merged_cell_ranges))

    return Parsed("sheet", book.sheet_names, read, notes)


def _values(sheet: CalamineSheet) -> Iterator[tuple[Position, object]]:
    """Yield the cells of a sheet that have a value."""
    if sheet.start is None:
        return
    _, left = sheet.start
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for row, values in enumerate(rows):
        for column, value in enumerate(values, left):
            if value != "":
                yield (row, column), value


def _parse_old(data: bytes) -> Parsed:
    from handrail_core.documents.parsers.excel.xls import OldWorkbook  # noqa: PLC0415  (rare)

    old = OldWorkbook(data)
    if old.needs_xlrd_values:
        return old.parsed()
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:  # it says only that it cannot detect the format
        return old.parsed()
    return _parsed(book, old.details, old.notes)


def _parse_zipped(data: bytes) -> Parsed:
    archive = Archive(data)
    main = archive.main_part("xl/workbook.xml")
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:
        book = _open_repaired(archive, main)
    second_pass = (BinaryWorkbook if main.endswith(".bin") else XmlWorkbook)(archive, main)

    def details_of(name: str) -> Details:
        part = second_pass.parts[name]
        if archive.getinfo(part).file_size > _MAX_SHEET_BYTES:
            raise TooLargeError(f"a sheet unpacks to over {_MAX_SHEET_BYTES >> 20} MB.")
        details = second_pass.details(part)
        details.add_drawings(archive, part)
        return details

    return _parsed(book, details_of, not_shown({"picture": len(archive.pictures())}))


def _open_repaired(archive: Archive, main: str) -> CalamineWorkbook:
    """Open a copy without what only calamine rejects: a ZIP's odd headers, and sheets of code."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name in dict.fromkeys(archive.namelist()):
            part = archive.read(name)
            packed.writestr(name, _SHEET_WITHOUT_PART.sub(b"", part) if name == main else part)
    file.seek(0)
    try:
        return CalamineWorkbook.from_filelike(file)
    except CalamineError:
        raise InvalidInputError(
            "its list of sheets is damaged, or not in a format that Excel has released.",
            "Save it again with Excel.",
        ) from None
