"""Excel files, by calamine. It gives only values, so a second pass reads formats and the like."""

import io
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from lxml import etree
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from handrail_core.documents.parsers.archive import (
    Archive,
    Element,
    attribute,
    paragraphs,
    picture,
    tag_of,
    value_at,
)
from handrail_core.documents.parsers.cells import cell_text, column_index, column_name, sheet_text
from handrail_core.documents.parsers.result import (
    Content,
    Parsed,
    not_shown,
    struck,
    subscript,
    superscript,
)
from handrail_core.documents.process import MAX_ANSWER_BYTES
from handrail_core.errors import TooLargeError
from handrail_core.output import count

__all__ = ["parse", "picture"]

_PERCENT_FORMATS = {"9": "0%", "10": "0.00%"}  # the built-in formats that change a value's meaning
_MAX_COLUMNS = 16_384
_MAX_LISTED_RANGES = 20
_MAX_SHEET_BYTES = 8 * MAX_ANSWER_BYTES
_TRUE = ("1", "true")

Position = tuple[int, int]


@dataclass
class _Details:
    """What a sheet holds besides its values. Rows and columns count from 0."""

    formats: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))
    """By row, and then by column."""
    struck_out: set[Position] = field(default_factory=set)
    texts: dict[Position, str] = field(default_factory=dict)
    """What calamine cannot give: a formula with no saved result, or text that is partly raised."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    merged: list[str] = field(default_factory=list)
    attached: list[str] = field(default_factory=list)
    """The text of its comments, links, charts and shapes."""
    notes: list[str] = field(default_factory=list)


def parse(data: bytes) -> Parsed:
    """Open a workbook in any of Excel's formats."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    details_of = _Workbook(data).details if data.startswith(b"PK") else _old_workbook(data)

    def read(index: int) -> Content:
        sheet = book.sheets_metadata[index]
        details = details_of(sheet.name)
        rows: dict[int, dict[int, str]] = defaultdict(dict)
        if sheet.typ == SheetTypeEnum.WorkSheet:
            for position, value in _values(book, index):
                row, column = position
                text = cell_text(value, details.formats[row].get(column, ""))
                rows[row][column] = struck(text) if position in details.struck_out else text
        for (row, column), text in details.texts.items():
            rows[row][column] = text
        notes = [] if sheet.visible == SheetVisibleEnum.Visible else ["It is hidden."]
        if details.merged:
            listed = " ".join(details.merged[:_MAX_LISTED_RANGES])
            more = " …" if len(details.merged) > _MAX_LISTED_RANGES else ""
            notes.append(f"{count(len(details.merged), 'merged range')}: {listed}{more}.")
        text = sheet_text(rows, details.hidden_rows, details.hidden_columns)
        return Content("\n".join([text, *details.attached]), notes + details.notes)

    pictures = len(Archive(data).pictures()) if data.startswith(b"PK") else 0
    return Parsed("sheet", book.sheet_names, read, not_shown({"picture": pictures}))


def _values(book: CalamineWorkbook, index: int) -> Iterator[tuple[Position, object]]:
    """Yield the cells of a sheet that have a value."""
    sheet = book.get_sheet_by_index(index)
    top, left = sheet.start or (0, 0)
    rows: Sequence[Sequence[object]] = sheet.to_python(preserve_errors=True)
    del sheet  # its own copy of the cells takes as much memory again
    for row, values in enumerate(rows, top):
        for column, value in enumerate(values, left):
            if value != "":
                yield (row, column), value


class _Workbook:
    """The XML of an xlsx file."""

    def __init__(self, data: bytes) -> None:
        self._archive = archive = Archive(data)
        main = next(iter(archive.linked("", "officeDocument")), "xl/workbook.xml")
        self._parts: dict[str, str] = {}
        self._formats: dict[str, str] = {}
        self._struck_styles: set[str] = set()
        self._rich_texts: dict[str, str] = {}
        if main.endswith(".bin"):
            return
        links = archive.links(main)
        for sheet in archive.xml(main).iter("{*}sheet"):
            if link := links.get(attribute(sheet, "id")):
                self._parts[sheet.get("name", "")] = link.target
        for name in archive.linked(main, "styles") or filter(archive.has, ["xl/styles.xml"]):
            self._read_styles(archive.xml(name))
        for name in archive.linked(main, "sharedStrings"):
            self._read_rich_texts(name)

    def _read_rich_texts(self, name: str) -> None:
        """Find the shared texts with a part that is raised, lowered or struck out."""
        with self._archive.open(name) as file:
            items = etree.iterparse(file, tag="{*}si", resolve_entities=False)
            for index, (_, item) in enumerate(items):
                if next(item.iter("{*}vertAlign", "{*}strike"), None) is not None:
                    self._rich_texts[str(index)] = "".join(map(_run_text, item.iterfind("{*}r")))
                item.clear()

    def _read_styles(self, root: Element) -> None:
        codes = _PERCENT_FORMATS | {
            one.get("numFmtId", ""): one.get("formatCode", "")
            for one in root.iterfind("{*}numFmts/{*}numFmt")
        }
        struck_fonts = {
            str(index)
            for index, font in enumerate(root.iterfind("{*}fonts/{*}font"))
            if _is_struck(font)
        }
        for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
            if code := codes.get(style.get("numFmtId", "")):
                self._formats[str(index)] = code
            if style.get("fontId") in struck_fonts:
                self._struck_styles.add(str(index))

    def details(self, sheet: str) -> _Details:
        """Read a sheet's XML a row at a time, since it may be large."""
        details = _Details()
        if sheet not in self._parts:
            details.notes.append("Formats, comments and what is hidden are not read from xlsb.")
            return details
        name = self._parts[sheet]
        if self._archive.getinfo(name).file_size > _MAX_SHEET_BYTES:
            raise TooLargeError(f"a sheet unpacks to over {_MAX_SHEET_BYTES >> 20} MB.")
        links = self._archive.links(name)
        row = -1
        tags = ("{*}row", "{*}col", "{*}mergeCell", "{*}hyperlink")
        with self._archive.open(name) as file:
            for _, element in etree.iterparse(file, tag=tags, resolve_entities=False):
                is_hidden = element.get("hidden") in _TRUE
                match tag_of(element):
                    case "row":
                        row = int(element.get("r", row + 2)) - 1
                        details.hidden_rows.update([row] if is_hidden else [])
                        self._read_row(element, row, details)
                    case "col" if is_hidden:
                        last = min(int(element.get("max", 0)), _MAX_COLUMNS)
                        details.hidden_columns.update(range(int(element.get("min", 1)) - 1, last))
                    case "mergeCell":
                        details.merged.append(element.get("ref", ""))
                    case "hyperlink" if link := links.get(attribute(element, "id")):
                        details.attached.append(f"Link on {element.get('ref')}: {link.target}")
                element.clear()
        details.attached += self._archive.attached_text(name)
        for drawing in self._archive.linked(name, "drawing"):
            details.attached += (f"Shape: {one}" for one in paragraphs(self._archive.xml(drawing)))
            details.attached += self._archive.attached_text(drawing)
        return details

    def _read_row(self, cells: Element, row: int, details: _Details) -> None:
        column = -1
        for cell in cells:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index(letters) if letters else column + 1
            style = cell.get("s", "0")
            if style in self._formats:
                details.formats[row][column] = self._formats[style]
            if style in self._struck_styles:
                details.struck_out.add((row, column))
            is_shared = self._rich_texts and cell.get("t") == "s"
            if is_shared and (text := self._rich_texts.get(cell.findtext("{*}v", ""))):
                details.texts[row, column] = text
        for formula in cells.iter("{*}f"):
            owner = formula.getparent()
            if owner is not None and owner.get("t") != "str" and not owner.findtext("{*}v"):
                letters = owner.get("r", "").rstrip("0123456789")
                column = column_index(letters) if letters else cells.index(owner)
                details.texts[row, column] = f"={formula.text or '(a shared formula)'}"


def _is_struck(font: Element) -> bool:
    return any(one.get("val", "1") in _TRUE for one in font.iter("{*}strike"))


def _run_text(run: Element) -> str:
    text = run.findtext("{*}t", "")
    match value_at(run, "rPr/vertAlign"):
        case "superscript":
            text = superscript(text)
        case "subscript":
            text = subscript(text)
    return struck(text) if _is_struck(run) else text


def _old_workbook(data: bytes) -> Callable[[str], _Details]:
    """Return a function that gives the details of a sheet in an xls file."""
    import xlrd  # noqa: PLC0415  (few files need it)

    book = xlrd.open_workbook(file_contents=data, formatting_info=True, on_demand=True)
    formats = [book.format_map.get(style.format_key) for style in book.xf_list]

    def details_of(name: str) -> _Details:
        details = _Details(notes=["Any pictures and charts are not read from xls."])
        if name not in book.sheet_names():
            return details
        sheet = book.sheet_by_name(name)
        for row in range(sheet.nrows):
            for column in range(sheet.row_len(row)):
                if found := formats[sheet.cell_xf_index(row, column)]:
                    details.formats[row][column] = found.format_str or ""
        details.hidden_rows = {row for row, info in sheet.rowinfo_map.items() if info.hidden}
        details.hidden_columns = {one for one, info in sheet.colinfo_map.items() if info.hidden}
        for top, bottom, left, right in sheet.merged_cells:
            details.merged.append(f"{column_name(left)}{top + 1}:{column_name(right - 1)}{bottom}")
        for (row, column), comment in sheet.cell_note_map.items():
            details.attached.append(f"Comment on {column_name(column)}{row + 1}: {comment.text}")
        return details

    return details_of
