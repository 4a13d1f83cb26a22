"""Reads a range of lines from a file, in the same memory whatever the file's size."""

import itertools
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO, Protocol

from handrail_core import InvalidInputError, Jail
from handrail_core.calls import stop_if_cancelled
from handrail_core.documents import Document, DocumentReader
from handrail_core.output import NOTE_ROOM, byte_size, count, fit
from handrail_core.sandbox.jail import Location
from handrail_core.text.decoding import Encoding
from handrail_filesystem.read.documents import DocumentText, read_document
from handrail_filesystem.read.seen import END, Position, SeenFiles, version_of
from handrail_filesystem.read.textfile import TextFile
from handrail_filesystem.sizes import Size

_MAX_COUNTED_BYTES = 16 << 20
"""The remaining lines of a larger file are not counted, because that would be slow."""
_GUESS_NOTE = Size(bytes=100, lines=1)
_TYPICAL_LINE_BYTES = 64
_MAX_FIRST_WINDOW_BYTES = 16 << 20
_MAX_WINDOW_GROWTH = 16


class Text(Protocol):
    """A text file or a document."""

    size: int
    """The size in bytes of the file, or of a document's text."""

    def blocks(self, start: int = 0) -> Iterator[bytes]:
        """Yield the text as UTF-8 with LF line ends, from about the byte `start` on."""


@dataclass
class Page:
    """Some lines of a file. If they were cut to fit a reply, it also says where the rest is."""

    text: str
    lines: int
    """How many complete lines it holds."""
    is_cut: bool = False
    next_line: int = 0
    """The number of the line at which the next page starts."""
    next_column: int = 0
    """The byte of that line at which the next page starts, if this page ends inside it."""
    lines_left: int | None = None
    """How many lines were cut off, if they were counted."""
    file_size: int = 0
    start: Position | None = None
    """Where in the file it starts, if that is known."""
    end: Position = END
    guess: Encoding | None = None
    """The encoding in which it was read, if that is only a guess."""
    file: tuple[str, Hashable] | None = None
    """The file's real path and its version, unless the page is converted from a document."""


@contextmanager
def open_text(jail: Jail, path: str, documents: DocumentReader | None = None) -> Iterator[Text]:
    """Open a text file, or a document's own words, inside the jail. Refuse any other file."""
    with jail.locate(path) as location, location.open() as file:
        document = read_document(documents, location.path, file) if documents else None
        yield DocumentText(document, notes=False) if document else _as_text(location, file)


def _as_text(location: Location, file: BinaryIO, encoding: str | None = None) -> Text:
    """Return an open file as a text file, or raise if it is not one."""
    text = TextFile(file, encoding)
    if not text.encoding:
        raise InvalidInputError(
            f"{location.path!r} is not text.",
            "read_media_file shows an image or a sound. If it is text after all, set encoding.",
        )
    return text


@dataclass
class Reader:
    """Reads pages of the files in one jail, and remembers what the caller has then seen."""

    jail: Jail
    seen: SeenFiles = field(default_factory=SeenFiles)
    documents: DocumentReader | None = None
    """Without it, a notebook is read as the JSON that it is."""

    def read(
        self,
        path: str,
        room: Size,
        choose: Callable[[Text, Size], Page],
        encoding: str | None = None,
        pages: str = "",
        *,
        from_end: bool = False,
    ) -> Page:
        """Return the page of a file that `choose` reads. Call `record` once it is to be shown."""
        with self.jail.locate(path) as location, location.open() as file:
            version = version_of(file)  # taken first, so that a change in mid-read is not missed
            if self.documents:
                parse = partial(read_document, self.documents, location.path, file, pages)
                if page := _document_page(parse, pages, room, choose, from_end=from_end):
                    return page
            if pages:
                raise InvalidInputError(f"{location.path!r} has no pages.", "Use offset and limit.")
            text = _as_text(location, file, encoding)
            page = choose(text, room.minus(_GUESS_NOTE) if guess_of(text) else room)
        page.guess = guess_of(text)
        page.file = location.path, version
        return page

    def record(self, page: Page) -> None:
        """Remember that the caller has seen a page."""
        if page.file:
            self.seen.record_read(*page.file, page.start, page.end)


def _document_page(
    parse: Callable[..., Document | None],
    pages: str,
    room: Size,
    choose: Callable[[Text, Size], Page],
    *,
    from_end: bool,
) -> Page | None:
    """Read from a file if it is a document. The start of a long one does not wait for the rest."""
    document = parse(hurry=not from_end)
    if document and not from_end and not document.has_read(pages):
        with suppress(InvalidInputError):  # the offset is past what has been parsed so far
            page = choose(DocumentText(document, pages), room)
            if page.end != END:
                page.lines_left, page.file_size = None, 0  # neither is known yet
                return page
        document = parse()
    return choose(DocumentText(document, pages), room) if document else None


def guess_of(text: Text) -> Encoding | None:
    """Return a text's encoding if it is a guess."""
    encoding = text.encoding if isinstance(text, TextFile) else None
    return encoding if encoding and encoding.is_guess else None


def read_page(text: Text, room: Size, offset: int = 1, limit: int = 0, column: int = 0) -> Page:
    """Return up to `limit` lines from line `offset`, or as many of them as fit in `room`.

    Lines count from 1, and a negative `offset` counts from the end. A `limit` of 0 means no limit.
    `column` is the number of bytes to skip in the first line.
    """
    if offset > 0:
        start_byte, lines_to_skip = 0, offset - 1
    else:
        start_byte, lines_to_skip = _find_last_lines(text, -offset)
    blocks = _skip(text.blocks(start_byte), lines_to_skip, column)
    data = _read_enough(blocks, room.bytes, limit)
    wanted = _first_lines(data, limit) if limit else data
    whole = wanted.decode(errors="replace")
    # A negative offset may reach before the first line, so count from the start if that is known.
    first_line = offset if start_byte else lines_to_skip + 1
    start = None if start_byte else (first_line, column)
    if Size(byte_size(whole), _count_lines(wanted)).fits_in(room):
        is_last = len(wanted) == len(data) and not any(blocks)
        end = END if is_last else (first_line + limit, 0)
        return Page(whole, _count_lines(wanted), start=start, end=end)

    # With `surrogateescape`, invalid bytes survive the cut, so the next column is exact.
    fitted = fit(wanted[: room.bytes].decode(errors="surrogateescape"), room.bytes - NOTE_ROOM)
    shown = _first_lines(fitted.encode(errors="surrogateescape"), room.lines)
    lines = shown.count(b"\n")
    page = Page(shown.decode(errors="replace"), lines, is_cut=True, file_size=text.size)
    page.next_line = first_line + lines
    if not lines:
        page.next_column = column + len(shown)
    page.start, page.end = start, (page.next_line, page.next_column)
    if 0 < text.size <= _MAX_COUNTED_BYTES:
        page.lines_left = _count_lines(b"".join([data, *blocks])) - lines
    return page


def read_tail(text: Text, room: Size, lines: int) -> Page:
    """Return the last `lines` lines. If they do not all fit, the earliest are left out."""
    start_byte, lines_to_skip = _find_last_lines(text, lines)
    max_kept = room.bytes + 1  # one byte more than fits shows that a cut is needed
    kept = bytearray()
    dropped_lines = 0
    for block in _skip(text.blocks(start_byte), lines_to_skip):
        stop_if_cancelled()
        kept += block
        dropped_lines += kept.count(b"\n", 0, -max_kept)
        del kept[:-max_kept]
    wanted = _last_lines(bytes(kept), lines)
    whole = wanted.decode(errors="replace")
    wanted_lines = _count_lines(wanted)
    if Size(byte_size(whole), wanted_lines).fits_in(room):
        is_placed = text.size and not start_byte
        start = (lines_to_skip + 1, 0) if is_placed or not kept else None
        return Page(whole, wanted_lines, start=start)

    # Keep the bytes that fit beside a note, without the first line, which may be incomplete.
    _, _, shown = whole.encode()[NOTE_ROOM - room.bytes :].partition(b"\n")
    shown = _last_lines(shown, room.lines)
    shown_lines = _count_lines(shown)
    available = min(dropped_lines + _count_lines(bytes(kept)), lines)
    return Page(shown.decode(), shown_lines, is_cut=True, lines_left=available - shown_lines)


def _read_enough(blocks: Iterator[bytes], max_bytes: int, limit: int) -> bytes:
    """Join blocks until they hold more than `max_bytes`, or `limit` lines if that is not 0."""
    data = bytearray()
    lines = 0
    for block in blocks:
        data += block
        lines += block.count(b"\n")
        if len(data) > max_bytes or 0 < limit <= lines:
            break
    return bytes(data)


def _find_last_lines(text: Text, lines: int) -> tuple[int, int]:
    """Return a byte to start at, and the lines to skip from there, to reach the last `lines`."""
    window = min(lines * _TYPICAL_LINE_BYTES, _MAX_FIRST_WINDOW_BYTES)
    while True:
        start = max(0, text.size - window)
        found = 0
        ends_mid_line = False
        for block in text.blocks(start):
            stop_if_cancelled()
            found += block.count(b"\n")
            ends_mid_line = not block.endswith(b"\n")
        if ends_mid_line:
            found += 1
        # The window may start inside a line, so it must hold one line more than is wanted.
        if found > lines or start == 0:
            return start, max(0, found - lines)
        # Aim a little past where lines of the length seen so far would begin.
        expected = window * (lines + lines // 8 + 1) // max(found, 1)
        window = min(max(expected, 2 * window), _MAX_WINDOW_GROWTH * window)


def _skip(blocks: Iterator[bytes], lines: int, column: int = 0) -> Iterator[bytes]:
    """Return the blocks that follow the first `lines` lines and then `column` more bytes."""
    if not lines and not column:
        return blocks
    skipped = 0
    ends_mid_line = False
    for block in blocks:
        stop_if_cancelled()
        line_ends = block.count(b"\n")
        if skipped + line_ends < lines:
            skipped += line_ends
            ends_mid_line = not block.endswith(b"\n")
            continue
        rest = _without_first_lines(block, lines - skipped)
        skipped = lines
        ends_mid_line = False
        if b"\n" in rest[:column]:
            raise InvalidInputError("column is past the end of that line.", "Leave it out.")
        if len(rest) > column:
            return itertools.chain([rest[column:]], blocks)
        column -= len(rest)
    total = skipped + 1 if ends_mid_line else skipped
    raise InvalidInputError(
        f"that is past the end: the file has {count(total, 'line')}.",
        "Use a smaller offset, or tail.",
    )


def _without_first_lines(data: bytes, lines: int) -> bytes:
    """Return what follows the first `lines` line ends. The data must have that many."""
    *_, rest = data.split(b"\n", lines)
    return rest


def _first_lines(data: bytes, lines: int) -> bytes:
    """Return at most the first `lines` lines."""
    if data.count(b"\n") < lines:
        return data
    return data[: len(data) - len(_without_first_lines(data, lines))]


def _last_lines(data: bytes, lines: int) -> bytes:
    """Return at most the last `lines` lines."""
    return _without_first_lines(data, max(0, _count_lines(data) - lines))


def _count_lines(data: bytes) -> int:
    """Count the lines, including a last one that has no line end."""
    line_ends = data.count(b"\n")
    return line_ends + 1 if data and not data.endswith(b"\n") else line_ends
