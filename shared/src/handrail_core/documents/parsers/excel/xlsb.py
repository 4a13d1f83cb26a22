"""The details of an xlsb file's sheets, from its records, which [MS-XLSB] describes."""

import struct
from collections.abc import Iterator
from enum import IntEnum

from handrail_core.documents.parsers.archive import Archive
from handrail_core.documents.parsers.effects import PLAIN, Effects, sign_font
from handrail_core.documents.parsers.excel.details import (
    BINARY_SHIFTS,
    BUILT_IN_FORMATS,
    MAX_COLUMNS,
    Details,
    Style,
    rich_text,
)


class _Record(IntEnum):
    ROW = 0
    SHARED_TEXT_CELL = 7
    SHARED_TEXT = 19
    FONT = 43
    NUMBER_FORMAT = 44
    STYLE = 47
    COLUMNS = 60
    RICH_TEXT_CELL = 62
    SHEET = 156
    MARGINS = 479
    LINK = 494
    CELL_STYLES_BEGIN = 617
    COMMENT_BEGIN = 635
    COMMENT_TEXT = 637


_CELLS = frozenset([*range(2, 12), _Record.RICH_TEXT_CELL])
_NO_TEXT = 0xFFFFFFFF
_STRUCK_FONT = 0x8
_HAS_RUNS = 0x1
_HIDDEN_COLUMN = 0x1
_HIDDEN_ROW = 0x1000
_STYLE_BITS = 0xFFFFFF

_RichText = tuple[str, list[tuple[int, Effects]]]


class BinaryWorkbook:
    """An open xlsb file."""

    def __init__(self, archive: Archive, main: str) -> None:
        self._archive = archive
        self._fonts: dict[int, Effects] = {}
        self._styles: dict[int, Style] = {}
        self._rich_texts: dict[int, _RichText] = {}
        self.parts: dict[str, str] = {}
        for kind, body in self._records(main):
            if kind == _Record.SHEET:
                link_id, end = _text_at(body, 8)
                if link := archive.links(main).get(link_id):
                    self.parts[_text_at(body, end)[0]] = link.target
        for name in archive.linked(main, "styles"):
            self._read_styles(name)
        for name in archive.linked(main, "sharedStrings"):
            items = (body for kind, body in self._records(name) if kind == _Record.SHARED_TEXT)
            for index, (text, changes) in enumerate(map(self._rich_text, items)):
                if changes:
                    self._rich_texts[index] = text, changes

    def _records(self, name: str) -> Iterator[tuple[int, bytes]]:
        """Yield the kind and the content of each record of a part."""
        data = self._archive.read(name)
        offset = 0
        while offset < len(data):
            kind, offset = _number_at(data, offset)
            size, offset = _number_at(data, offset)
            yield kind, data[offset : offset + size]
            offset += size

    def _read_styles(self, name: str) -> None:
        codes = dict(BUILT_IN_FORMATS)
        is_for_cells = False  # the named styles come first
        for kind, body in self._records(name):
            if kind == _Record.NUMBER_FORMAT:
                codes[int.from_bytes(body[:2], "little")] = _text_at(body, 2)[0]
            elif kind == _Record.FONT:
                flags, shift = struct.unpack_from("<2xH2xH", body)
                signs = sign_font(_text_at(body, 21)[0])
                effects = Effects(BINARY_SHIFTS.get(shift, 0), bool(flags & _STRUCK_FONT), signs)
                self._fonts[len(self._fonts)] = effects
            elif kind == _Record.CELL_STYLES_BEGIN:
                is_for_cells = True
            elif kind == _Record.STYLE and is_for_cells:
                code, font = struct.unpack_from("<2xHH", body)
                style = Style(codes.get(code, ""), self._fonts.get(font, PLAIN))
                self._styles[len(self._styles)] = style

    def _rich_text(self, body: bytes) -> _RichText:
        """Return a text, and the offsets at which its font changes."""
        text, end = _text_at(body, 1)
        if not body[0] & _HAS_RUNS:
            return text, []
        (runs,) = struct.unpack_from("<I", body, end)
        changes = struct.iter_unpack("<HH", body[end + 4 : end + 4 + 4 * runs])
        return text, [(offset, self._fonts.get(font, PLAIN)) for offset, font in changes]

    def details(self, part: str) -> Details:
        """Read one sheet."""
        details = Details()
        row = 0
        for kind, body in self._records(part):
            if kind in _CELLS:
                self._read_cell(kind, body, row, details)
            elif kind == _Record.ROW:
                row, flags = struct.unpack_from("<I6xH", body)
                if flags & _HIDDEN_ROW:
                    details.hidden_rows.add(row)
            else:
                self._read_setting(kind, body, part, details)
        for name in self._archive.linked(part, "comments"):
            self._read_comments(name, details)
        return details

    def _read_cell(self, kind: int, body: bytes, row: int, details: Details) -> None:
        column, style_index = struct.unpack_from("<II", body)
        style = self._styles.get(style_index & _STYLE_BITS, Style())
        if style != Style():
            details.styles[row][column] = style
        rich = None
        if kind == _Record.SHARED_TEXT_CELL:
            rich = self._rich_texts.get(int.from_bytes(body[8:12], "little"))
        elif kind == _Record.RICH_TEXT_CELL:
            rich = self._rich_text(body[8:])
        if rich:
            details.texts[row, column] = rich_text(*rich, style.effects)

    def _read_setting(self, kind: int, body: bytes, part: str, details: Details) -> None:
        if kind == _Record.COLUMNS:
            first, last, flags = struct.unpack_from("<II8xH", body)
            if flags & _HIDDEN_COLUMN:
                details.hidden_columns.update(range(first, min(last + 1, MAX_COLUMNS)))
        elif kind == _Record.LINK:
            row, column = struct.unpack_from("<I4xI", body)
            if link := self._archive.links(part).get(_text_at(body, 16)[0]):
                details.add_remark("Link", row, column, link.target)
        elif kind == _Record.MARGINS:
            offset = 2
            for margin in ("Header", "Footer") * 3:  # of odd pages, even pages and the first
                text, offset = _text_at(body, offset)
                details.add_margin(margin, text)

    def _read_comments(self, name: str, details: Details) -> None:
        row = column = 0
        for kind, body in self._records(name):
            if kind == _Record.COMMENT_BEGIN:
                row, column = struct.unpack_from("<4xI4xI", body)
            elif kind == _Record.COMMENT_TEXT:
                details.add_remark("Comment", row, column, rich_text(*self._rich_text(body)))


def _number_at(data: bytes, offset: int) -> tuple[int, int]:
    """Return a number that has seven bits in each byte, and the offset after it."""
    number = 0
    for shift in (0, 7, 14, 21):
        byte = data[offset]
        offset += 1
        number |= (byte & 0x7F) << shift
        if not byte & 0x80:
            break
    return number, offset


def _text_at(body: bytes, offset: int) -> tuple[str, int]:
    """Return a text that follows its length, and the offset after it."""
    length = int.from_bytes(body[offset : offset + 4], "little")
    end = offset + 4 + (0 if length == _NO_TEXT else 2 * length)
    return body[offset + 4 : end].decode("utf-16-le", "replace"), end
