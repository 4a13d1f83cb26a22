"""PowerPoint files. A slide is a list of the shapes that Word and Excel have too."""

from collections.abc import Iterator

from handrail_core.documents.parsers.archive import (
    Archive,
    Element,
    attribute,
    picture,
    with_missed_text,
)
from handrail_core.documents.parsers.drawings import (
    charts_and_diagrams,
    placeholder,
    shape_text,
    shapes,
)
from handrail_core.documents.parsers.result import Content, Parsed, not_shown, pictures_not_shown

__all__ = ["parse", "picture"]

_FALSE = ("0", "false")
_NOTES_LABELS = {"hdr": "Header of the notes", "ftr": "Footer of the notes"}


def parse(data: bytes) -> Parsed:
    """Open a presentation, a template or a show."""
    archive = Archive(data)
    picture_numbers = {name: number for number, name in enumerate(archive.pictures(), 1)}
    main = archive.main_part("ppt/presentation.xml")
    listed = archive.xml(main).iterfind("{*}sldIdLst/{*}sldId")
    names = [archive.links(main)[_link_id(slide)].target for slide in listed]
    first_users: dict[str, str] = {}
    for name in names:
        for layout in archive.linked(name, "slideLayout"):
            for background in [layout, *archive.linked(layout, "slideMaster")]:
                first_users.setdefault(background, name)

    def read(index: int) -> Content:
        name = names[index]
        slide = archive.xml(name)
        blocks = [*shapes(slide, archive.links(name)), *charts_and_diagrams(archive, name)]
        for background, first_user in first_users.items():
            if first_user == name:
                blocks += _fixed_text(archive, background)
        blocks += _remarks(archive, name)
        pieces = (piece.text or "" for piece in slide.iter("{*}t"))
        text = with_missed_text("\n".join(blocks), pieces)
        embedded = archive.linked(name, "oleObject", "package", "media", "control")
        ink = list(slide.iter("{*}contentPart"))
        notes = not_shown({"embedded file": len(embedded), "pen mark": len(ink)})
        images = archive.linked(name, "image")
        notes += pictures_not_shown(
            picture_numbers[one] for one in images if one in picture_numbers
        )
        if slide.get("show") in _FALSE:
            notes.append("It is hidden.")
        return Content(text, notes)

    return Parsed("slide", [""] * len(names), read)


def _link_id(slide: Element) -> str:
    """Return the id of the link to a slide. The `id` with no namespace is another one."""
    return next(value for key, value in slide.items() if key.endswith("}id"))


def _fixed_text(archive: Archive, background: str) -> Iterator[str]:
    """Yield the text that a layout or a master puts on its slides, such as "Confidential"."""
    for shape in _without_numbers(archive.xml(background)).iter("{*}sp"):
        if not placeholder(shape) and (text := shape_text(shape, archive.links(background))):
            yield f"Slide master: {text}"


def _without_numbers(root: Element) -> Element:
    """Take the slide's own number out of a part."""
    for field in root.iterfind(".//{*}fld[@type='slidenum']"):
        field.clear()
    return root


def _remarks(archive: Archive, slide: str) -> Iterator[str]:
    """Yield a slide's comments and its speaker notes."""
    for name in archive.linked(slide, "comments"):
        for comment in archive.xml(name).iter("{*}cm"):
            replies = list(comment.iterfind("{*}replyLst/{*}reply"))
            for remark in [comment, *replies]:
                body = remark.find("{*}txBody")
                text = remark.findtext("{*}text", "") if body is None else shape_text(body, {})
                status = " (resolved)" if attribute(remark, "status") == "resolved" else ""
                yield f"{'Comment' if remark is comment else 'Reply'}{status}: {text}"
    for name in archive.linked(slide, "notesSlide"):
        for shape in _without_numbers(archive.xml(name)).iter("{*}sp"):
            text = shape_text(shape, archive.links(name))
            if text and placeholder(shape) != "dt":  # the day of printing
                yield f"{_NOTES_LABELS.get(placeholder(shape), 'Speaker notes')}: {text}"
