"""Rewrites what mammoth would lose of a Word file's XML as text that it keeps."""

from collections import Counter

from lxml import etree

from handrail_core.documents.parsers.archive import Archive, Element, attribute, tag_of, value_at
from handrail_core.documents.parsers.effects import Effects, sign_font
from handrail_core.documents.parsers.equations import equation
from handrail_core.documents.parsers.markup import INDENT
from handrail_core.documents.parsers.numbering import WordNumbering

_OFF = ("0", "false", "off")
_EFFECTS = ("vertAlign", "strike", "dstrike", "vanish", "position", "rFonts")
# mammoth reads what is inside a `smartTag`, but not inside these, and it passes over the others.
_RENAMED = {
    "fldSimple": "smartTag",
    "dir": "smartTag",
    "bdo": "smartTag",
    "cr": "br",
    "ptab": "tab",
}
# What mammoth needs of each kind of properties. The rest would only cost it time and memory.
_NEEDED = {
    "rPr": ("vertAlign", "strike", "del"),
    "pPr": ("pStyle", "rPr"),
    "tcPr": ("gridSpan",),  # without `vMerge`, the cells below a merged one are read as empty
    "trPr": ("del",),
}
_MIN_SHIFT_HALF_POINTS = 4
_MAX_STYLE_DEPTH = 20
_MAX_LIST_DEPTH = 9
_MAX_SKIPPED_CELLS = 100


class Corrector:
    """Rewrites the text of one document, and counts what it takes out."""

    def __init__(self, archive: Archive, main: str) -> None:
        self._style_parts = {name: archive.xml(name) for name in archive.linked(main, "styles")}
        self._styles = {
            attribute(style, "styleId"): style
            for root in self._style_parts.values()
            for style in root.iterfind("{*}style")
            if attribute(style, "styleId")
        }
        lists = [archive.xml(name) for name in archive.linked(main, "numbering")]
        self._numbering = WordNumbering(lists[0] if lists else etree.Element("none"))
        self._used_styles: set[str] = set()
        self._effects: dict[str, list[Element]] = {}
        self.counts: Counter[str] = Counter()

    def correct(self, root: Element) -> Element:
        """Correct the document's body, or another of its parts, in place."""
        _choose_alternatives(root)
        self._accept_changes(root)
        _move_text_boxes(root)
        _write_as_text(root)
        for element in root.iter(*(name_beside(root, tag) for tag in _RENAMED)):
            element.tag = name_beside(root, _RENAMED[tag_of(element)])
        for line_break in root.iter("{*}br"):
            line_break.attrib.clear()  # the break of a page or a column parts two words too
        for paragraph in root.iter(name_beside(root, "p")):
            self._correct_paragraph(paragraph)
        for row in root.iter(name_beside(root, "tr")):
            for _ in range(min(int(value_at(row, "trPr/gridBefore", "0")), _MAX_SKIPPED_CELLS)):
                row.insert(0, etree.Element(name_beside(root, "tc")))
        _drop_unneeded(root)
        return root

    def used_styles(self) -> dict[str, Element]:
        """Return the styles with only the names that are in use, which makes mammoth quicker."""
        for root in self._style_parts.values():
            root[:] = [self._styles[name] for name in self._used_styles & self._styles.keys()]
            for style in root:
                style[:] = style.findall("{*}name")
                style.set(name_beside(root, "type"), attribute(style, "type", "paragraph"))
        return self._style_parts

    def _accept_changes(self, root: Element) -> None:
        """Count the tracked changes. mammoth accepts them, so deleted text is not missed text."""
        tags = (name_beside(root, tag) for tag in ("ins", "del", "moveFrom", "moveTo"))
        for change in list(root.iter(*tags)):
            self.counts["tracked"] += 1
            if tag_of(change) in ("del", "moveFrom"):
                change[:] = []

    def _inherited(self, style_id: str, path: str) -> Element | None:
        """Return a property of a style, or of one that it is based on."""
        for _ in range(_MAX_STYLE_DEPTH):
            if (style := self._styles.get(style_id)) is None:
                break
            if (found := style.find(path)) is not None:
                return found
            style_id = value_at(style, "basedOn")
        return None

    def _effects_of(self, style_id: str) -> list[Element]:
        """Return the properties of a style that change the meaning of its text."""
        if style_id not in self._effects:
            found = (self._inherited(style_id, f"{{*}}rPr/{{*}}{name}") for name in _EFFECTS)
            self._effects[style_id] = [effect for effect in found if effect is not None]
        return self._effects[style_id]

    def _correct_paragraph(self, paragraph: Element) -> None:
        style_id = value_at(paragraph, "pPr/pStyle")
        self._used_styles.add(style_id)
        # The mark of a footnote is a run with no text, and is raised already.
        runs = [run for run in paragraph.iter("{*}r") if run.find("{*}t") is not None]
        settings = [self._settings(run, style_id) for run in runs]
        heights = [_half_points(one.get("position")) for one in settings]
        baseline = min(heights, key=abs, default=0)
        for run, own, height in zip(runs, settings, heights, strict=True):
            if own:
                self._apply_effects(run, own, height - baseline)
        if paragraph.find("{*}pPr/{*}rPr/{*}del") is None:  # a deleted item takes no number
            self._add_label(paragraph, style_id)

    def _settings(self, run: Element, paragraph_style: str) -> dict[str, Element]:
        """Return a run's effects by name, with those of its styles, which mammoth ignores."""
        own = {tag_of(one): one for group in run.iterchildren("{*}rPr") for one in group}
        inherited = [*self._effects_of(paragraph_style)]
        if "rStyle" in own:
            inherited += self._effects_of(attribute(own["rStyle"], "val"))
        return {tag_of(one): one for one in inherited} | own

    def _apply_effects(self, run: Element, settings: dict[str, Element], rise: float) -> None:
        """Empty a hidden run, and give another its effects in the form that mammoth reads."""

        def is_on(name: str) -> bool:
            return name in settings and attribute(settings[name], "val") not in _OFF

        if is_on("vanish"):
            self.counts["hidden"] += 1
            run[:] = []
            return
        if font := sign_font(attribute(settings.get("rFonts"), "ascii")):
            for piece in run.iterchildren("{*}t"):
                piece.text = Effects(sign_font=font).write(piece.text or "")
        shift = attribute(settings.get("vertAlign"), "val")
        if not shift and abs(rise) >= _MIN_SHIFT_HALF_POINTS:
            shift = "superscript" if rise > 0 else "subscript"
        is_struck = is_on("strike") or is_on("dstrike")
        etree.strip_elements(run, "{*}rPr")
        if shift or is_struck:
            properties = etree.SubElement(run, name_beside(run, "rPr"))
            etree.SubElement(
                properties, name_beside(run, "vertAlign"), {name_beside(run, "val"): shift}
            )
            if is_struck:
                etree.SubElement(properties, name_beside(run, "strike"))

    def _add_label(self, paragraph: Element, style_id: str) -> None:
        """Start an item of a list, or a numbered heading, with its number or its bullet."""

        def setting(name: str) -> str:
            inherited = self._inherited(style_id, f"{{*}}pPr/{{*}}numPr/{{*}}{name}")
            return value_at(paragraph, f"pPr/numPr/{name}") or attribute(inherited, "val")

        if (list_id := setting("numId")) in ("", "0"):
            return
        depth = int(setting("ilvl") or self._numbering.depth_of_style(list_id, style_id))
        depth = min(depth, _MAX_LIST_DEPTH)
        if label := self._numbering.next_label(list_id, depth):
            is_heading = self._inherited(style_id, "{*}pPr/{*}outlineLvl") is not None
            indent = "" if is_heading else INDENT * depth
            paragraph.insert(0, new_run(paragraph, f"{indent}{label} "))


def _half_points(position: Element | None) -> float:
    """Return how far a run is raised by hand. A strict file gives it in points, such as `3pt`."""
    value = attribute(position, "val", "0")
    return 2 * float(value.removesuffix("pt")) if value.endswith("pt") else float(value)


def _choose_alternatives(root: Element) -> None:
    """Keep one copy of what is stored twice. mammoth knows the older one best, if there is one."""
    for both in list(root.iter("{*}AlternateContent")):
        if len(both):
            both[:] = [both[-1]]
    etree.strip_tags(root, "{*}AlternateContent", "{*}Choice", "{*}Fallback")


def _move_text_boxes(root: Element) -> None:
    """Put each text box after its paragraph. mammoth finds those of only a few shapes."""
    for box in reversed(list(root.iter("{*}txbxContent"))):
        if (paragraph := next(box.iterancestors("{*}p"), None)) is not None:
            paragraph.addnext(box)
    etree.strip_tags(root, "{*}txbxContent")


def _write_as_text(root: Element) -> None:
    """Write equations, watermarks, chosen entries, reading aids and the marks of comments."""
    for math in list(root.iter("{*}oMath")):
        _replace(math, new_run(root, f"${equation(math)}$"))
    for art in list(root.iter("{*}textpath")):
        run = next(art.iterancestors("{*}r"), None)
        if run is not None and art.get("string"):
            run.addnext(new_run(root, f"{art.get('string')} "))
    for choices in list(root.iter("{*}ddList")):
        entries = [attribute(entry, "val") for entry in choices.iterfind("{*}listEntry")]
        chosen = int(value_at(choices, "result") or value_at(choices, "default", "0"))
        run = next(choices.iterancestors("{*}r"), None)
        if run is not None and chosen < len(entries):
            run.addprevious(new_run(root, entries[chosen]))
    for aid in list(root.iter("{*}rt")):
        aid.insert(0, new_run(root, "("))
        aid.append(new_run(root, ")"))
        if (base := aid.getnext()) is not None:
            base.addnext(aid)
    for mark in list(root.iter("{*}commentReference")):
        _replace(mark, new_run(root, f"[^c{attribute(mark, 'id')}]"))
    etree.strip_tags(root, "{*}oMathPara", "{*}ruby", "{*}rubyBase", "{*}rt")


def _drop_unneeded(root: Element) -> None:
    etree.strip_elements(root, "{*}sectPr", "{*}tblPr", "{*}tblGrid", "{*}proofErr")
    for name, needed in _NEEDED.items():
        tags = {name_beside(root, tag) for tag in needed}
        for properties in list(root.iter(name_beside(root, name))):
            properties[:] = [setting for setting in properties if setting.tag in tags]
            if len(properties) == 0 and (owner := properties.getparent()) is not None:
                owner.remove(properties)


def name_beside(beside: Element, tag: str) -> str:
    """Return a tag in the namespace of another element."""
    return str(beside.tag).removesuffix(tag_of(beside)) + tag


def new_run(beside: Element, text: str) -> Element:
    """Return a run of plain text, in the namespace of another element."""
    run = etree.Element(name_beside(beside, "r"))
    etree.SubElement(run, name_beside(beside, "t")).text = text
    return run


def _replace(old: Element, new: Element) -> None:
    if (parent := old.getparent()) is not None:
        parent.replace(old, new)
