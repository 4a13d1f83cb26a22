"""The details of an xls file's sheets, by xlrd."""

import io
import struct
from collections import Counter
from collections.abc import Iterator
from typing import Any

import xlrd

from handrail_core.documents.parsers.effects import PLAIN, Effects, sign_font
from handrail_core.documents.parsers.excel.details import BINARY_SHIFTS, Details, Style, rich_text
from handrail_core.documents.parsers.result import not_shown

# The records that xlrd passes over, as [MS-XLS] numbers them.
_HEADER = 0x14
_FOOTER = 0x15
_OBJECT = 0x5D
_PART_BEGIN = 0x809
_CHART_PART = 0x20
_OBJECTS = {6: "text frame", 8: "picture", 11: "form control", 12: "form control"}
_NOT_SHAPES = (0, 1, 5, 20, 25)  # a group, a line, a chart's frame, a filter's arrow and a comment
_EMPTY_MARGIN_BYTES = 3


class OldWorkbook:
    """An open xls file. xlrd is stricter than Excel, so it fails on some that calamine reads."""

    def __init__(self, data: bytes) -> None:
        self._book: Any = None
        self.notes = ["Pictures, charts, text boxes and headers are not read."]
        try:
            self.notes = not_shown(Counter(_left_out(data)))
            self._book = book = xlrd.open_workbook(
                file_contents=data, formatting_info=True, on_demand=True, ragged_rows=True
            )
        except Exception:  # noqa: BLE001  (it has no common one for a bad file)
            return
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


def _left_out(data: bytes) -> Iterator[str]:
    """Yield the name of each thing in a workbook that neither library reads."""
    container = xlrd.compdoc.CompDoc(data, logfile=io.StringIO())
    stream = container.get_named_stream("Workbook") or container.get_named_stream("Book")
    offset = 0
    while offset + 10 <= len(stream):
        kind, size, part_kind, object_kind = struct.unpack_from("<HH2xHH", stream, offset)
        if kind in (_HEADER, _FOOTER) and size > _EMPTY_MARGIN_BYTES:
            yield "page header" if kind == _HEADER else "page footer"
        elif kind == _PART_BEGIN and part_kind == _CHART_PART:
            yield "chart"
        elif kind == _OBJECT and object_kind not in _NOT_SHAPES:
            yield _OBJECTS.get(object_kind, "shape")
        offset += 4 + size
