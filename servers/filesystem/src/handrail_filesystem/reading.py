"""Reading text by lines, in flat memory whatever the file's size, and reading media whole."""

import itertools
import mimetypes
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import PurePath
from typing import Protocol

from handrail_core import InvalidInputError, Jail, TooLargeError
from handrail_core.calls import stop_if_cancelled
from handrail_core.output import NOTE_ROOM, byte_size, count, fit
from handrail_core.text.decoding import SAMPLE_BYTES, to_utf8
from handrail_filesystem.documents import open_document
from handrail_filesystem.textfile import TextFile

LARGEST_WHOLE = 10 << 20
"""The most that is sent as media or as a resource."""
_WORTH_COUNTING = 16 << 20


class Text(Protocol):
    """A text file or a document. Where `size` is 0, blocks can only start at the beginning."""

    size: int

    def blocks(self, start: int = 0) -> Iterator[bytes]: ...


@dataclass
class Page:
    """Some lines of a file, and where the rest of what was asked for lies."""

    text: str
    lines: int
    """How many it holds to their end."""
    cut: bool = False
    next_line: int = 0
    column: int = 0
    """Where in that line the next page starts, if this one ends inside it."""
    lines_left: int | None = None
    """After a cut, if they were few enough to count."""
    size: int = 0


@contextmanager
def open_text(jail: Jail, path: str) -> Iterator[Text]:
    with jail.locate(path) as location, location.open() as file:
        if document := open_document(location.name, file):
            yield document
        elif (text := TextFile(file)).encoding:
            yield text
        else:
            raise InvalidInputError(
                f"{location.path!r} is not text.", "read_media_file gives its bytes."
            )


def read_if_small(jail: Jail, path: str, room: int) -> str | None:
    """The whole of a small text file, which takes less time than handing the job to a thread."""
    with jail.locate(path) as location:
        if not (location.status and 0 < location.status.st_size < min(room, SAMPLE_BYTES)):
            return None
        with location.open() as file:
            data = file.read(SAMPLE_BYTES)
            text = None if open_document(location.name, file) else to_utf8(data)
    whole = text and len(data) < SAMPLE_BYTES and text.decode(errors="replace")
    return whole if whole and byte_size(whole) <= room else None


def read_page(text: Text, room: int, offset: int = 1, limit: int = 0, column: int = 0) -> Page:
    """From line `offset`, which counts from the end if negative. A `limit` of 0 is none."""
    start, skip = (0, offset - 1) if offset > 0 else _back_from_end(text, -offset)
    blocks = _after(text.blocks(start), skip, column)
    taken, lines = bytearray(), 0
    for block in blocks:
        taken += block
        lines += block.count(b"\n")
        if len(taken) > room or 0 < limit <= lines:
            break
    wanted = taken[: -len(taken.split(b"\n", limit)[-1]) or None] if 0 < limit <= lines else taken
    whole = wanted.decode(errors="replace")
    if byte_size(whole) <= room:
        return Page(whole, _count_lines(wanted))

    # Bytes that are not valid stay countable this way.
    fitted = fit(wanted[:room].decode(errors="surrogateescape"), room - NOTE_ROOM)
    shown = fitted.encode(errors="surrogateescape")
    page = Page(shown.decode(errors="replace"), shown.count(b"\n"), cut=True, size=text.size)
    # Counting back may have stopped short at the file's start.
    page.next_line = (offset if start else skip + 1) + page.lines
    if not page.lines:
        page.column = column + len(shown)
    if 0 < text.size <= _WORTH_COUNTING:
        page.lines_left = _count_lines(b"".join([taken, *blocks])) - page.lines
    return page


def read_tail(text: Text, room: int, lines: int) -> Page:
    """The last lines. Where they do not all fit, it is the first of them that are cut."""
    # A document would be converted twice over to find where they start.
    start, skip = _back_from_end(text, lines) if text.size else (0, 0)
    kept, dropped = bytearray(), 0
    for block in _after(text.blocks(start), skip):
        stop_if_cancelled()
        kept += block
        dropped += kept.count(b"\n", 0, -room - 1)
        del kept[: -room - 1]
    there = _count_lines(kept)
    last = kept.split(b"\n", there - lines)[-1] if there > lines else kept
    whole = last.decode(errors="replace")
    if byte_size(whole) <= room:
        return Page(whole, min(there, lines))
    data = whole.encode()[NOTE_ROOM - room :].partition(b"\n")[2]
    shown = _count_lines(data)
    return Page(data.decode(), shown, cut=True, lines_left=min(dropped + there, lines) - shown)


def _back_from_end(text: Text, lines: int) -> tuple[int, int]:
    """A byte to start from, and the lines to skip from there, to be left with the last `lines`."""
    window = min(lines * 64, _WORTH_COUNTING)
    while True:
        start, found, last = max(0, text.size - window), 0, b"\n"
        for last in text.blocks(start):
            stop_if_cancelled()
            found += last.count(b"\n")
        found += not last.endswith(b"\n")
        if found > lines or not start:
            return start, max(0, found - lines)
        window *= 4


def _after(blocks: Iterator[bytes], lines: int, column: int = 0) -> Iterator[bytes]:
    """What follows some lines, and then some bytes of the next."""
    if not (lines or column):
        return blocks
    passed, open_line = 0, False
    for block in blocks:
        stop_if_cancelled()
        ends = block.count(b"\n")
        if passed + ends < lines:
            passed, open_line = passed + ends, not block.endswith(b"\n")
            continue
        rest, passed, open_line = block.split(b"\n", lines - passed)[-1], lines, False
        if b"\n" in rest[:column]:
            raise InvalidInputError("column is past the end of that line.", "Leave it out.")
        if len(rest) > column:
            return itertools.chain([rest[column:]], blocks)
        column -= len(rest)
    raise InvalidInputError(
        f"that is past the end: the file has {count(passed + open_line, 'line')}.",
        "Use a smaller offset, or tail.",
    )


def _count_lines(data: bytes | bytearray) -> int:
    return data.count(b"\n") + (data[-1:] not in b"\n")


@dataclass
class Media:
    """A file's bytes, and what they are."""

    uri: str
    mime_type: str
    data: bytes


def read_media(jail: Jail, path: str) -> Media:
    import chardet  # noqa: PLC0415  (a quicker start)

    with jail.locate(path) as location, location.open() as file:
        data = file.read(LARGEST_WHOLE + 1)
    if len(data) > LARGEST_WHOLE:
        raise too_large_to_send(location.path)
    # A model's API refuses a JPEG that is said to be a PNG, so the content counts for more.
    found = chardet.detect(data[:512], include_encodings=["utf-8"], no_match_encoding="utf-8")
    mime_type = found["mime_type"] or ""
    if not mime_type.startswith(("image/", "audio/")):
        mime_type = mimetypes.guess_type(location.name)[0] or "application/octet-stream"
    return Media(PurePath(location.path).as_uri(), mime_type, data)


def read_whole(jail: Jail, path: str) -> str | bytes:
    """A file's text, or else its bytes."""
    with jail.locate(path) as location, location.open() as file:
        if location.existing().st_size > LARGEST_WHOLE:
            raise too_large_to_send(location.path)
        if not (text := TextFile(file)).encoding or open_document(location.name, file):
            file.seek(0)
            return file.read(LARGEST_WHOLE)
        return b"".join(text.blocks()).decode(errors="replace")


def too_large_to_send(path: str) -> TooLargeError:
    return TooLargeError(
        f"{path!r} is over the {LARGEST_WHOLE >> 20} MB that can be sent whole.",
        "If it is text, read_text_file gives it by pages.",
    )
