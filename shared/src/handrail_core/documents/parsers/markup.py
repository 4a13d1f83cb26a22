"""HTML as compact Markdown, by markdownify, with tables that keep their columns."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from handrail_core.documents.parsers.result import struck, subscript, superscript, table

_MAX_SPAN = 1_000
_NOTE_MARK = re.compile(r"\[(\d+)\]")
_NOTE_IDS = ("footnote-", "endnote-")  # as mammoth writes them
# Emphasis is dropped: its marks would stand inside the phrases that people search for.
_PLAIN = ["b", "strong", "i", "em"]


def to_markdown(html: str) -> str:
    """Convert a page, or a part of one."""
    converter = _Converter(
        heading_style="atx",
        bullets="-",
        strip=_PLAIN,
        escape_asterisks=False,
        escape_underscores=False,
    )
    page = BeautifulSoup(html, "lxml")
    return re.sub(r" +\n", "\n", converter.convert_soup(page.body or page))


class _Converter(MarkdownConverter):
    """markdownify calls `convert_TAG` with an element, its converted content, and keywords."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._cell_texts: dict[int, str] = {}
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
        return "☒" if box.has_attr("checked") else "☐"

    def convert_li(self, item: Tag, text: str, **keywords: Any) -> str:
        if str(item.get("id", "")).startswith(_NOTE_IDS):
            self._notes += 1
            return f"[^{self._notes}]: {text.strip()}\n"
        return str(super().convert_li(item, text, **keywords))  # type: ignore[misc]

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
    value = str(cell.get(name, ""))
    return max(1, min(int(value), _MAX_SPAN)) if value.isdecimal() else 1
