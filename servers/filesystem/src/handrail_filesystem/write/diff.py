"""Writes the unified diff of an edit. Only the lines near the edits are compared."""

import difflib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handrail_core.text.editing import Edited, Gap

CONTEXT_LINES = 2
_MAX_COMPARED_LINES = 2_000


class _Opcode(NamedTuple):
    """A range of old lines and the range of new lines that stands for it, as in `difflib`."""

    tag: str
    old_start: int
    old_end: int
    new_start: int
    new_end: int


def unified_diff(edited: Edited) -> Iterator[str]:
    """Yield the lines of the diff's hunks, without line ends."""
    old_lines_before = 0
    counted_to = 0
    lines_added = 0
    for window in _windows(edited):
        old_lines_before += edited.old.count("\n", counted_to, window.old_start)
        counted_to = window.old_start
        new_lines_before = old_lines_before + lines_added
        old = _split_lines(edited.old[window.old_start : window.old_end])
        new = _split_lines(edited.new[window.new_start : window.new_end])
        lines_added += len(new) - len(old)
        for hunk in _hunks(old, new):
            first, last = hunk[0], hunk[-1]
            old_range = _range(old_lines_before + first.old_start, last.old_end - first.old_start)
            new_range = _range(new_lines_before + first.new_start, last.new_end - first.new_start)
            yield f"@@ -{old_range} +{new_range} @@"
            for opcode in hunk:
                if opcode.tag == "equal":
                    yield from _marked(" ", old[opcode.old_start : opcode.old_end])
                else:
                    yield from _marked("-", old[opcode.old_start : opcode.old_end])
                    yield from _marked("+", new[opcode.new_start : opcode.new_end])


def _windows(edited: Edited) -> Iterator[Gap]:
    """Yield the edited ranges, widened to whole lines with context, and joined where they meet."""
    window = None
    line_end = 0
    end = 0
    for gap in edited.gaps:
        previous_end = window.old_end if window else 0
        start = _start_of_context(edited.old, gap.old_start, previous_end)
        if window and start > previous_end:
            yield window
            window = None
        # Reuse the end for further gaps in the same line. In a huge line, finding it is slow.
        if gap.old_end >= line_end:
            line_end = _end_of_line(edited.old, gap.old_end)
            end = line_end
            # Take one line more than the context, since a changed line end also changes the next.
            for _ in range(CONTEXT_LINES + 1):
                end = _end_of_line(edited.old, end)
        new_end = gap.new_end + (end - gap.old_end)
        if window:
            window = Gap(window.old_start, end, window.new_start, new_end)
        else:
            window = Gap(start, end, gap.new_start - (gap.old_start - start), new_end)
    if window:
        yield window


def _start_of_context(text: str, position: int, earliest: int) -> int:
    """Return where the context lines before `position` start, but not before `earliest`."""
    for _ in range(CONTEXT_LINES + 1):
        position = text.rfind("\n", earliest, position)
        if position <= earliest:
            return earliest
    return position + 1


def _end_of_line(text: str, position: int) -> int:
    """Return the position after the next line end, or the end of the text."""
    index = text.find("\n", position)
    return len(text) if index == -1 else index + 1


def _hunks(old: list[str], new: list[str]) -> Iterable[list[_Opcode]]:
    """Compare two lists of lines, and return the opcodes of each hunk."""
    head, tail = _shared_context(old, new)
    if len(old) + len(new) <= _MAX_COMPARED_LINES:
        matcher = difflib.SequenceMatcher(None, _pinned(old, head, tail), _pinned(new, head, tail))
        groups = matcher.get_grouped_opcodes(CONTEXT_LINES)
        return [list(map(_Opcode._make, group)) for group in groups]

    # A real comparison would be too slow. These diffs are correct, but may not be the shortest.
    if len(old) == len(new):
        line_by_line = []
        for index, (old_line, new_line) in enumerate(zip(old, new, strict=True)):
            tag = "equal" if old_line == new_line else "replace"
            line_by_line.append(_Opcode(tag, index, index + 1, index, index + 1))
        return [line_by_line]
    old_end = len(old) - tail
    new_end = len(new) - tail
    replace_the_middle = [
        _Opcode("equal", 0, head, 0, head),
        _Opcode("replace", head, old_end, head, new_end),
        _Opcode("equal", old_end, len(old), new_end, len(new)),
    ]
    return [replace_the_middle]


def _shared_context(old: list[str], new: list[str]) -> tuple[int, int]:
    """Return how many context lines are equal at the start of both lists, and at their end."""
    shorter = min(len(old), len(new))
    head = 0
    while head < min(CONTEXT_LINES, shorter) and old[head] == new[head]:
        head += 1
    tail = 0
    while tail < min(CONTEXT_LINES, shorter - head) and old[-1 - tail] == new[-1 - tail]:
        tail += 1
    return head, tail


def _pinned(lines: list[str], head: int, tail: int) -> list[str | int]:
    """Replace the context lines at both ends with numbers, which equal no other line.

    Otherwise `difflib` could match them with lines in the middle, and patch tools would find no
    context at the hunk's edges.
    """
    return [*range(head), *lines[head : len(lines) - tail], *range(-tail, 0)]


def _split_lines(text: str) -> list[str]:
    """Split text at LF only, and keep the line ends."""
    *complete, last = text.split("\n")
    lines = [line + "\n" for line in complete]
    if last:
        lines.append(last)
    return lines


def _range(lines_before: int, length: int) -> str:
    """Write a range for a hunk's header. An empty range is named by the line before it."""
    if length == 0:
        return f"{lines_before},0"
    if length == 1:
        return f"{lines_before + 1}"
    return f"{lines_before + 1},{length}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    """Yield each line with `mark` in front, and diff's usual remark if it has no line end."""
    for line in lines:
        yield mark + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"
