"""Reads several files for one reply, and shares the reply's room between them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from handrail_core import HandrailError, inert
from handrail_core.output import NOTE_ROOM, byte_size
from handrail_filesystem.read.pages import Page, Reader, read_page
from handrail_filesystem.sizes import Size

_MIN_SHARE = Size(bytes=1_000, lines=20)
_HEADING_BYTES = 40  # besides the path
_HEADING_AND_NOTE_LINES = 2
_MIN_PAGE_BYTES = NOTE_ROOM + 50


class Section(NamedTuple):
    """The start of one file, or the reason why it could not be read."""

    path: str
    content: Page | HandrailError


def read_multiple(
    reader: Reader, paths: Sequence[str], room: Size, measure: Callable[[Section], Size]
) -> list[Section]:
    """Return a section for each path, until `room` is full. Raise only if every path fails.

    Each file first gets an equal share of the room. What is then left goes to the files that were
    cut, in order. `measure` tells how much room a section takes in the reply.
    """
    left = room.minus(Size(NOTE_ROOM, lines=1))
    share = Size(
        min(left.bytes, max(left.bytes // len(paths), _MIN_SHARE.bytes)),
        min(left.lines, max(left.lines // len(paths), _MIN_SHARE.lines)),
    )
    sections: list[Section] = []
    for path in paths:
        section = _read_section(reader, path, share)
        size = measure(section)
        if sections and not size.fits_in(left):
            break
        sections.append(section)
        left = left.minus(size)

    failures = [one.content for one in sections if isinstance(one.content, HandrailError)]
    if len(failures) == len(paths):
        first = failures[0]
        raise type(first)("\n".join(failure.problem for failure in failures), first.hint)

    for index, section in enumerate(sections):
        if isinstance(section.content, Page) and section.content.is_cut and left.bytes > 0:
            available = left.plus(measure(section))
            sections[index] = _read_section(reader, section.path, available)
            left = available.minus(measure(sections[index]))
    for section in sections:
        if isinstance(section.content, Page):
            reader.record(section.content)
    return sections


def _read_section(reader: Reader, path: str, room: Size) -> Section:
    """Read as much of a file as fits in `room` together with its heading."""
    page_room = Size(
        max(room.bytes - byte_size(inert(path)) - _HEADING_BYTES, _MIN_PAGE_BYTES),
        max(room.lines - _HEADING_AND_NOTE_LINES, 1),
    )
    try:
        return Section(path, reader.read(path, page_room, read_page))
    except HandrailError as error:
        return Section(path, error)
