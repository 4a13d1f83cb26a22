"""The details of an xlsx file's sheets, from its XML."""

import re

from lxml import etree

from handrail_core.documents.parsers.archive import Archive, Element, attribute, tag_of
from handrail_core.documents.parsers.cells import column_index
from handrail_core.documents.parsers.drawings import TRUE
from handrail_core.documents.parsers.effects import PLAIN, SHIFTS, Effects, sign_font, write_runs
from handrail_core.documents.parsers.excel.details import (
    BUILT_IN_FORMATS,
    MAX_COLUMNS,
    Details,
    Style,
)

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"]+)"\s*[,)]')
_SHEET_TAGS = ("{*}row", "{*}col", "{*}hyperlink", "{*}headerFooter", "{*}conditionalFormatting")


class XmlWorkbook:
    """An open xlsx file."""

    def __init__(self, archive: Archive, main: str) -> None:
        self._archive = archive
        self._styles: dict[str, Style] = {}
        self._striking_rules: set[str] = set()
        self._rich_texts: dict[str, Element] = {}
        links = archive.links(main)
        self.parts = {
            sheet.get("name", ""): link.target
            for sheet in archive.xml(main).iter("{*}sheet")
            if (link := links.get(attribute(sheet, "id")))
        }
        for name in archive.linked(main, "styles") or filter(archive.has, ["xl/styles.xml"]):
            self._read_styles(archive.xml(name))
        for name in archive.linked(main, "sharedStrings"):
            self._read_rich_texts(name)

    def _read_rich_texts(self, name: str) -> None:
        """Keep the shared texts in which only a part may have an effect."""
        may_inherit = any(style.effects != PLAIN for style in self._styles.values())
        with self._archive.open(name) as file:
            items = etree.iterparse(file, tag="{*}si", resolve_entities=False)
            for index, (_, item) in enumerate(items):
                if any(may_inherit or _effects(font) != PLAIN for font in item.iter("{*}rPr")):
                    self._rich_texts[str(index)] = item
                else:
                    item.clear()

    def _read_styles(self, root: Element) -> None:
        codes = BUILT_IN_FORMATS | {
            int(one.get("numFmtId", 0)): one.get("formatCode", "")
            for one in root.iterfind("{*}numFmts/{*}numFmt")
        }
        fonts = dict(enumerate(map(_effects, root.iterfind("{*}fonts//{*}font"))))
        for index, element in enumerate(root.iterfind("{*}cellXfs//{*}xf")):
            code = codes.get(int(element.get("numFmtId", 0)), "")
            style = Style(code, fonts.get(int(element.get("fontId", 0)), PLAIN))
            if style != Style():
                self._styles[str(index)] = style
        for index, rule in enumerate(root.iterfind("{*}dxfs/{*}dxf")):
            if _effects(rule.find("{*}font")).is_struck:
                self._striking_rules.add(str(index))

    def details(self, part: str) -> Details:
        """Read a sheet's XML a row at a time, since it may be large."""
        details = Details()
        row = -1
        with self._archive.open(part) as file:
            for _, element in etree.iterparse(file, tag=_SHEET_TAGS, resolve_entities=False):
                if tag_of(element) == "row":
                    row = int(element.get("r", row + 2)) - 1
                    self._read_row(element, row, details)
                else:
                    self._read_setting(element, part, details)
                element.clear()
        for name in self._archive.linked(part, "comments"):
            for comment in self._archive.xml(name).iter("{*}comment"):
                text = " ".join(_rich_text(body, PLAIN) for body in comment.iterfind("{*}text"))
                details.attached.append(
                    f"Comment on {comment.get('ref')}: {' '.join(text.split())}"
                )
        return details

    def _read_setting(self, element: Element, part: str, details: Details) -> None:
        match tag_of(element):
            case "col" if element.get("hidden") in TRUE:
                last = min(int(element.get("max", 0)), MAX_COLUMNS)
                details.hidden_columns.update(range(int(element.get("min", 1)) - 1, last))
            case "hyperlink" if link := self._archive.links(part).get(attribute(element, "id")):
                details.attached.append(f"Link on {element.get('ref')}: {link.target}")
            case "headerFooter":
                for margin in element:
                    kind = "Header" if tag_of(margin).endswith("Header") else "Footer"
                    details.add_margin(kind, _unescaped(margin.text or ""))
            case "conditionalFormatting":
                if any(rule.get("dxfId") in self._striking_rules for rule in element):
                    cells = re.sub(r"[^\w: ]", "", element.get("sqref", ""))
                    details.notes.append(f"Not shown: which of {cells} a rule strikes out.")

    def _read_row(self, cells: Element, row: int, details: Details) -> None:
        if cells.get("hidden") in TRUE:
            details.hidden_rows.add(row)
        has_runs = next(cells.iter("{*}r"), None) is not None
        has_formulas = next(cells.iter("{*}f"), None) is not None
        column = -1
        for cell in cells:
            letters = cell.get("r", "").rstrip("0123456789")
            column = column_index(letters) if letters else column + 1
            if style := self._styles.get(cell.get("s", "0")):
                details.styles[row][column] = style
            rich = cell.find("{*}is") if has_runs else None
            if self._rich_texts and cell.get("t") == "s":
                rich = self._rich_texts.get(cell.findtext("{*}v", ""))
            if rich is not None:
                details.texts[row, column] = _rich_text(rich, style.effects if style else PLAIN)
            if has_formulas and (formula := cell.findtext("{*}f")) is not None:
                if cell.get("t") != "str" and not cell.findtext("{*}v"):
                    details.texts[row, column] = f"={formula or '(a shared formula)'}"
                elif link := _LINK_FORMULA.match(formula):
                    details.add_remark("Link", row, column, link[1])


def _effects(font: Element | None) -> Effects:
    if font is None:
        return PLAIN
    settings = {tag_of(setting): setting.get("val", "1") for setting in font}
    return Effects(
        SHIFTS.get(settings.get("vertAlign", ""), 0),
        settings.get("strike") in TRUE,
        sign_font(settings.get("name") or settings.get("rFont", "")),
    )


def _rich_text(text: Element, of_cell: Effects) -> str:
    """Write a text of several runs. One with no font of its own has the cell's."""
    runs = []
    for run in [text, *text.iterchildren("{*}r")]:
        font = run.find("{*}rPr")
        runs.append(
            (_unescaped(run.findtext("{*}t", "")), of_cell if font is None else _effects(font))
        )
    return write_runs(runs)


def _unescaped(text: str) -> str:
    """Turn `_x000D_` into the character that it stands for."""
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
