"""HTML as compact Markdown, by markdownify, with tables that keep their columns."""

import re
from contextlib import suppress
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter
from soupsieve import SelectorSyntaxError

from handrail_core.documents.parsers.effects import struck, subscript, superscript
from handrail_core.documents.parsers.numbering import HTML_NUMBER_STYLES, spell
from handrail_core.documents.parsers.result import table

INDENT = "\U000f0000"
"""A private character that stands for an indent, whose spaces HTML would drop."""

_MAX_SPAN = 1_000
_NOTE_MARK = re.compile(r"\[(\d+)\]")
_NOTE_IDS = ("footnote-", "endnote-")  # as mammoth writes them
# Emphasis is dropped: its marks would stand inside the phrases that people search for.
_PLAIN = ["b", "strong", "i", "em"]
_CSS_RULE = re.compile(r"(?<![^{}])([^{}]+)\{([^{}]*)\}")
_CSS_ASIDE = re.compile(r"/\*.*?\*/|@[^{};]*;", re.DOTALL)
# The styles that change a text's meaning, by the tag that says the same.
_CSS_EFFECTS = {
    "sup": re.compile(r"vertical-align\s*:\s*(super|(text-)?top|\+?[\d.]*[1-9])"),
    "sub": re.compile(r"vertical-align\s*:\s*(sub|-[\d.]*[1-9])"),
    "s": re.compile(r"text-decoration[^;]*line-through"),
}
_SHIFTED_BY_STYLE = ("span", "small", "a", "i", "em", "b")  # elsewhere it aligns a whole box


def to_markdown(html: str, css: str | None = None) -> str:
    """Convert a page, or a part of one. Give `css`, even if empty, to have its styles read."""
    converter = _Converter(
        heading_style="atx",
        bullets="-",
        strip=_PLAIN,
        escape_asterisks=False,
        escape_underscores=False,
    )
    page = BeautifulSoup(html, "lxml")
    if css is not None:
        _styles_to_tags(page, css)
    return re.sub(r" +\n", "\n", converter.convert_soup(page.body or page)).replace(INDENT, "  ")


def _styles_to_tags(page: BeautifulSoup, css: str) -> None:
    """Put a tag around the text that a style raises, lowers or strikes out."""
    css += "".join(sheet.get_text() for sheet in page.find_all("style"))
    rules = _CSS_RULE.findall(_CSS_ASIDE.sub("", css))
    for tag, effect in _CSS_EFFECTS.items():
        styled = list(page.find_all(style=effect))
        for selector, declarations in rules:
            if effect.search(declarations):
                with suppress(SelectorSyntaxError, NotImplementedError):  # as a browser does
                    styled += page.select(selector)
        for element in styled:
            is_marked = element.name == tag or element.find(tag) or element.find_parent(tag)
            if not is_marked and (tag == "s" or element.name in _SHIFTED_BY_STYLE):
                for text in element.find_all(string=True):
                    text.wrap(page.new_tag(tag))


class _Converter(MarkdownConverter):
    """markdownify calls `convert_TAG` with an element, its converted content, and keywords."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._cell_texts: dict[int, str] = {}
        self._numbers: dict[int, int] = {}
        self._notes = 0

    def convert_sup(self, _: Tag, text: str, **__: Any) -> str:
        mark = _NOTE_MARK.fullmatch(text)
        return f"[^{mark[1]}]" if mark else superscript(text)

    def convert_sub(self, _: Tag, text: str, **__: Any) -> str:
        return subscript(text)

    def convert_s(self, _: Tag, text: str, **__: Any) -> str:
        return struck(text)

    convert_strike = convert_s

    def convert_a(self, link: Tag, text: str, **__: Any) -> str:
        """Keep the target of a link that leads out of the document."""
        target = str(link.get("href", ""))
        if target.startswith("#") and text == "↑":
            return ""
        if not target or "#" in target.partition(":")[0] or target == text:
            return text
        return f"[{text}]({target})"

    def convert_img(self, image: Tag, _: str, **__: Any) -> str:
        return f"![{' '.join(str(image.get('alt') or 'picture').split())}]"

    def convert_input(self, box: Tag, _: str, **__: Any) -> str:
        if box.get("type") not in ("checkbox", "radio"):
            return str(box.get("value", ""))
        return "☒" if box.has_attr("checked") else "☐"

    def convert_li(self, item: Tag, text: str, **keywords: Any) -> str:
        if str(item.get("id", "")).startswith(_NOTE_IDS):
            self._notes += 1
            return f"[^{self._notes}]: {text.strip()}\n"
        if item.parent is None or item.parent.name != "ol":
            return str(super().convert_li(item, text, **keywords))  # type: ignore[misc]
        label = f"{self._next_number(item, item.parent)}. "
        return label + text.strip().replace("\n", "\n" + " " * len(label)) + "\n"

    def _next_number(self, item: Tag, owner: Tag) -> str:
        """Count an item of a numbered list. The library knows no `type`, `value` or `reversed`."""
        step = -1 if owner.has_attr("reversed") else 1
        if id(owner) not in self._numbers:
            first = 1 if step > 0 else len(owner.find_all("li", recursive=False))
            self._numbers[id(owner)] = _number(owner, "start", first)
        number = _number(item, "value", self._numbers[id(owner)])
        self._numbers[id(owner)] = number + step
        return spell(number, HTML_NUMBER_STYLES.get(str(owner.get("type")), ""))

    def convert_p(self, _: Tag, text: str, **__: Any) -> str:
        """Keep paragraphs apart in a cell too, where the library would join them."""
        return f"\n\n{text.strip()}\n\n" if text.strip() else ""

    def convert_td(self, cell: Tag, text: str, **__: Any) -> str:
        self._cell_texts[id(cell)] = text
        return ""

    convert_th = convert_td

    def convert_tr(self, *_: Any, **__: Any) -> str:
        return ""

    def convert_table(self, element: Tag, caption: str, **__: Any) -> str:
        """Put each cell in its own column. What a merged cell covers stays empty."""
        rows: list[list[str]] = []
        covered: set[tuple[int, int]] = set()
        for row in element.find_all("tr"):
            if row.find_parent("table") is not element:
                continue
            cells: list[str] = []
            for cell in row.find_all(["td", "th"], recursive=False):
                while (len(rows), len(cells)) in covered:
                    cells.append("")
                width = _span(cell, "colspan")
                for below in range(1, _span(cell, "rowspan")):
                    covered.update((len(rows) + below, len(cells) + x) for x in range(width))
                cells += [self._cell_texts.pop(id(cell), ""), *[""] * (width - 1)]
            rows.append(cells)
        return f"\n\n{caption.strip()}\n{table(rows)}\n\n"


def _span(cell: Tag, name: str) -> int:
    return max(1, min(_number(cell, name, 1), _MAX_SPAN))


def _number(element: Tag, name: str, default: int) -> int:
    value = str(element.get(name, ""))
    return int(value) if value.isdecimal() else default
