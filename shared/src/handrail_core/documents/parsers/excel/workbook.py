"""Excel files. calamine gives the values, and a second pass for each format gives the rest."""

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from handrail_core.documents.parsers.archive import Archive, picture
from handrail_core.documents.parsers.cells import cell_text, merged_note, sheet_text
from handrail_core.documents.parsers.excel.details import Details, Position
from handrail_core.documents.parsers.excel.xlsb import BinaryWorkbook
from handrail_core.documents.parsers.excel.xlsx import XmlWorkbook
from handrail_core.documents.parsers.result import Content, Parsed, not_shown
from handrail_core.documents.process import MAX_ANSWER_BYTES
from handrail_core.errors import TooLargeError

__all__ = ["parse", "picture"]

_MAX_SHEET_BYTES = 8 * MAX_ANSWER_BYTES

_DetailsOf = Callable[[str], Details]


def parse(data: bytes) -> Parsed:
    """Open a workbook in any of Excel's formats."""
    book, details_of, notes = _open_zipped(data) if data.startswith(b"PK") else _open_old(data)

    def read(index: int) -> Content:
        about = book.sheets_metadata[index]
        details = details_of(about.name)
        sheet_notes = [] if about.visible == SheetVisibleEnum.Visible else ["It is hidden."]
        rows: dict[int, dict[int, str]] = defaultdict(dict)
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = book.get_sheet_by_index(index)
            sheet_notes += merged_note(sheet.merged_cell_ranges)
            for (row, column), value in _values(sheet):
                if style := details.styles[row].get(column):
                    rows[row][column] = style.effects.write(cell_text(value, style.code))
                else:
                    rows[row][column] = cell_text(value)
        for (row, column), text in details.texts.items():
            rows[row][column] = text
        text = sheet_text(rows, details.hidden_rows, details.hidden_columns)
        return Content(
            "\n".join([text, *dict.fromkeys(details.attached)]), sheet_notes + details.notes
        )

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


def _open_old(data: bytes) -> tuple[CalamineWorkbook, _DetailsOf, list[str]]:
    from handrail_core.documents.parsers.excel.xls import OldWorkbook  # noqa: PLC0415  (rare)

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    old = OldWorkbook(data)
    return book, old.details, old.notes


def _open_zipped(data: bytes) -> tuple[CalamineWorkbook, _DetailsOf, list[str]]:
    archive = Archive(data)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError:  # it is stricter about a ZIP's own headers than Excel is
        book = CalamineWorkbook.from_filelike(_zipped_again(archive))
    main = archive.main_part("xl/workbook.xml")
    second_pass = (BinaryWorkbook if main.endswith(".bin") else XmlWorkbook)(archive, main)

    def details_of(name: str) -> Details:
        part = second_pass.parts[name]
        if archive.getinfo(part).file_size > _MAX_SHEET_BYTES:
            raise TooLargeError(f"a sheet unpacks to over {_MAX_SHEET_BYTES >> 20} MB.")
        details = second_pass.details(part)
        details.add_drawings(archive, part)
        return details

    return book, details_of, not_shown({"picture": len(archive.pictures())})


def _zipped_again(archive: Archive) -> io.BytesIO:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name in dict.fromkeys(archive.namelist()):
            packed.writestr(name, archive.read(name))
    file.seek(0)
    return file
