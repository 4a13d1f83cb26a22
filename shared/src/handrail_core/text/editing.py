"""Replacing text in a file's bytes, so that no byte outside the replacements changes.

Edits are matched against the text as a read shows it, with LF line ends. What they leave alone is
tracked, and copied from the old bytes as it was.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import AnyStr, NamedTuple

from pydantic import BaseModel, Field

from handrail_core.calls import stop_if_cancelled
from handrail_core.errors import HandrailError, InvalidInputError, TooLargeError
from handrail_core.text.decoding import UTF8, Encoding, line_end
from handrail_core.text.matching import Replacement, find_replacements

MAX_FILE_BYTES = 128 << 20
"""The largest file that can be changed, since it is held in memory."""
MAX_EDITS = 10_000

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
    encoding: Encoding
    replacements: int

    @property
    def inserted(self) -> str:
        """All the text that is new, joined."""
        return "".join(self.new[gap.new_start : gap.new_end] for gap in self.gaps)


class Editor:
    """A file's text while it is being changed. `text` has LF line ends, as a read shows it."""

    def __init__(self, data: bytes, encoding: Encoding) -> None:
        self._data = data
        self._encoding = encoding
        raw = self._decode(data)
        self._ending = line_end(raw)
        self._old = _to_lf(raw, self._ending)
        self.text = self._old
        self._replacements = 0
        # For each run of replacements: how many calls of `replace` it covers, and what they kept.
        self._runs: list[tuple[int, list[_Kept]]] = []

    def _decode(self, data: bytes) -> str:
        """Return the text of a file's bytes, with its own line ends."""
        try:
            return self._encoding.decode(data.removeprefix(self._encoding.bom))
        except UnicodeDecodeError:
            raise InvalidInputError(f"the file is not valid {self._encoding} throughout.") from None

    def with_lf(self, text: str) -> str:
        """Give a caller's text the line ends that `text` has."""
        return _to_lf(text, self._ending)

    def replace(self, replacements: Iterable[Replacement]) -> None:
        """Make some replacements in `text`. They must be in order and not overlap."""
        found = [_without_context(self.text, replacement) for replacement in replacements]
        calls, kept = 1, list(_kept_between(found, len(self.text)))
        self.text = _apply(self.text, found)
        self._replacements += len(found)
        # Runs of equal length are joined, as in a merge sort. Joining each new one to all before
        # it would take quadratic time.
        while self._runs and self._runs[-1][0] == calls:
            calls, kept = 2 * calls, list(_kept_by_both(self._runs.pop()[1], kept))
        self._runs.append((calls, kept))

    def finish(self) -> Edited:
        """Return the result, with the file's new bytes."""
        kept = [_Kept(0, 0, len(self._old))]
        for _, later in self._runs:
            kept = list(_kept_by_both(kept, later))
        gaps = list(_gaps_between(kept, len(self._old), len(self.text)))
        raw = self._decode(self._data) if b"\r" in self._data else self._old
        data = _Splicer(self._data, self._encoding, raw, self._ending).splice(self.text, gaps)
        # In an encoding that shifts between alphabets, new bytes can change what later ones mean.
        if self._encoding.codec.startswith("iso2022"):
            data = encode(self.text.replace("\n", self._ending), self._encoding)
        return Edited(self._old, self.text, gaps, data, self._encoding, self._replacements)


def apply_edits(data: bytes, encoding: Encoding, edits: Sequence[Edit]) -> Edited:
    """Apply edits to a file's bytes, in order. Each sees the result of those before it.

    If one fails, this raises and none is applied.
    """
    if len(edits) > MAX_EDITS:
        raise TooLargeError(f"one call may have {MAX_EDITS:,} edits at most.")
    editor = Editor(data, encoding)
    for number, edit in enumerate(edits):
        stop_if_cancelled()
        old, new = editor.with_lf(edit.old_text), editor.with_lf(edit.new_text)
        try:
            editor.replace(find_replacements(editor.text, old, new, everywhere=edit.replace_all))
        except HandrailError as error:
            which = f"edits[{number}]: " if len(edits) > 1 else ""
            raise type(error)(f"{which}{error.problem} Nothing was changed.", error.hint) from None
    return editor.finish()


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


def _kept_between(replacements: list[Replacement], length: int) -> Iterator[_Kept]:
    """Yield the stretches of a text of this length that lie between the replacements."""
    position = 0
    shift = 0
    for start, end, new in (*replacements, Replacement(length, length, "")):
        if position < start:
            yield _Kept(position + shift, position, start - position)
        position = end
        shift += len(new) - (end - start)


def _kept_by_both(earlier: list[_Kept], later: list[_Kept]) -> Iterator[_Kept]:
    """Yield the stretches that two changes, made one after the other, both left alone."""
    earlier_index = later_index = 0
    while earlier_index < len(earlier) and later_index < len(later):
        first, second = earlier[earlier_index], later[later_index]
        # These are places in the text as it was between the two changes.
        first_end = first.new_start + first.length
        second_end = second.old_start + second.length
        start = max(first.new_start, second.old_start)
        end = min(first_end, second_end)
        if start < end:
            new_start = second.new_start + start - second.old_start
            yield _Kept(new_start, first.old_start + start - first.new_start, end - start)
        if first_end <= second_end:
            earlier_index += 1
        else:
            later_index += 1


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
        if self._ending == "\r":
            return self._ending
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
            "Leave that character out, or write the whole file again in another encoding.",
        ) from None
