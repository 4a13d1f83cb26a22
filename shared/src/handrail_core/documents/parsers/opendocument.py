"""OpenDocument files. Their XML is close to HTML, so its tags are renamed for markdownify."""

from collections import Counter
from collections.abc import Iterator
from copy import deepcopy

from lxml import etree

from handrail_core.documents.parsers.archive import (
    Archive,
    Element,
    attribute,
    picture,
    resolve,
    tag_of,
)
from handrail_core.documents.parsers.cells import column_name, sheet_text
from handrail_core.documents.parsers.equations import equation
from handrail_core.documents.parsers.markup import to_markdown
from handrail_core.documents.parsers.result import Content, Parsed, not_shown
from handrail_core.output import count

__all__ = ["parse", "picture"]

_HTML_TAGS = {
    "p": "p",
    "list-item": "li",
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
    "covered-table-cell": "td",
    "line-break": "br",
    "image": "img",
    "note-citation": "sup",
}
_LABELS = {"annotation": " Comment: ", "notes": " Speaker notes: ", "note-body": " Note: "}
_COMMENT_DETAILS = "{http://purl.org/dc/elements/1.1/}*"
_MAX_HEADING_LEVEL = 6
_MAX_REPEATED_CELLS = 100


def parse(data: bytes) -> Parsed:
    """Open a text, a spreadsheet or a presentation."""
    archive = Archive(data)
    root = archive.xml("content.xml")
    styles = archive.xml("styles.xml") if archive.has("styles.xml") else etree.Element("none")
    converter = _Converter(archive, [styles, root])
    notes = not_shown({"picture": len(archive.pictures())})
    if changes := len(root.findall(".//{*}changed-region")):
        notes.append(f"Shown with {count(changes, 'tracked change')} accepted.")
    etree.strip_elements(root, "{*}tracked-changes", _COMMENT_DETAILS, with_tail=False)
    if sheets := root.findall("{*}body/{*}spreadsheet/{*}table"):
        names = [attribute(sheet, "name") for sheet in sheets]
        return Parsed("sheet", names, lambda index: converter.sheet(sheets[index]), notes)
    if slides := root.findall("{*}body/{*}presentation/{*}page"):
        return Parsed("slide", [""] * len(slides), lambda at: converter.slide(slides[at]), notes)
    texts = [converter.markdown(body) for body in root.iterfind("{*}body")]
    texts += [
        f"{tag_of(margin).capitalize()}: {text}"
        for margin in styles.iter("{*}header", "{*}footer")
        if (text := converter.markdown(margin))
    ]
    return Parsed("", [""], lambda _: Content("\n\n".join(dict.fromkeys(texts))), notes)


class _Converter:
    """Converts the elements of one document, by its styles."""

    def __init__(self, archive: Archive, roots: list[Element]) -> None:
        self._archive = archive
        self._styles = {
            attribute(style, "name"): style
            for root in roots
            for style in root.iter("{*}style", "{*}list-style")
        }
        self._items: Counter[str] = Counter()

    def markdown(self, element: Element) -> str:
        """Return the text inside an element."""
        html = etree.Element("div")
        self._copy_content(element, html)
        return to_markdown(etree.tostring(html, method="html", encoding="unicode")).strip()

    def slide(self, slide: Element) -> Content:
        """Return a slide."""
        is_hidden = self._setting(slide, "visibility") == "hidden"
        return Content(self.markdown(slide), ["It is hidden."] if is_hidden else [])

    def sheet(self, sheet: Element) -> Content:
        """Return a sheet. Each cell stores its value as it is shown, in its format."""
        rows: dict[int, dict[int, str]] = {}
        hidden_rows: set[int] = set()
        comments = []
        for row, indexes in _repeated(sheet.iter("{*}table-row"), "rows"):
            cells: dict[int, str] = {}
            for cell, columns in _repeated(iter(row), "columns"):
                for comment in cell.iterfind("{*}annotation"):
                    place = f"{column_name(columns[0])}{indexes[0] + 1}"
                    comments.append(f"Comment on {place}: {self.markdown(comment)}")
                if text := "\n".join(map(self._cell_text, cell.iterfind("{*}p"))):
                    cells |= dict.fromkeys(columns, text)
            if cells:
                rows |= dict.fromkeys(indexes, cells)
                hidden_rows.update(indexes if _is_hidden(row) else ())
        listed = _repeated(sheet.iter("{*}table-column"), "columns")
        hidden_columns = {index for one, indexes in listed if _is_hidden(one) for index in indexes}
        shapes = map(self.markdown, sheet.iter("{*}frame", "{*}custom-shape"))
        text = "\n".join([sheet_text(rows, hidden_rows, hidden_columns), *comments, *shapes])
        return Content(
            text, ["It is hidden."] if self._setting(sheet, "display") == "false" else []
        )

    def _cell_text(self, paragraph: Element) -> str:
        return self.markdown(paragraph) if len(paragraph) else paragraph.text or ""

    def _setting(self, element: Element, name: str) -> str:
        """Return a property from an element's style, or from that style's parent."""
        style = self._styles.get(attribute(element, "style-name"))
        parent = self._styles.get(attribute(style, "parent-style-name"))
        groups = [group for one in (style, parent) if one is not None for group in one]
        return next(filter(None, (attribute(group, name) for group in groups)), "")

    def _copy_content(self, source: Element, target: Element) -> None:
        target.text = (target.text or "") + (source.text or "")
        for child in source:
            copied = inner = self._html_element(child)
            for tag in self._effects(child):
                inner = etree.SubElement(inner, tag)
            self._copy_content(child, inner)
            copied.tail = child.tail
            if tag_of(child) == "table-cell":
                repeats = int(attribute(child, "number-columns-repeated", "1")) - 1
                target.extend(deepcopy(copied) for _ in range(min(repeats, _MAX_REPEATED_CELLS)))
            target.append(copied)

    def _effects(self, element: Element) -> Iterator[str]:
        """Yield the HTML tags for what an element's style does to its meaning."""
        if tag_of(element) not in ("span", "p"):
            return
        position = self._setting(element, "text-position").partition(" ")[0]
        if position not in ("", "0%"):
            yield "sub" if position.startswith(("sub", "-")) else "sup"
        if self._setting(element, "text-line-through-style") not in ("", "none"):
            yield "s"

    def _html_element(self, source: Element) -> Element:
        """Return an empty HTML element that stands for one of the document's."""
        tag = tag_of(source)
        element = etree.Element(_HTML_TAGS.get(tag, "span"))
        if tag in _LABELS and any(text.strip() for text in source.itertext()):
            element.text = _LABELS[tag]
        if tag == "h":
            level = int(attribute(source, "outline-level", "1"))
            element.tag = f"h{min(level, _MAX_HEADING_LEVEL)}"
        elif tag == "a":
            element = etree.Element("a", href=attribute(source, "href"))
        elif tag == "list":
            element = self._list(source)
        elif tag in ("s", "tab"):
            element.text = " "
        elif tag == "object":
            element = self._embedded(attribute(source, "href"))
        elif self._setting(source, "display") == "none":
            element.text = "(hidden) "
        return element

    def _list(self, source: Element) -> Element:
        """Return a list with bullets, or with numbers from the right start."""
        outer = list(source.iterancestors("{*}list"))
        name = next(filter(None, (attribute(one, "style-name") for one in [source, *outer])), "")
        levels = list(self._styles.get(name, ()))
        if len(outer) >= len(levels) or not attribute(levels[len(outer)], "num-format"):
            return etree.Element("ul")
        key = f"{name} {len(outer)}"
        goes_on = attribute(source, "continue-numbering") == "true"
        if not (goes_on or attribute(source, "continue-list")):
            self._items[key] = int(attribute(levels[len(outer)], "start-value", "1")) - 1
        start = int(attribute(source.find("{*}list-item"), "start-value", "0"))
        start = start or self._items[key] + 1
        self._items[key] = start + len(source.findall("{*}list-item")) - 1
        return etree.Element("ol", start=str(start))

    def _embedded(self, folder: str) -> Element:
        """Return an equation, or the titles and values of a chart."""
        element = etree.Element("span")
        name = resolve("", f"{folder}/content.xml")
        if self._archive.has(name):
            root = self._archive.xml(name)
            if tag_of(root) == "math":
                element.text = f"${equation(root)}$"
            else:
                self._copy_content(root, element)
        return element


def _repeated(elements: Iterator[Element], unit: str) -> Iterator[tuple[Element, range]]:
    """Yield each row or column with the indexes that it stands for."""
    start = 0
    for element in elements:
        end = start + int(attribute(element, f"number-{unit}-repeated", "1"))
        yield element, range(start, end)
        start = end


def _is_hidden(row_or_column: Element) -> bool:
    return attribute(row_or_column, "visibility", "visible") != "visible"
