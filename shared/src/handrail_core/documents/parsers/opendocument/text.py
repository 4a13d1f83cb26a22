"""OpenDocument's text. Its XML is close to HTML, so its tags are renamed for markdownify."""

from copy import deepcopy
from typing import NamedTuple

from lxml import etree

from handrail_core.documents.parsers.archive import Archive, Element, attribute, resolve, tag_of
from handrail_core.documents.parsers.effects import PLAIN, Effects
from handrail_core.documents.parsers.equations import equation
from handrail_core.documents.parsers.markup import INDENT, to_markdown
from handrail_core.documents.parsers.opendocument.styles import Styles

_HTML_TAGS = {
    "p": "p",
    "table": "table",
    "table-row": "tr",
    "table-cell": "td",
    "covered-table-cell": "td",
    "line-break": "br",
    "image": "img",
    "note-citation": "sup",
}
# What is written before and after the text of these.
_BEFORE_AND_AFTER = {
    "annotation": (" Comment: ", ""),
    "notes": (" Speaker notes: ", ""),
    "note-body": (" Note: ", ""),
    "ruby-text": ("(", ")"),
    "title": (" ", " "),
    "desc": (" ", " "),
}
_READ_ELSEWHERE = ("number", "forms")
"""`_label` counts the numbers of lists itself, and `control_text` reads the forms."""
_HIDEABLE = ("span", "p", "h", "section")
_OWN_TEXTS = ("annotation", "note", "frame", "custom-shape", "table")
"""What is in these is not a part of the paragraph or the list around them."""
_MAX_HEADING_LEVEL = 6
_MAX_REPEATED_CELLS = 100


class _Inherited(NamedTuple):
    """What an element takes from those that it is in."""

    effects: Effects = PLAIN
    list_name: str = ""
    list_style: str = ""
    depth: int = 0


class Converter:
    """Converts the elements of one document, by its styles."""

    def __init__(self, archive: Archive, roots: list[Element]) -> None:
        self._archive = archive
        self.styles = Styles(roots)
        controls = (one for root in roots for form in root.iter("{*}form") for one in form)
        self._controls = {attribute(control, "id"): control for control in controls}

    def markdown(self, element: Element, effects: Effects = PLAIN) -> str:
        """Return the text inside an element."""
        html = etree.Element("div")
        self._copy_content(element, html, _Inherited(effects))
        return to_markdown(etree.tostring(html, method="html", encoding="unicode")).strip("\n")

    def control_text(self, place: Element) -> str:
        """Return the state of the form's check box or field that stands at a place."""
        control = self._controls.get(attribute(place, "control"))
        if control is not None and tag_of(control) in ("checkbox", "radio"):
            state = attribute(control, "current-state") or attribute(control, "current-selected")
            return f"{'☒' if state in ('checked', 'true') else '☐'} {attribute(control, 'label')}"
        return attribute(control, "current-value") or attribute(control, "label")

    def _copy_content(self, source: Element, target: Element, inherited: _Inherited) -> None:
        target.text = (target.text or "") + inherited.effects.write(source.text or "")
        for child in source:
            tag = tag_of(child)
            inner = self._inside(child, inherited)
            copied = self._html_element(child, inner)
            if tag not in _READ_ELSEWHERE:
                self._copy_content(child, copied, inner)
            copied.tail = inherited.effects.write(child.tail or "")
            if tag in _BEFORE_AND_AFTER and any(text.strip() for text in child.itertext()):
                before, after = _BEFORE_AND_AFTER[tag]
                copied.text = before + (copied.text or "")
                copied.tail = after + copied.tail
            if tag.endswith("table-cell"):
                repeats = int(attribute(child, "number-columns-repeated", "1")) - 1
                target.extend(deepcopy(copied) for _ in range(min(repeats, _MAX_REPEATED_CELLS)))
            target.append(copied)

    def _inside(self, element: Element, inherited: _Inherited) -> _Inherited:
        """Return what applies within an element."""
        tag = tag_of(element)
        if tag in _OWN_TEXTS:
            return _Inherited()
        if tag in ("span", "p", "h"):
            return inherited._replace(
                effects=self.styles.effects(self.styles.of(element), inherited.effects)
            )
        if tag == "list":
            return inherited._replace(
                list_name=inherited.list_name or self.styles.begin_list(element),
                list_style=attribute(element, "style-name", inherited.list_style),
                depth=inherited.depth + 1,
            )
        return inherited

    def _html_element(self, source: Element, inherited: _Inherited) -> Element:
        """Return an HTML element that stands for one of the document's, without its content."""
        tag = tag_of(source)
        element = etree.Element(_HTML_TAGS.get(tag, "span"), href=attribute(source, "href"))
        match tag:
            case "h":
                level = int(attribute(source, "outline-level", "1"))
                element.tag = f"h{min(level, _MAX_HEADING_LEVEL)}"
                element.text = self._label(source, inherited)
            case "p":
                element.text = self._label(source, inherited)
            case "a":
                element.tag = "a"
            case "s" | "tab":
                element.text = " "
            case "object":
                element = self._embedded(attribute(source, "href"))
            case "control":
                element.text = self.control_text(source)
            case "fieldmark" | "fieldmark-start":
                element.text = _field_text(source)
        displays = (attribute(source, "display"), self.styles.of(source).get("display"))
        if tag in _HIDEABLE and "none" in displays:
            element.text = f"{element.text or ''}(hidden) "
        return element

    def _label(self, paragraph: Element, inherited: _Inherited) -> str:
        """Return the number or the bullet that starts a heading, or an item of a list."""
        item = paragraph.getparent()
        label = ""
        if item is not None and tag_of(item) == "list-item":
            if next(paragraph.itersiblings("{*}p", "{*}h", preceding=True), None) is None:
                label = self.styles.next_label(
                    item, inherited.list_name, inherited.list_style, inherited.depth
                )
        elif tag_of(paragraph) == "h" and not inherited.list_name:
            is_left_out = self.styles.of(paragraph).get("list-style-name") == ""
            if not is_left_out and attribute(paragraph, "is-list-header") != "true":
                level = int(attribute(paragraph, "outline-level", "1"))
                label = self.styles.next_label(paragraph, "", "", level)
        indent = INDENT * (inherited.depth - 1) if tag_of(paragraph) == "p" else ""
        return f"{indent}{label} " if label else INDENT * inherited.depth

    def _embedded(self, folder: str) -> Element:
        """Return an equation, or the titles and values of a chart."""
        element = etree.Element("span")
        name = resolve("", f"{folder}/content.xml")
        if self._archive.has(name):
            root = self._archive.xml(name)
            if tag_of(root) == "math":
                element.text = f"${equation(root)}$"
            else:
                Converter(self._archive, [root])._copy_content(root, element, _Inherited())  # noqa: SLF001
        return element


def _field_text(field: Element) -> str:
    """Return the state of a check box or a list, as LibreOffice saves those of Word."""
    settings = [(attribute(one, "name"), attribute(one, "value")) for one in field]
    if attribute(field, "type").endswith("FORMCHECKBOX"):
        return "☒" if ("Checkbox_Checked", "true") in settings else "☐"
    entries = [value for name, value in settings if name == "Dropdown_ListEntry"]
    chosen = int(dict(settings).get("Dropdown_Selected", 0))
    return entries[chosen] if 0 <= chosen < len(entries) else ""
