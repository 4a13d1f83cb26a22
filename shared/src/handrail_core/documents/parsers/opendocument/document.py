"""Opens an OpenDocument text, spreadsheet or presentation."""

from collections.abc import Iterator

from lxml import etree

from handrail_core.documents.parsers.archive import Archive, Element, attribute, picture, tag_of
from handrail_core.documents.parsers.opendocument.sheets import read_sheet
from handrail_core.documents.parsers.opendocument.text import Converter
from handrail_core.documents.parsers.result import (
    Content,
    Parsed,
    changes_accepted,
    needs_password,
    not_shown,
)

__all__ = ["parse", "picture"]

_MANIFEST = "META-INF/manifest.xml"
_COMMENT_DETAILS = "{http://purl.org/dc/elements/1.1/}*"
_MARGINS = [
    f"{{*}}{kind}{pages}" for kind in ("header", "footer") for pages in ("", "-left", "-first")
]


def parse(data: bytes) -> Parsed:
    """Open a text, a spreadsheet or a presentation."""
    archive = Archive(data)
    if archive.has(_MANIFEST) and b"encryption-data" in archive.read(_MANIFEST):
        raise needs_password()
    root = archive.xml("content.xml")
    styles = archive.xml("styles.xml") if archive.has("styles.xml") else etree.Element("none")
    converter = Converter(archive, [styles, root])
    # In a sheet's header this holds only a stand-in, such as ???.
    etree.strip_elements(styles, "{*}sheet-name", with_tail=False)
    masters = _Masters(archive, styles)
    embedded = list(root.iter("{*}object-ole", "{*}plugin"))
    notes = not_shown({"picture": len(archive.pictures()), "embedded file": len(embedded)})
    notes += changes_accepted(len(root.findall(".//{*}changed-region")))
    etree.strip_elements(root, "{*}tracked-changes", _COMMENT_DETAILS, with_tail=False)
    sheets = root.findall("{*}body/{*}spreadsheet/{*}table")
    slides = root.findall("{*}body/{*}presentation/{*}page")
    masters_of_slides = [attribute(one, "master-page-name") for one in slides]

    def sheet(index: int) -> Content:
        content = read_sheet(sheets[index], converter)
        master = converter.styles.of(sheets[index]).get("master-page-name", "")
        content.text = "\n".join([content.text, *masters.margins(master)])
        return content

    def slide(index: int) -> Content:
        texts = [converter.markdown(slides[index])]
        master = masters_of_slides[index]
        if masters_of_slides.index(master) == index:  # the first slide that has it
            texts += masters.fixed_text(master)
        is_hidden = converter.styles.of(slides[index]).get("visibility") == "hidden"
        return Content("\n".join(texts), ["It is hidden."] if is_hidden else [])

    if sheets:
        return Parsed("sheet", [attribute(one, "name") for one in sheets], sheet, notes)
    if slides:
        return Parsed("slide", [""] * len(slides), slide, notes)
    texts = [*map(converter.markdown, root.iterfind("{*}body")), *masters.margins(*masters.pages)]
    return Parsed("", [""], lambda _: Content("\n\n".join(dict.fromkeys(texts))), notes)


class _Masters:
    """The master pages, which hold what many pages have in common. They have their own styles."""

    def __init__(self, archive: Archive, styles: Element) -> None:
        self._converter = Converter(archive, [styles])
        self.pages = {attribute(page, "name"): page for page in styles.iter("{*}master-page")}

    def margins(self, *names: str) -> Iterator[str]:
        """Yield the headers and footers of these master pages."""
        for page in (self.pages[name] for name in names if name in self.pages):
            for margin in page.iterchildren(*_MARGINS):
                if attribute(margin, "display") != "false" and (
                    text := self._converter.markdown(margin)
                ):
                    yield f"{tag_of(margin).partition('-')[0].capitalize()}: {text}"

    def fixed_text(self, name: str) -> Iterator[str]:
        """Yield the text that a master puts on its slides."""
        for shape in self.pages.get(name, ()):
            is_placeholder = attribute(shape, "class") or tag_of(shape) == "notes"
            if not is_placeholder and any(text.strip() for text in shape.itertext()):
                yield f"Slide master: {self._converter.markdown(shape)}"
