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
"""The largest file that can be changed, since it is held in memory."""

# Texts are compared in long slices first, which is much quicker than one character at a time.
_COMPARISON_STEPS = (65_536, 4_096, 256, 16, 1)


# One request to replace text, as a tool takes it. A docstring here would be sent in every schema.
class Edit(BaseModel, validate_by_name=True):  # noqa: D101
    old_text: str = Field(alias="oldText")
    new_text: str = Field(alias="newText")
    replace_all: bool = Field(default=False, alias="replaceAll")


class _Kept(NamedTuple):
    """A stretch of the text that no edit has touched, with its new and its old place."""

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
    """Apply edits to a file's bytes, in order. Each sees the result of those before it.

    If one fails, this raises and none is applied.
    """
    try:
        raw = encoding.decode(data[len(encoding.bom) :])
    except UnicodeDecodeError:
        raise InvalidInputError(f"the file is not valid {encoding} throughout.") from None
    ending = line_end(raw)
    old = _to_lf(raw, ending)
    new = old
    kept = [_Kept(0, 0, len(old))]
    for number, edit in enumerate(edits):
        stop_if_cancelled()
        try:
            found = find_replacements(
                new,
                _to_lf(edit.old_text, ending),
                _to_lf(edit.new_text, ending),
                everywhere=edit.replace_all,
            )
        except HandrailError as error:
            which = f"edits[{number}]: " if len(edits) > 1 else ""
            raise type(error)(f"{which}{error.problem} Nothing was changed.", error.hint) from None
        found = [_without_context(new, replacement) for replacement in found]
        kept = list(_still_kept(kept, found))
        new = _apply(new, found)
    gaps = list(_gaps_between(kept, len(old), len(new)))
    return Edited(old, new, gaps, _Splicer(data, encoding, raw, ending).splice(new, gaps))


def _to_lf(text: str, ending: str) -> str:
    """Turn CRLF into LF. A lone CR is a line end only in a file whose `ending` it is."""
    text = text.replace("\r\n", "\n")
    return text.replace("\r", "\n") if ending == "\r" else text


def common_ends(old: AnyStr, new: AnyStr) -> tuple[int, int]:
    """Return how much two texts share at their start, and how much of the rest at their end."""
    shorter = min(len(old), len(new))
    head = 0
    for step in _COMPARISON_STEPS:
        while head + step <= shorter and new.startswith(old[head : head + step], head):
            head += step
    tail = 0
    for step in _COMPARISON_STEPS:
        while head + tail + step <= shorter:
            old_end = len(old) - tail
            if not new.endswith(old[old_end - step : old_end], 0, len(new) - tail):
                break
            tail += step
    return head, tail


def _without_context(text: str, replacement: Replacement) -> Replacement:
    """Shrink a replacement to what really changes, without the text that only found its place."""
    start, end, new = replacement
    head, tail = common_ends(text[start:end], new)
    return Replacement(start + head, end - tail, new[head : len(new) - tail])


def _apply(text: str, replacements: list[Replacement]) -> str:
    """Return the text with the replacements made. They must be in order and not overlap."""
    growth = sum(len(new) - (end - start) for start, end, new in replacements)
    if len(text) + growth > MAX_FILE_BYTES:
        raise TooLargeError(f"the file would grow past {MAX_FILE_BYTES >> 20} MB.")
    pieces = []
    position = 0
    for start, end, new in replacements:
        pieces += [text[position:start], new]
        position = end
    return "".join([*pieces, text[position:]])


def _still_kept(kept: list[_Kept], replacements: list[Replacement]) -> Iterator[_Kept]:
    """Yield the parts of `kept` that lie between the replacements, at their new places."""
    ends = [stretch.new_start + stretch.length for stretch in kept]
    after_the_last = Replacement(max(ends, default=0), 0, "")
    previous_end = 0
    shift = 0
    for start, end, new in (*replacements, after_the_last):
        first_index = bisect.bisect_right(ends, previous_end)
        last_index = bisect.bisect_left(ends, start)
        for stretch in kept[first_index : last_index + 1]:
            part_start = max(previous_end, stretch.new_start)
            part_end = min(start, stretch.new_start + stretch.length)
            if part_start < part_end:
                old_start = stretch.old_start + part_start - stretch.new_start
                yield _Kept(part_start + shift, old_start, part_end - part_start)
        previous_end = end
        shift += len(new) - (end - start)


def _gaps_between(kept: list[_Kept], old_length: int, new_length: int) -> Iterator[Gap]:
    """Yield the changed places, which are whatever lies between the kept stretches."""
    old_position = 0
    new_position = 0
    for new_start, old_start, length in (*kept, _Kept(new_length, old_length, 0)):
        if (old_start, new_start) != (old_position, new_position):
            yield Gap(old_position, old_start, new_position, new_start)
        old_position = old_start + length
        new_position = new_start + length


class _Splicer:
    """Builds a file's new bytes, copying all that is untouched from its old bytes.

    Encoding the whole text again would not do: legacy encodings have two codes for some characters.
    `raw` is the decoded file with its own line ends, and `ending` is its usual line end.
    """

    def __init__(self, data: bytes, encoding: Encoding, raw: str, ending: str) -> None:
        self._data = memoryview(data)
        self._encoding = encoding
        self._raw = raw
        self._ending = ending
        self._has_cr = "\r" in raw
        self._has_one_byte_each = len(raw) == len(data) - len(encoding.bom)
        # The same place, in the decoded text and in the bytes.
        self._raw_position = 0
        self._byte_position = len(encoding.bom)
        self._next_line_feed = -1

    def splice(self, new: str, gaps: list[Gap]) -> bytes:
        """Return the old bytes with each gap filled from the text `new`."""
        pieces: list[bytes | memoryview] = [self._encoding.bom]
        old_position = 0
        for gap in gaps:
            pieces.append(self._take(gap.old_start - old_position))
            inserted = new[gap.new_start : gap.new_end].replace("\n", self._current_line_end())
            pieces.append(encode(inserted, self._encoding))
            self._take(gap.old_end - gap.old_start)
            old_position = gap.old_end
        return b"".join([*pieces, self._data[self._byte_position :]])

    def _take(self, length: int) -> memoryview:
        """Move past `length` characters, counting each CRLF as one, and return their bytes."""
        start = self._raw_position
        end = _advance(self._raw, start, length) if self._has_cr else start + length
        if self._has_one_byte_each:
            size = end - start
        else:
            size = len(self._encoding.encode(self._raw[start:end]))
        taken = self._data[self._byte_position : self._byte_position + size]
        self._raw_position = end
        self._byte_position += size
        return taken

    def _current_line_end(self) -> str:
        """Return how the line at the current place ends. New lines here will end the same way."""
        if self._next_line_feed < self._raw_position:
            found = self._raw.find("\n", self._raw_position)
            self._next_line_feed = len(self._raw) if found < 0 else found
        if self._next_line_feed == len(self._raw):
            return self._ending
        return "\r\n" if self._raw.endswith("\r", 0, self._next_line_feed) else "\n"


def _advance(raw: str, position: int, length: int) -> int:
    """Return the position `length` characters further on, counting each CRLF as one."""
    while length:
        end = position + length
        if raw.startswith("\r\n", end - 1):
            end += 1
        length -= end - position - raw.count("\r\n", position, end)
        position = end
    return position


def encode(text: str, encoding: Encoding) -> bytes:
    """Encode text for a file, or explain which character its encoding cannot hold."""
    try:
        return encoding.encode(text)
    except UnicodeEncodeError as error:
        lacking = error.object[error.start]
        if encoding.codec == UTF8.codec:
            raise InvalidInputError(f"{lacking!r} is half of a character.") from None
        raise InvalidInputError(
            f"the file is in {encoding}, which has no {lacking!r}.",
            "Leave that character out. Or, to change the encoding to UTF-8, delete the file and"
            " write it again.",
        ) from None
