"""What a sheet holds besides its values, which is all that calamine gives."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from lxml import etree

from handrail_core.documents.parsers.archive import Archive, tag_of
from handrail_core.documents.parsers.cells import cell_text, column_name, sheet_text
from handrail_core.documents.parsers.drawings import charts_and_diagrams, shapes
from handrail_core.documents.parsers.effects import (
    LOWERED,
    PLAIN,
    RAISED,
    Effects,
    write_runs,
)
from handrail_core.documents.parsers.result import Content, not_shown

BUILT_IN_FORMATS = {9: "0%", 10: "0.00%"}
"""Those that change a value's meaning, and that a file does not spell out."""
BINARY_SHIFTS = {1: RAISED, 2: LOWERED}
"""As xls and xlsb number them."""
MAX_COLUMNS = 16_384

# In a header: a font, a size, a colour, or a letter that stands for an effect or a field.
_HEADER_CODE = re.compile(r'&("[^"]*"|\d+|K[\w+-]{6}|.)')
_HEADER_TEXTS = {"&": "&", "L": " ", "C": " ", "R": " ", "P": "(page)", "N": "(pages)"}
_HEADER_SHIFTS = {"X": RAISED, "Y": LOWERED}

Position = tuple[int, int]


class Style(NamedTuple):
    """What a cell's style does to its meaning."""

    code: str = ""
    """Its number format."""
    effects: Effects = PLAIN


@dataclass
class Details:
    """The details of one sheet. Rows and columns count from 0."""

    styles: dict[int, dict[int, Style]] = field(default_factory=lambda: defaultdict(dict))
    """By row, and then by column."""
    texts: dict[Position, str] = field(default_factory=dict)
    """What calamine cannot give: a formula with no saved result, or text that is partly raised."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    attached: list[str] = field(default_factory=list)
    """The text of its comments, links, charts and shapes."""
    notes: list[str] = field(default_factory=list)

    def content(self, values: Iterable[tuple[Position, object]], notes: list[str]) -> Content:
        """Write the sheet, given its values and the first of its notes."""
        rows: dict[int, dict[int, str]] = defaultdict(dict)
        for (row, column), value in values:
            if style := self.styles[row].get(column):
                rows[row][column] = style.effects.write(cell_text(value, style.code))
            else:
                rows[row][column] = cell_text(value)
        for (row, column), text in self.texts.items():
            rows[row][column] = text
        text = sheet_text(rows, self.hidden_rows, self.hidden_columns)
        return Content("\n".join([text, *dict.fromkeys(self.attached)]), notes + self.notes)

    def add_remark(self, kind: str, row: int, column: int, text: str) -> None:
        """Add a cell's comment or link."""
        self.attached.append(f"{kind} on {column_name(column)}{row + 1}: {' '.join(text.split())}")

    def add_margin(self, kind: str, coded: str) -> None:
        """Add a header or a footer, which has its effects as codes such as `&X`."""
        if text := " ".join(write_runs(_header_runs(coded)).split()):
            self.attached.append(f"{kind}: {text}")

    def add_drawings(self, archive: Archive, sheet: str) -> None:
        """Add the shapes, charts and check boxes, which xlsx and xlsb both store as XML."""
        for name in archive.linked(sheet, "drawing"):
            texts = shapes(archive.xml(name), archive.links(name))
            self.attached += (f"Shape: {text}" for text in texts)
            self.attached += charts_and_diagrams(archive, name)
        for name in archive.linked(sheet, "vmlDrawing"):
            self._add_check_boxes(archive.read(name))
        embedded = archive.linked(sheet, "oleObject", "package", "control")
        self.notes += not_shown({"embedded file": len(embedded)})

    def _add_check_boxes(self, drawing: bytes) -> None:
        if b'"Checkbox"' not in drawing and b'"Radio"' not in drawing:
            return
        parser = etree.XMLParser(recover=True, resolve_entities=False)  # Excel leaves <br> open
        for shape in etree.fromstring(drawing, parser).iter("{*}shape"):
            control = shape.find("{*}ClientData")
            if control is None or control.get("ObjectType") not in ("Checkbox", "Radio"):
                continue
            settings = {tag_of(setting): (setting.text or "").strip() for setting in control}
            column, _, row, *_ = settings.get("Anchor", "0,0,0").split(",")
            label = "".join(text for box in shape.iter("{*}textbox") for text in box.itertext())
            mark = "☒" if settings.get("Checked") == "1" else "☐"
            self.add_remark("Check box", int(row), int(column), f"{mark} {label}")


def _header_runs(coded: str) -> Iterator[tuple[str, Effects]]:
    first, *rest = _HEADER_CODE.split(coded)
    effects = PLAIN
    yield first, effects
    for code, text in zip(rest[::2], rest[1::2], strict=True):
        if shift := _HEADER_SHIFTS.get(code):
            effects = effects._replace(shift=0 if effects.shift == shift else shift)
        elif code == "S":
            effects = effects._replace(is_struck=not effects.is_struck)
        elif code in ("L", "C", "R"):
            effects = PLAIN
        yield _HEADER_TEXTS.get(code, "") + text, effects


def rich_text(text: str, changes: Sequence[tuple[int, Effects]], first: Effects = PLAIN) -> str:
    """Write a text whose font changes at some offsets, which count in units of UTF-16."""
    units = text.encode("utf-16-le", "surrogatepass")
    starts = [0, *(2 * offset for offset, _ in changes)]
    ends = [*starts[1:], len(units)]
    texts = (
        units[start:end].decode("utf-16-le", "replace")
        for start, end in zip(starts, ends, strict=True)
    )
    return write_runs(zip(texts, [first, *(effects for _, effects in changes)], strict=True))
