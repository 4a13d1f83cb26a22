"""PowerPoint files, by python-pptx."""

import io
from collections import Counter
from collections.abc import Iterator
from typing import Any

from pptx.package import Package

from handrail_core.documents.parsers.archive import (
    Archive,
    Element,
    Link,
    attribute,
    picture,
    tag_of,
    with_missed_text,
)
from handrail_core.documents.parsers.equations import equation
from handrail_core.documents.parsers.numbering import spell
from handrail_core.documents.parsers.result import (
    Content,
    Parsed,
    not_shown,
    struck,
    subscript,
    superscript,
    table,
)

__all__ = ["parse", "picture"]

_NUMBER_STYLES = {
    "alphaLc": "lowerLetter",
    "alphaUc": "upperLetter",
    "romanLc": "lowerRoman",
    "romanUc": "upperRoman",
}
_MAX_DEPTH = 9


def parse(data: bytes) -> Parsed:
    """Open a presentation. `Package` also opens a template or a show."""
    archive = Archive(data)
    pictures = archive.pictures()
    main: Any = Package.open(io.BytesIO(data)).main_document_part
    # Take the names first: the library renames the slides when it lists them.
    names = {part: part.partname.lstrip("/") for part in main.package.iter_parts()}
    slides = list(main.presentation.slides)

    def read(index: int) -> Content:
        slide = slides[index]
        name = names[slide.part]
        links = archive.links(name)
        blocks = [*_shapes(slide.element, links), *archive.attached_text(name)]
        if slide.has_notes_slide and (frame := slide.notes_slide.notes_text_frame) and frame.text:
            blocks.append(f"Speaker notes: {frame.text}")
        pieces = (piece.text or "" for piece in slide.element.iter("{*}t"))
        text = with_missed_text("\n".join(filter(None, blocks)), pieces)
        embedded = archive.linked(name, "oleObject", "package", "media")
        notes = not_shown({"embedded file": len(embedded)})
        shown = [
            pictures.index(one) + 1 for one in archive.linked(name, "image") if one in pictures
        ]
        if shown:
            notes.append(f"Not shown: picture {', '.join(map(str, sorted(shown)))}.")
        if slide.element.get("show") in ("0", "false"):
            notes.append("It is hidden.")
        return Content(text, notes)

    return Parsed("slide", [""] * len(slides), read)


def _shapes(slide: Element, links: dict[str, Link]) -> Iterator[str]:
    """Yield the text of each shape, table and picture.

    This reads their XML, since the library's own text has no superscripts, numbers or equations.
    """
    for shape in slide.iter("{*}sp", "{*}tbl", "{*}pic"):
        if next(shape.iterancestors("{*}Fallback"), None) is not None:
            continue  # a copy for older programs
        if tag_of(shape) == "tbl":
            rows = [row.findall("{*}tc") for row in shape.iterfind("{*}tr")]
            yield table([[_text(cell, links) for cell in row] for row in rows]) + "\n"
        elif tag_of(shape) == "pic":
            if description := attribute(shape.find(".//{*}cNvPr"), "descr"):
                yield f"![{' '.join(description.split())}]"
        elif text := _text(shape, links):
            is_title = attribute(shape.find(".//{*}ph"), "type") in ("title", "ctrTitle")
            yield f"# {' '.join(text.split())}" if is_title else text


def _text(shape: Element, links: dict[str, Link]) -> str:
    """Return a shape's paragraphs, with their indents and numbers."""
    lines = []
    items: Counter[int] = Counter()
    for paragraph in shape.iter("{*}p"):
        text = "".join(_run(run, links) for run in paragraph).strip()
        if not text:
            continue
        depth = min(int(attribute(paragraph.find("{*}pPr"), "lvl", "0")), _MAX_DEPTH)
        numbered = paragraph.find("{*}pPr/{*}buAutoNum")
        for level in range(depth if numbered is None else depth + 1, _MAX_DEPTH + 1):
            items[level] = 0
        if numbered is not None:
            style = _NUMBER_STYLES.get(numbered.get("type", "")[: len("alphaLc")], "")
            text = f"{spell(int(numbered.get('startAt', 1)) + items[depth], style)}. {text}"
            items[depth] += 1
        lines.append("  " * depth + text)
    return "\n".join(lines)


def _run(run: Element, links: dict[str, Link]) -> str:
    if tag_of(run) == "br":
        return "\n"
    if tag_of(run) == "m":
        return f"${equation(run)}$"
    text = run.findtext("{*}t", "")
    properties = run.find("{*}rPr")
    if shift := float(attribute(properties, "baseline", "0").removesuffix("%")):
        text = superscript(text) if shift > 0 else subscript(text)
    if attribute(properties, "strike", "noStrike") != "noStrike":
        text = struck(text)
    link = links.get(attribute(run.find("{*}rPr/{*}hlinkClick"), "id"))
    if link and link.kind == "hyperlink" and link.target != text:
        return f"[{text}]({link.target})"
    return text
