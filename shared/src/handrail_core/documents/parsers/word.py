"""Word files, by mammoth. What it would lose is first written into the XML as ordinary text."""

import copy
import io
import zipfile
from collections import Counter
from collections.abc import Iterator

import mammoth
from lxml import etree

from handrail_core.documents.parsers.archive import (
    Archive,
    Element,
    attribute,
    paragraphs,
    picture,
    tag_of,
    value_at,
    with_missed_text,
)
from handrail_core.documents.parsers.equations import equation
from handrail_core.documents.parsers.markup import to_markdown
from handrail_core.documents.parsers.numbering import Numbering
from handrail_core.documents.parsers.result import Content, Parsed, not_shown
from handrail_core.output import count

__all__ = ["parse", "picture"]

_INDENT = "\U000f0000"  # a private character, which stands for spaces that HTML would drop
_OFF = ("0", "false", "off")
_EFFECTS = ("vertAlign", "strike", "dstrike", "vanish")
_MAX_STYLE_DEPTH = 20
_MAX_LIST_DEPTH = 9
_MAX_SKIPPED_CELLS = 100
_STYLE_MAP = "p[style-name='Title'] => h1:fresh\np[style-name='Quote'] => blockquote > p:fresh"


def parse(data: bytes) -> Parsed:
    """Convert a Word file. It stores no pages, so it is one part."""
    archive = Archive(data)
    main = next(iter(archive.linked("", "officeDocument")), "word/document.xml")
    corrector = _Corrector(archive, main)
    names = [main, *archive.linked(main, "footnotes", "endnotes")]
    stories = {name: corrector.correct(archive.xml(name)) for name in names}
    html = mammoth.convert_to_html(
        _repack(archive, stories | corrector.used_styles()),
        style_map=_STYLE_MAP,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda _: {}),
    ).value
    body = to_markdown(html).replace(_INDENT, "  ").strip("\n")
    text = "\n\n".join([body, *_margins(archive, main), *archive.attached_text(main)])
    pieces = (piece.text or "" for story in stories.values() for piece in story.iter("{*}t"))
    text = with_missed_text(text, (piece.replace(_INDENT, "") for piece in pieces))

    embedded = archive.linked(main, "oleObject", "package", "aFChunk")
    notes = not_shown(
        {
            "picture": len(archive.pictures()),
            "embedded file": len(embedded),
            "hidden phrase": corrector.counts["hidden"],
        }
    )
    if changes := corrector.counts["tracked"]:
        notes.append(f"Shown with {count(changes, 'tracked change')} accepted.")
    return Parsed("", [""], lambda _: Content(text, is_whole=bool(text.strip())), notes)


def _margins(archive: Archive, main: str) -> Iterator[str]:
    """Yield each different header and footer."""
    for kind in ("header", "footer"):
        roots = map(archive.xml, archive.linked(main, kind))
        texts = (" ".join(dict.fromkeys(paragraphs(root))) for root in roots)
        yield from (f"{kind.capitalize()}: {text}" for text in dict.fromkeys(texts) if text)


def _repack(archive: Archive, corrected: dict[str, Element]) -> io.BytesIO:
    """Return a file with the corrected parts, and only the others that mammoth needs."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name in archive.namelist():
            if name in corrected:
                packed.writestr(name, etree.tostring(corrected[name]))
            elif name.endswith((".rels", "[Content_Types].xml")):
                packed.writestr(name, archive.read(name))
    return file


class _Corrector:
    """Rewrites the text of one document, and counts what it takes out."""

    def __init__(self, archive: Archive, main: str) -> None:
        self._style_parts = {name: archive.xml(name) for name in archive.linked(main, "styles")}
        self._styles = {
            attribute(style, "styleId"): style
            for root in self._style_parts.values()
            for style in root.iterfind("{*}style")
        }
        lists = [archive.xml(name) for name in archive.linked(main, "numbering")]
        self._numbering = Numbering(lists[0] if lists else etree.Element("none"))
        self._used_styles: set[str] = set()
        self._effects: dict[str, list[Element]] = {}
        self.counts: Counter[str] = Counter()

    def correct(self, root: Element) -> Element:
        """Correct the document's body, or its notes, in place."""
        self._accept_changes(root)
        for field in root.iter("{*}fldSimple", "{*}dir", "{*}bdo"):
            field.tag = _name(root, "smartTag")  # mammoth reads what is inside this one
        for math in list(root.iter("{*}oMath")):
            _replace(math, _run(root, f"${equation(math)}$"))
        etree.strip_tags(root, "{*}oMathPara")
        for run in list(root.iter(_name(root, "r"))):
            self._inherit_effects(run)
            self._apply_effects(run)
        for paragraph in root.iter(_name(root, "p")):
            self._add_label(paragraph)
        for row in root.iter(_name(root, "tr")):
            for _ in range(min(int(value_at(row, "trPr/gridBefore", "0")), _MAX_SKIPPED_CELLS)):
                row.insert(0, etree.Element(_name(root, "tc")))
        # Without `vMerge`, the cells below a merged one are read as the empty cells that they are.
        etree.strip_elements(root, "{*}vMerge", "{*}numPr", "{*}rFonts", "{*}lang", "{*}sectPr")
        return root

    def used_styles(self) -> dict[str, Element]:
        """Return the styles with only the names that are in use, which makes mammoth quicker."""
        for root in self._style_parts.values():
            root[:] = [self._styles[name] for name in self._used_styles & self._styles.keys()]
            for style in root:
                style[:] = style.findall("{*}name")
        return self._style_parts

    def _accept_changes(self, root: Element) -> None:
        """Count the tracked changes. mammoth accepts them, so deleted text is not missed text."""
        for change in list(root.iter("{*}ins", "{*}del", "{*}moveFrom", "{*}moveTo")):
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

    def _inherit_effects(self, run: Element) -> None:
        """Give a run the effects of its own style and its paragraph's, which mammoth ignores."""
        own_style = value_at(run, "rPr/rStyle")
        self._used_styles.add(own_style)
        if run.find("{*}t") is None:  # the mark of a footnote is raised already
            return
        paragraph = next(run.iterancestors("{*}p"), run)
        for style_id in (own_style, value_at(paragraph, "pPr/pStyle")):
            for effect in self._effects_of(style_id):
                if (properties := run.find("{*}rPr")) is None:
                    run.insert(0, properties := etree.Element(_name(run, "rPr")))
                if properties.find(str(effect.tag)) is None:
                    properties.append(copy.copy(effect))

    def _apply_effects(self, run: Element) -> None:
        """Empty a hidden run, and turn a double line through a run into a single one."""
        properties = run.find("{*}rPr")
        if properties is None:
            return
        for setting in properties.iterchildren("{*}dstrike", "{*}vanish"):
            if attribute(setting, "val") in _OFF:
                continue
            if tag_of(setting) == "dstrike":
                properties.insert(0, etree.Element(_name(run, "strike")))
            elif run.find("{*}t") is not None:
                self.counts["hidden"] += 1
                run[:] = []

    def _add_label(self, paragraph: Element) -> None:
        """Start an item of a list, or a numbered heading, with its number or its bullet."""
        style_id = value_at(paragraph, "pPr/pStyle")
        self._used_styles.add(style_id)

        def setting(name: str) -> str:
            inherited = self._inherited(style_id, f"{{*}}pPr/{{*}}numPr/{{*}}{name}")
            return value_at(paragraph, f"pPr/numPr/{name}") or attribute(inherited, "val", "0")

        if (list_id := setting("numId")) == "0":
            return
        depth = min(int(setting("ilvl")), _MAX_LIST_DEPTH)
        if label := self._numbering.next_label(list_id, depth):
            is_heading = self._inherited(style_id, "{*}pPr/{*}outlineLvl") is not None
            indent = "" if is_heading else _INDENT * depth
            paragraph.insert(1, _run(paragraph, f"{indent}{label} "))


def _name(beside: Element, tag: str) -> str:
    """Return a tag in the namespace of another element."""
    return etree.QName(etree.QName(beside).namespace, tag).text


def _run(beside: Element, text: str) -> Element:
    run = etree.Element(_name(beside, "r"))
    etree.SubElement(run, _name(beside, "t")).text = text
    return run


def _replace(old: Element, new: Element) -> None:
    if (parent := old.getparent()) is not None:
        parent.replace(old, new)
