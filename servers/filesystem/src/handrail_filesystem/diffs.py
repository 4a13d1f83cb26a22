"""A unified diff of an edit. Only the edited lines are compared, so a file's size costs little."""

import difflib
from collections.abc import Iterable, Iterator, Sequence

from handrail_core.text.editing import Edited, Gap

CONTEXT = 2
_MOST_COMPARED = 2_000


def unified_diff(edited: Edited) -> Iterator[str]:
    """The lines of its hunks, without their ends."""
    old_line = old_at = added = 0
    for window in _windows(edited):
        old_line += edited.old.count("\n", old_at, old_at := window.old_start)
        old = _lines(edited.old[window.old_start : window.old_end])
        new = _lines(edited.new[window.new_start : window.new_end])
        new_line, added = old_line + added, added + len(new) - len(old)
        for hunk in _hunks(old, new):
            (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk[0], hunk[-1]
            before = _span(old_line + old_start, old_end - old_start)
            yield f"@@ -{before} +{_span(new_line + new_start, new_end - new_start)} @@"
            for tag, old_from, old_to, new_from, new_to in hunk:
                yield from _marked(" " if tag == "equal" else "-", old[old_from:old_to])
                yield from _marked("+", [] if tag == "equal" else new[new_from:new_to])


def _windows(edited: Edited) -> Iterator[Gap]:
    """The gaps, widened to whole lines and their context, and joined where those meet."""
    old, window, line_end, end = edited.old, None, 0, 0
    for gap in edited.gaps:
        floor = window.old_end if window else 0
        start = gap.old_start
        for _ in range(CONTEXT + 1):
            start = max(floor, old.rfind("\n", floor, max(floor, start)))
        start += start > floor
        if window and start > floor:
            yield window
            window = None
        if gap.old_end >= line_end:  # or many gaps in one huge line would each look for its end
            end = line_end = old.find("\n", gap.old_end) + 1 or len(old)
            # One more than the context: a change to a line's end reaches into the next line.
            for _ in range(CONTEXT + 1):
                end = old.find("\n", end) + 1 or len(old)
        first = window or Gap(start, 0, gap.new_start - (gap.old_start - start), 0)
        window = Gap(first.old_start, end, first.new_start, gap.new_end + end - gap.old_end)
    if window:
        yield window


def _hunks(old: list[str], new: list[str]) -> Iterable[Sequence[tuple[str, int, int, int, int]]]:
    if len(old) + len(new) <= _MOST_COMPARED:
        return difflib.SequenceMatcher(None, *_pinned(old, new)).get_grouped_opcodes(CONTEXT)
    # Comparing would be slow. This is as true, though it may not be the shortest.
    if len(old) == len(new):
        tags = ("equal" if a == b else "replace" for a, b in zip(old, new, strict=True))
        return [[(tag, at, at + 1, at, at + 1) for at, tag in enumerate(tags)]]
    edges = [line for line in _pinned(old, new)[0] if isinstance(line, int)]
    head, tail = sum(at >= 0 for at in edges), sum(at < 0 for at in edges)
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = ("replace", head, old_end, head, new_end)
    return [[("equal", 0, head, 0, head), middle, ("equal", old_end, len(old), new_end, len(new))]]


def _pinned(old: list[str], new: list[str]) -> tuple[list[object], list[object]]:
    """With the context made unlike any other line. Patch tools need it to stay at the edges."""
    before: list[object] = [*old]
    after: list[object] = [*new]
    for edge in (range(CONTEXT), range(-1, -CONTEXT - 1, -1)):
        for at in edge[: min(len(old), len(new))]:
            if before[at] != after[at] or not isinstance(before[at], str):
                break
            before[at] = after[at] = at
    return before, after


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])


def _span(start: int, length: int) -> str:
    return f"{start + 1}" if length == 1 else f"{start + bool(length)},{length}"


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"
