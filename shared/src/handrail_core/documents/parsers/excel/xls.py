"""The details of an xls file's sheets, by xlrd, and the values that calamine cannot give."""

import struct
from collections import Counter
from collections.abc import Iterator
from typing import Any

import xlrd

from handrail_core.documents.parsers.cells import merged_note, saved_number_text
from handrail_core.documents.parsers.compound import BEGIN, records, workbook_stream
from handrail_core.documents.parsers.effects import PLAIN, Effects, sign_font
from handrail_core.documents.parsers.excel.details import (
    BINARY_SHIFTS,
    Details,
    Position,
    Style,
    rich_text,
)
from handrail_core.documents.parsers.result import Content, Parsed, not_shown
from handrail_core.errors import InvalidInputError

# The records that xlrd passes over, as [MS-XLS] numbers them.
_HEADER = 0x14
_FOOTER = 0x15
_OBJECT = 0x5D
_DIMENSIONS = 0x200
_CHART_PART = 0x20
_OBJECTS = {6: "text frame", 8: "picture", 11: "form control", 12: "form control"}
_NOT_SHAPES = (0, 1, 5, 20, 25)  # a group, a line, a chart's frame, a filter's arrow and a comment
_EMPTY_MARGIN_BYTES = 3
_EXTENT = struct.Struct("<IIHH")
_GRAPH_VERSIONS = (b"\x80\x05", b"\x80\x06")
_MAX_CALAMINE_CELLS = 4_000_000
"""calamine takes memory for each empty cell between the values, and xlrd does not."""


class OldWorkbook:
    """An open xls file. xlrd is stricter than Excel, so it fails on some that calamine reads."""

    def __init__(self, data: bytes) -> None:
        stream = workbook_stream(data)
        if stream[4:6] in _GRAPH_VERSIONS:
            raise InvalidInputError("it is no workbook, but a chart of Microsoft Graph.")
        self.notes = not_shown(Counter(_left_out(stream)))
        self._book: Any = None
        self.needs_xlrd_values = False
        try:
            self._book = book = xlrd.open_workbook(
                file_contents=stream, formatting_info=True, on_demand=True, ragged_rows=True
            )
        except Exception:  # noqa: BLE001  (it has no common one for a bad file)
            return
        self.needs_xlrd_values = sum(_areas(stream)) > _MAX_CALAMINE_CELLS
        self._fonts = {
            index: Effects(
                BINARY_SHIFTS.get(font.escapement, 0), bool(font.struck_out), sign_font(font.name)
            )
            for index, font in enumerate(book.font_list)
        }
        codes = {key: found.format_str or "" for key, found in book.format_map.items()}
        self._styles = [
            Style(codes.get(style.format_key, ""), self._fonts.get(style.font_index, PLAIN))
            for style in book.xf_list
        ]

    def parsed(self) -> Parsed:
        """Return the workbook as xlrd alone reads it."""
        if not self._book:
            raise InvalidInputError("it is damaged: its list of sheets cannot be read.")

        def read(index: int) -> Content:
            sheet = self._book.sheet_by_index(index)
            merged = [
                ((top, left), (below - 1, beyond - 1))
                for top, below, left, beyond in sheet.merged_cells
            ]
            hidden = ["It is hidden."] if sheet.visibility else []
            return self._details(sheet).content(self._values(sheet), hidden + merged_note(merged))

        return Parsed("sheet", self._book.sheet_names(), read, self.notes)

    def _values(self, sheet: Any) -> Iterator[tuple[Position, object]]:
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.value != "":
                    yield (row, column), self._value(cell)

    def _value(self, cell: Any) -> object:
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#ERROR!")
        if cell.ctype == xlrd.XL_CELL_DATE:
            code = self._styles[cell.xf_index].code
            return saved_number_text(str(cell.value), code, is_1904=bool(self._book.datemode))
        return cell.value

    def details(self, name: str) -> Details:
        """Read one sheet."""
        if self._book and name not in self._book.sheet_names():  # a chart's own sheet
            return Details()
        try:
            return self._details(self._book.sheet_by_name(name))
        except Exception:  # noqa: BLE001
            lost = "number formats, superscripts, comments and what is hidden"
            return Details(notes=[f"Its {lost} could not be read."])

    def _details(self, sheet: Any) -> Details:
        details = Details()
        for row in range(sheet.nrows):
            for column in range(sheet.row_len(row)):
                if sheet.cell_type(row, column) not in (xlrd.XL_CELL_EMPTY, xlrd.XL_CELL_BLANK):
                    details.styles[row][column] = self._styles[sheet.cell_xf_index(row, column)]
        for (row, column), runs in sheet.rich_text_runlist_map.items():
            first = details.styles[row][column].effects
            details.texts[row, column] = self._rich_text(sheet.cell_value(row, column), runs, first)
        details.hidden_rows = {row for row, info in sheet.rowinfo_map.items() if info.hidden}
        details.hidden_columns = {one for one, info in sheet.colinfo_map.items() if info.hidden}
        for link in sheet.hyperlink_list:
            if isinstance(target := link.url_or_path, bytes):
                target = target.decode(self._book.encoding, "replace")
            if target:
                details.add_remark("Link", link.frowx, link.fcolx, target)
        for (row, column), comment in sheet.cell_note_map.items():
            text = self._rich_text(comment.text, comment.rich_text_runlist or [], PLAIN)
            details.add_remark("Comment", row, column, text)
        self._book.unload_sheet(sheet.name)
        return details

    def _rich_text(self, text: str, runs: list[tuple[int, int]], first: Effects) -> str:
        return rich_text(text, [(at, self._fonts.get(font, PLAIN)) for at, font in runs], first)


def _areas(stream: bytes) -> Iterator[int]:
    """Yield how many cells each sheet spans, with the empty ones. Excel 95's sheets are small."""
    for kind, _, body in records(stream):
        if kind == _DIMENSIONS and len(body) >= _EXTENT.size:
            top, below, left, beyond = _EXTENT.unpack_from(body)
            yield (below - top) * (beyond - left)


def _left_out(stream: bytes) -> Iterator[str]:
    """Yield the name of each thing in a workbook that neither library reads."""
    for kind, _, body in records(stream):
        if kind in (_HEADER, _FOOTER) and len(body) > _EMPTY_MARGIN_BYTES:
            yield "page header" if kind == _HEADER else "page footer"
        elif kind == BEGIN and int.from_bytes(body[2:4], "little") == _CHART_PART:
            yield "chart"
        elif kind == _OBJECT:
            object_kind = int.from_bytes(body[4:6], "little")
            if object_kind not in _NOT_SHAPES:
                yield _OBJECTS.get(object_kind, "shape")
