"""Finding the one place that an edit means, or saying why there is none."""

import difflib
import itertools
import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from handrail_core.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError

MOST_REPLACEMENTS = 200_000
_MOST_NAMED = 10
_MOST_SHOWN = 30
_LONGEST_SHOWN = 200
_MOST_COMPARED = 50_000


class Replacement(NamedTuple):
    """`text[start:end]` is to become `new`."""

    start: int
    end: int
    new: str


def find_replacements(text: str, old: str, new: str, *, everywhere: bool) -> list[Replacement]:
    if not old:
        raise InvalidInputError("oldText is empty.", "To add at the end, use write_file's append.")
    # Unless all are meant, overlapping ones count too: `aa` stands twice in `aaa`.
    step, most = (len(old), MOST_REPLACEMENTS) if everywhere else (1, _MOST_NAMED)
    starts = list(itertools.islice(_occurrences(text, old, step), most + 1))
    if everywhere and len(starts) > most:
        raise TooLargeError(f"oldText stands more than {most:,} times.")
    found = [Replacement(start, start + len(old), new) for start in starts]
    found = found or _at_other_indentation(text, old, new)
    if not found:
        raise _not_found(text, old, "oldText is not in the file.")
    if len(found) > 1 and not everywhere:
        lines = (text.count("\n", 0, each.start) + 1 for each in found[:_MOST_NAMED])
        more = " and more" if len(found) > _MOST_NAMED else ""
        raise ConflictError(
            f"oldText stands more than once: at lines {', '.join(map(str, lines))}{more}.",
            "Add the lines around it to pick one, or set replaceAll.",
        )
    if "\n" in new.strip() and any(_splits_indentation(text, start) for start in starts):
        raise _not_found(text, old, "oldText has only part of its line's indentation.")
    return found


def _occurrences(text: str, wanted: str, step: int) -> Iterator[int]:
    at = text.find(wanted)
    while at >= 0:
        yield at
        at = text.find(wanted, at + step)


def _splits_indentation(text: str, start: int) -> bool:
    """Then the new text's first line would get the rest of it, and its other lines would not."""
    before = text[max(0, start - _LONGEST_SHOWN) : start].rpartition("\n")[2]
    return text[start] in " \t" and before.isspace()


def _at_other_indentation(text: str, old: str, new: str) -> list[Replacement]:
    """Whole lines that differ from `old` by trailing space, or by being indented as a block."""
    wanted = old.removesuffix("\n").split("\n")
    bare = "\n".join(["", *map(str.strip, wanted), ""])
    if bare.isspace():
        return []
    lines = text.split("\n")
    starts = [0, *itertools.accumulate(len(line) + 1 for line in lines)]
    bare_text = "\n".join(["", *map(str.strip, lines), ""])
    found, first, counted = [], 0, 0
    for at in _occurrences(bare_text, bare, len(bare) - 1):
        first += bare_text.count("\n", counted, counted := at)
        shifted = _reindented(new, wanted, lines[first : first + len(wanted)])
        if shifted is None:
            return []
        end = starts[first + len(wanted)] - (not old.endswith("\n"))
        if end > len(text):  # the file's last line has no end, and gets none
            end, shifted = len(text), shifted.removesuffix("\n")
        found.append(Replacement(starts[first], end, shifted))
    return found


def _reindented(new: str, wanted: list[str], actual: list[str]) -> str | None:
    """`new`, moved as `wanted` must be to become `actual`. None if no one move does that."""
    theirs, ours = _margin(wanted), _margin(actual)
    if any(
        line.removeprefix(theirs).rstrip() != other.removeprefix(ours).rstrip()
        for line, other in zip(wanted, actual, strict=True)
    ):
        return None
    lines = new.split("\n")
    if not all(line.startswith(theirs) for line in lines if line.strip()):
        return None
    moved = [ours + line.removeprefix(theirs) if line.strip() else line for line in lines]
    mixes_tabs = any(" " in (indent := _margin([line])) and "\t" in indent for line in moved)
    return None if mixes_tabs and theirs != ours else "\n".join(moved)


def _margin(lines: list[str]) -> str:
    indents = [line[: -len(line.lstrip())] for line in lines if line.strip()]
    return os.path.commonprefix(indents)  # noqa: RUF071  (these are not paths)


def _not_found(text: str, old: str, problem: str) -> NotFoundError:
    lines, wanted = text.split("\n"), [line.strip() for line in old.strip("\n").split("\n")]
    first = _nearest(lines, wanted)
    if first is None:
        return NotFoundError(problem, "Nothing is like it: read the file again.")
    shown = (line[:_LONGEST_SHOWN] for line in lines[first : first + min(len(wanted), _MOST_SHOWN)])
    return NotFoundError(problem, "\n".join([f"The nearest is at line {first + 1}:", *shown]))


def _nearest(lines: list[str], wanted: list[str]) -> int | None:
    """Where most of the wanted lines are in place; or else, where one most like the longest is."""
    places = {line: at for at, line in enumerate(wanted) if line}
    votes: Counter[int] = Counter()
    for at, line in enumerate(map(str.strip, lines)):
        if line in places:
            votes[max(0, at - places[line])] += len(line)
    if votes:
        return votes.most_common(1)[0][0]
    longest = max(wanted, key=len)
    words = set(longest.lower().split())
    known = {line.strip()[:_LONGEST_SHOWN]: at for at, line in enumerate(lines[:_MOST_COMPARED])}
    # Comparing letter by letter is slow, so it is kept for the lines that share the most words.
    likely = sorted(known, key=lambda line: -len(words.intersection(line.lower().split())))[:500]
    close = difflib.get_close_matches(longest[:_LONGEST_SHOWN], likely, n=1, cutoff=0.5)
    return max(0, known[close[0]] - wanted.index(longest)) if close else None
