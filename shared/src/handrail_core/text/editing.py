"""Replacing text in a file's bytes, so that no byte outside the replacements changes.

Edits are matched against the text as a read shows it, with LF line ends. What they leave alone is
tracked, and copied from the old bytes as it was.
"""

import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import AnyStr, NamedTuple

from pydantic import BaseModel, Field

from handrail_core.calls import stop_if_cancelled
from handrail_core.errors import HandrailError, InvalidInputError, TooLargeError
from handrail_core.text.decoding import UTF8, Encoding, line_end
from handrail_core.text.matching import Replacement, find_replacements

MAX_FILE_BYTES = 128 << 20
"""A file is held in memory to be changed."""


# One request to replace text, as a tool takes it. A docstring here would be sent in every schema.
class Edit(BaseModel, validate_by_name=True):  # noqa: D101
    old_text: str = Field(alias="oldText")
    new_text: str = Field(alias="newText")
    replace_all: bool = Field(default=False, alias="replaceAll")


class _Run(NamedTuple):
    """A stretch of the text that no edit has touched."""

    new_start: int
    old_start: int
    length: int


class Gap(NamedTuple):
    """`old[old_start:old_end]` has become `new[new_start:new_end]`."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int


@dataclass
class Edited:
    """The text before and after, where it differs, and the file's new bytes."""

    old: str
    new: str
    gaps: list[Gap]
    data: bytes


def apply_edits(data: bytes, encoding: Encoding, edits: Sequence[Edit]) -> Edited:
    """Each edit sees the result of those before it. If one fails, all do."""
    try:
        raw = encoding.decode(data[len(encoding.bom) :])
    except UnicodeDecodeError:
        raise InvalidInputError(f"the file is not valid {encoding} throughout.") from None
    ending = line_end(raw)
    old = new = _with_lf(raw, ending)
    runs = [_Run(0, 0, len(old))]
    for number, edit in enumerate(edits):
        stop_if_cancelled()
        try:
            found = find_replacements(
                new,
                _with_lf(edit.old_text, ending),
                _with_lf(edit.new_text, ending),
                everywhere=edit.replace_all,
            )
        except HandrailError as error:
            which = f"edits[{number}]: " if len(edits) > 1 else ""
            raise type(error)(f"{which}{error.problem} Nothing was changed.", error.hint) from None
        found = [_narrowed(new, each) for each in found]
        runs, new = list(_surviving(runs, found)), _replaced(new, found)
    gaps = list(_gaps(runs, len(old), len(new)))
    return Edited(old, new, gaps, _spliced(data, encoding, raw, ending, new, gaps))


def _with_lf(text: str, ending: str) -> str:
    if "\r" not in text:
        return text
    return text.replace("\r\n", "\n").replace("\r", "\n" if ending == "\r" else "\r")


def common_ends(old: AnyStr, new: AnyStr) -> tuple[int, int]:
    """How much two texts share at their start, and then at their end."""
    most, head, tail = min(len(old), len(new)), 0, 0
    steps = (1 << 16, 1 << 12, 1 << 8, 1 << 4, 1)
    for step in steps:
        while head + step <= most and new.startswith(old[head : head + step], head):
            head += step
    for step in steps:
        while head + tail + step <= most and new.endswith(
            old[-tail - step : len(old) - tail], 0, len(new) - tail
        ):
            tail += step
    return head, tail


def _narrowed(text: str, replacement: Replacement) -> Replacement:
    """Without the context that was only there to find the place."""
    start, end, new = replacement
    head, tail = common_ends(text[start:end], new)
    return Replacement(start + head, end - tail, new[head : len(new) - tail])


def _replaced(text: str, replacements: list[Replacement]) -> str:
    if len(text) + sum(len(new) - end + start for start, end, new in replacements) > MAX_FILE_BYTES:
        raise TooLargeError(f"the file would grow past {MAX_FILE_BYTES >> 20} MB.")
    pieces, at = [], 0
    for start, end, new in replacements:
        pieces += [text[at:start], new]
        at = end
    return "".join([*pieces, text[at:]])


def _surviving(runs: list[_Run], replacements: list[Replacement]) -> Iterator[_Run]:
    """What is left of the runs between the replacements, at its place in the newer text."""
    ends = [run.new_start + run.length for run in runs]
    at = shift = 0
    for start, end, new in (*replacements, Replacement(ends[-1] if ends else 0, 0, "")):
        for run in runs[bisect.bisect_right(ends, at) : bisect.bisect_left(ends, start) + 1]:
            first, last = max(at, run.new_start), min(start, run.new_start + run.length)
            if first < last:
                yield _Run(first + shift, run.old_start + first - run.new_start, last - first)
        at, shift = end, shift + len(new) - (end - start)


def _gaps(runs: list[_Run], old_length: int, new_length: int) -> Iterator[Gap]:
    old_at = new_at = 0
    for new_start, old_start, length in (*runs, _Run(new_length, old_length, 0)):
        if (old_start, new_start) != (old_at, new_at):
            yield Gap(old_at, old_start, new_at, new_start)
        old_at, new_at = old_start + length, new_start + length


def _spliced(
    data: bytes, encoding: Encoding, raw: str, ending: str, new: str, gaps: list[Gap]
) -> bytes:
    """Legacy encodings have two codes for some characters, so untouched text is not re-encoded."""
    pieces: list[bytes | memoryview] = [encoding.bom]
    view, old_at, raw_at, byte_at = memoryview(data), 0, 0, len(encoding.bom)
    line_stop, has_cr, byte_each = -1, "\r" in raw, len(raw) == len(data) - len(encoding.bom)

    def measure(at: int, length: int) -> tuple[int, int]:
        """Where `length` characters of the matched text end in `raw`, and their bytes."""
        end = _advance(raw, at, length) if has_cr else at + length
        return end, end - at if byte_each else len(encoding.encode(raw[at:end]))

    for gap in gaps:
        start, kept = measure(raw_at, gap.old_start - old_at)
        end, dropped = measure(start, gap.old_end - gap.old_start)
        if line_stop < start:  # new lines end as the edited one does
            line_stop = raw.find("\n", start) % (len(raw) + 1)
        here = (
            ending
            if line_stop == len(raw)
            else line_end(raw[max(0, line_stop - 1) : line_stop + 1])
        )
        inserted = new[gap.new_start : gap.new_end].replace("\n", here)
        pieces += [view[byte_at : byte_at + kept], encode(inserted, encoding)]
        old_at, raw_at, byte_at = gap.old_end, end, byte_at + kept + dropped
    return b"".join([*pieces, view[byte_at:]])


def _advance(raw: str, at: int, length: int) -> int:
    """Go forward by `length` characters, of which each CRLF is one."""
    while length:
        end = at + length + raw.startswith("\r\n", at + length - 1)
        length -= end - at - raw.count("\r\n", at, end)
        at = end
    return at


def encode(text: str, encoding: Encoding) -> bytes:
    try:
        return encoding.encode(text)
    except UnicodeEncodeError as error:
        lacking = error.object[error.start]
        if encoding.codec == UTF8.codec:
            raise InvalidInputError(f"{lacking!r} is half of a character.") from None
        raise InvalidInputError(
            f"the file is in {encoding}, which has no {lacking!r}.",
            "Do without that character; or, to change the encoding to UTF-8, delete the file and"
            " write it anew.",
        ) from None
