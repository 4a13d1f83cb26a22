"""Finds the matching lines of one file, in the same memory whatever the file's size."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from handrail_core.calls import TimeBudget
from handrail_core.documents import Document
from handrail_filesystem.search.matcher import Matcher

MAX_LINE_BYTES = 400
"""Of a longer line, only this many bytes around the match are kept."""
_OVERLAP_BYTES = 4096


class Line(NamedTuple):
    """A line of a file. A long one is clipped."""

    number: int
    text: str


@dataclass
class SearchableFile:
    """One file's text. It can be read only until the search moves on to the next file."""

    path: str
    blocks: Callable[[], Iterable[bytes]]
    """Returns the text from its start, as blocks of UTF-8."""
    budget: TimeBudget
    document: Document | None = None

    def place_of(self, line: Line) -> str:
        """Return the page, slide, or sheet and row of a line in a document."""
        if self.document is None:
            return ""
        if line.text.startswith("…") and self.document.unit == "sheet":  # its row was clipped off
            (line,) = self.lines([line.number])
        return self.document.place(*line)

    def matches(self, matcher: Matcher) -> Iterator[Line]:
        """Yield each matching line once, in order, until the call's time runs out."""
        line_number = 1
        last_yielded = 0
        overlap = b""
        for new_bytes in self.blocks():
            block = overlap + new_bytes
            search = matcher.regex_for(block).search
            counted_to = 0
            # The overlap starts inside a line. Skip its first byte, so that `^` cannot match there.
            position = 1 if overlap else 0
            while position < len(block) and (match := search(block, position)):
                start = match.start()
                if start == len(block) and block.endswith(b"\n"):
                    break  # an empty match after the last line
                line_number += block.count(b"\n", counted_to, start)
                counted_to = start
                line_start, line_end = _line_around(block, start)
                position = line_end + 1
                if line_number > last_yielded:
                    last_yielded = line_number
                    yield Line(line_number, _clip(block[line_start:line_end], start - line_start))
            if not self.budget.keep_going():
                return
            line_number += block.count(b"\n", counted_to)
            # A huge line comes in pieces. Search the end of this piece again with the next one.
            _, _, overlap = block[-_OVERLAP_BYTES:].rpartition(b"\n")

    def lines(self, numbers: Collection[int]) -> Iterator[Line]:
        """Yield the lines that have these numbers, in order."""
        wanted = sorted(numbers, reverse=True)  # the next one is at the end, to be popped
        first_in_block = 1
        for block in self.blocks():
            first_in_next = first_in_block + block.count(b"\n")
            last_in_block = first_in_next - 1 if block.endswith(b"\n") else first_in_next
            if wanted and wanted[-1] <= last_in_block:
                lines = block.split(b"\n")
                while wanted and wanted[-1] <= last_in_block:
                    number = wanted.pop()
                    yield Line(number, _clip(lines[number - first_in_block]))
            if not wanted:
                return
            first_in_block = first_in_next


def _line_around(block: bytes, position: int) -> tuple[int, int]:
    """Return the start and the end of the line that holds `position`, without its line end."""
    start = block.rfind(b"\n", 0, position) + 1
    end = block.find(b"\n", position)
    return start, len(block) if end == -1 else end


def _clip(line: bytes, column: int = 0) -> str:
    """Return a line as text. Of a long one, return the part around `column`, with `…` at cuts."""
    if len(line) <= MAX_LINE_BYTES:
        return line.decode(errors="replace")
    start = max(0, min(column - MAX_LINE_BYTES // 4, len(line) - MAX_LINE_BYTES))
    end = start + MAX_LINE_BYTES
    before = "…" if start > 0 else ""
    after = "…" if end < len(line) else ""
    return before + line[start:end].decode(errors="ignore") + after
