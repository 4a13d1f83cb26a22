"""EPUB books: each file of the reading order is a chapter, converted by markdownify."""

import posixpath
from urllib.parse import unquote

from lxml import etree

from handrail_core.documents.parsers.archive import Archive, attribute, picture, resolve, tag_of
from handrail_core.documents.parsers.equations import equation
from handrail_core.documents.parsers.markup import to_markdown
from handrail_core.documents.parsers.result import Content, Parsed, not_shown

__all__ = ["parse", "picture"]


def parse(data: bytes) -> Parsed:
    """Open a book."""
    archive = Archive(data)
    container = archive.xml("META-INF/container.xml")
    main = attribute(container.find(".//{*}rootfile"), "full-path")
    package = archive.xml(main)
    files = {item.get("id"): item.get("href", "") for item in package.iter("{*}item")}
    names = [resolve(main, files[item.get("idref")]) for item in package.iter("{*}itemref")]
    sheets = [name for name in archive.namelist() if name.endswith(".css")]

    def read(index: int) -> Content:
        html = _as_html(archive, names[index])
        linked = (name for name in sheets if posixpath.basename(name) in unquote(html))
        css = "".join(archive.read(name).decode(errors="replace") for name in linked)
        return Content(to_markdown(html, css))

    notes = not_shown({"picture": len(archive.pictures())})
    return Parsed("chapter", [""] * len(names), read, notes)


def _as_html(archive: Archive, name: str) -> str:
    """Return a chapter as HTML, in which `<a/>` would not be closed, with equations as text."""
    try:
        root = archive.xml(name)
    except etree.XMLSyntaxError:  # many books are not the XHTML that they claim to be
        return archive.read(name).decode()
    for math in list(root.iter("{*}math")):
        text = f"${equation(math)}$"
        math.clear(keep_tail=True)
        math.text = text
    for element in root.iter("{*}*"):
        element.tag = tag_of(element)
    return etree.tostring(root, method="html", encoding="unicode")
