"""Word files, by mammoth. What it would lose is first written into the XML as ordinary text."""

import io
import zipfile
from collections.abc import Iterator

import mammoth
from lxml import etree

from handrail_core.documents.parsers.archive import (
    Archive,
    Element,
    attribute,
    links_part,
    picture,
    with_missed_text,
)
from handrail_core.documents.parsers.drawings import charts_and_diagrams
from handrail_core.documents.parsers.markup import INDENT, to_markdown
from handrail_core.documents.parsers.result import Content, Parsed, changes_accepted, not_shown
from handrail_core.documents.parsers.word.corrections import Corrector, name_beside, new_run

__all__ = ["parse", "picture"]

_STYLE_MAP = "p[style-name='Title'] => h1:fresh\np[style-name='Quote'] => blockquote > p:fresh"
_USUAL_MAIN_PART = "word/document.xml"


def parse(data: bytes) -> Parsed:
    """Convert a Word file. It stores no pages, so it is one part."""
    archive = Archive(data)
    main = archive.main_part(_USUAL_MAIN_PART)
    corrector = Corrector(archive, main)
    names = [main, *archive.linked(main, "footnotes", "endnotes")]
    stories = {name: corrector.correct(archive.xml(name)) for name in names}
    links = {links_part(name): links_part(name) for name in ["", *names]}
    blocks = [_convert(archive, stories | corrector.used_styles(), links)]
    for name in archive.linked(main, "comments"):
        comments = _comments(corrector, archive.xml(name))
        blocks.append(_convert_alone(archive, name, comments))
    blocks += dict.fromkeys(_margins(archive, main, corrector))
    for name in [*names, *archive.linked(main, "header", "footer")]:
        blocks += charts_and_diagrams(archive, name)
    pieces = (piece.text or "" for story in stories.values() for piece in story.iter("{*}t"))
    text = "\n\n".join(filter(None, blocks))
    text = with_missed_text(text, (piece.replace(INDENT, "") for piece in pieces))

    embedded = archive.linked(main, "oleObject", "package", "aFChunk", "control")
    notes = not_shown(
        {
            "picture": len(archive.pictures()),
            "embedded file": len(embedded),
            "hidden phrase": corrector.counts["hidden"],
        }
    )
    notes += changes_accepted(corrector.counts["tracked"])
    is_scan = bool(archive.pictures()) and next(stories[main].iter("{*}t"), None) is None
    return Parsed("", [""], lambda _: Content(text, is_whole=not is_scan), notes)


def _margins(archive: Archive, main: str, corrector: Corrector) -> Iterator[str]:
    """Yield each header and footer that has text."""
    for kind in ("header", "footer"):
        for name in archive.linked(main, kind):
            root = corrector.correct(archive.xml(name))
            if next(root.iter("{*}t"), None) is None:
                continue
            if text := _convert_alone(archive, name, root).replace("\n\n", "\n"):
                separator = "\n" if "\n" in text else " "
                yield f"{kind.capitalize()}:{separator}{text}"


def _comments(corrector: Corrector, root: Element) -> Element:
    """Return the paragraphs of all comments, each comment after the mark that the text has."""
    for comment in corrector.correct(root):
        author = attribute(comment, "author")
        label = f"[^c{attribute(comment, 'id')}]: Comment{f' by {author}' if author else ''}: "
        if (first := comment.find(".//{*}p")) is not None:
            first.insert(0, new_run(root, label))
    etree.strip_tags(root, "{*}comment")
    return root


def _convert_alone(archive: Archive, name: str, root: Element) -> str:
    """Convert a part that mammoth does not read, as if it were a whole document."""
    document = etree.Element(name_beside(root, "document"))
    etree.SubElement(document, name_beside(root, "body")).extend(root)
    links = {links_part(_USUAL_MAIN_PART): links_part(name)}
    return _convert(archive, {_USUAL_MAIN_PART: document}, links)


def _convert(archive: Archive, corrected: dict[str, Element], copied: dict[str, str]) -> str:
    """Convert a file made of the corrected parts, and of others that are copied under a name."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, root in corrected.items():
            packed.writestr(name, etree.tostring(root))
        for name, source in copied.items():
            if archive.has(source):
                packed.writestr(name, archive.read(source))
    html = mammoth.convert_to_html(
        file,
        style_map=_STYLE_MAP,
        include_embedded_style_map=False,
        convert_image=mammoth.images.img_element(lambda _: {}),
    ).value
    return to_markdown(html).strip("\n")
