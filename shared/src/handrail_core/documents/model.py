"""A document after parsing: its pages, sheets or slides, and notes on what is left out."""

import bisect
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from handrail_core.errors import InvalidInputError
from handrail_core.output import continuation, count, fit, inert, note

_RANGE = re.compile(r"(?P<first>\d{1,9})(?:\s*(?P<dash>-)\s*(?P<last>\d{1,9})?)?")
_ROW_NUMBER = re.compile(r"(\d+)(?: \(hidden\))?\|")
_MAX_NAMES_BYTES = 1_000


class Part(NamedTuple):
    """A page, a sheet, a slide, a chapter or a notebook's cell."""

    name: str
    """A sheet's name. Other parts have only a number."""
    text: bytes | None = None
    """Whole lines of Markdown in UTF-8, or None if there was no time or room to read the part."""
    notes: Sequence[str] = ()
    is_whole: bool = True
    """False if some of its text could not be read, as in a scan."""


@dataclass(frozen=True)
class Document:
    """A parsed document. `pages` is always a text such as `3`, `2-4,9`, `5-` or a sheet's name."""

    unit: str
    """What its parts are called, such as `page`. It is empty if the format has no parts."""
    parts: Sequence[Part]
    notes: Sequence[str]

    @cached_property
    def size(self) -> int:
        """How many bytes of text it holds."""
        return sum(len(part.text or b"") for part in self.parts)

    @property
    def is_whole(self) -> bool:
        """Whether all of its text has been read."""
        return all(part.text is not None and part.is_whole for part in self.parts)

    def has_read(self, pages: str = "") -> bool:
        """Return whether the chosen parts have all been parsed."""
        return all(self.parts[index].text is not None for index in self.choose(pages))

    def choose(self, pages: str) -> list[int]:
        """Return the indexes of the parts that `pages` names. An empty text names them all."""
        names = [part.name.strip().casefold() for part in self.parts]
        if not pages.strip():
            return list(range(len(names)))
        if not self.unit:
            raise InvalidInputError("this format stores no pages.", "Choose lines instead.")
        is_one_name = pages.strip().casefold() in names
        chosen: dict[int, None] = {}
        for item in [pages] if is_one_name else pages.split(","):
            chosen |= dict.fromkeys(self._indexes(item.strip().casefold(), names))
        return list(chosen)

    def _indexes(self, item: str, names: list[str]) -> Sequence[int]:
        """Return the parts that one number, range or name stands for. A number comes first."""
        numbers = _RANGE.fullmatch(item)
        if numbers and 1 <= (first := int(numbers["first"])) <= len(names):
            last = int(numbers["last"] or len(names)) if numbers["dash"] else first
            if first <= last:
                return range(first - 1, min(last, len(names)))
        if item and item in names:
            return [names.index(item)]
        listed = ", ".join(inert(part.name) for part in self.parts if part.name)
        raise InvalidInputError(
            f"there is no {self.unit} {item!r}: the file has {count(len(names), self.unit)}.",
            f"Give numbers such as 2-4,9, or a name: {fit(listed, _MAX_NAMES_BYTES)}."
            if listed
            else "Give numbers such as 2-4,9.",
        )

    def text(self, pages: str = "") -> str:
        """Return the chosen parts, each under a heading such as `[Page 2 of 9]`."""
        return b"".join(self.blocks(pages)).decode()

    def blocks(
        self, pages: str = "", *, notes: bool = True, restart: Mapping[str, int] | None = None
    ) -> Iterator[bytes]:
        """Yield the same text in UTF-8.

        Without `notes`, each heading and note is an empty line. So a search finds only the
        document's own words, and the lines keep their numbers. `restart` has the arguments,
        besides `pages`, that a call must set to go on with the parts that were not parsed.
        """

        def own_line(text: str) -> bytes:
            return f"{text}\n".encode() if notes else b"\n"

        if self.notes:
            yield own_line(note(*self.notes))
        chosen = self.choose(pages)
        for position, index in enumerate(chosen):
            part = self.parts[index]
            if part.text is None:
                rest = _as_ranges(chosen[position:])
                left = "The rest is too much to parse at once"
                yield own_line(continuation(left, pages=rest, **(restart or {})))
                return
            if heading := self._heading(index):
                yield own_line(heading)
            if part.text:
                yield part.text

    def _heading(self, index: int) -> str:
        """Return the line above a part, with its notes."""
        part = self.parts[index]
        if not self.unit:
            return note(*part.notes)
        title = f"{self.unit.capitalize()} {index + 1} of {len(self.parts)}"
        if part.name:
            title += f": {inert(part.name)}"
        return note(f"{title}.", *part.notes) if part.notes else note(title)

    @cached_property
    def text_lines(self) -> list[int]:
        """The number of the line, in the whole text, at which each part's own text starts."""
        starts = []
        line = 2 if self.notes else 1
        for index, part in enumerate(self.parts):
            line += 1 if self._heading(index) else 0
            starts.append(line)
            line += (part.text or b"").count(b"\n")
        return starts

    def place(self, line: int, text: str = "") -> str:
        """Say where a line of the whole text is: `page 3`, `slide 2` or `sheet 1 (Sales)`.

        Given the line's `text`, a sheet's row is added.
        """
        if not self.unit or not self.parts:
            return ""
        index = max(0, bisect.bisect(self.text_lines, line + 1) - 1)  # its heading is in it too
        place = f"{self.unit} {index + 1}"
        if name := self.parts[index].name:
            place += f" ({inert(name)})"
        return with_row(place, text)


def with_row(place: str, line: str) -> str:
    """Add the row to a place in a sheet, given the text of a line there."""
    row = _ROW_NUMBER.match(line) if place.startswith("sheet") else None
    return f"{place} row {row[1]}" if row else place


def _as_ranges(indexes: Sequence[int]) -> str:
    """Write the indexes of some parts as `pages` takes them."""
    ranges: list[list[int]] = []
    for index in indexes:
        if ranges and ranges[-1][-1] == index:
            ranges[-1][1:] = [index + 1]
        else:
            ranges.append([index + 1])
    return ",".join("-".join(map(str, ends)) for ends in ranges)
