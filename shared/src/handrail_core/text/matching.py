"""Finding the one place that an edit means, or saying why there is none."""

import itertools
import json
import os
import unicodedata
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
        raise InvalidInputError("oldText is empty.", "Quote a line beside the new text.")
    # Unless all are meant, overlapping ones count too: `aa` stands twice in `aaa`.
    step, most = (len(old), MOST_REPLACEMENTS) if everywhere else (1, _MOST_NAMED)
    starts = list(itertools.islice(_occurrences(text, old, step), most + 1))
    for form in () if starts or old.isascii() else ("NFD", "NFC"):  # macOS decomposes accents
        if (spelt := unicodedata.normalize(form, old)) in text:
            return find_replacements(
                text, spelt, unicodedata.normalize(form, new), everywhere=everywhere
            )
    if everywhere and len(starts) > most:
        raise TooLargeError(f"oldText stands more than {most:,} times.")
    found = [Replacement(start, start + len(old), new) for start in starts]
    found = found or _at_other_indentation(text, old, new)
    if not found:
        raise _not_found(text, old, "oldText is not in the file.")
    if len(found) > 1 and not everywhere:
        lines = sorted({text.count("\n", 0, each.start) + 1 for each in found[:_MOST_NAMED]})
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
    first = _by_lines(lines, wanted)
    first = _by_likeness(lines, wanted) if first is None else first
    if first is None or old.isspace():
        return NotFoundError(problem, "Nothing is like it: read the file again.")
    near = lines[first : first + min(len(wanted), _MOST_SHOWN)]
    unseen = any(line != line.rstrip() or not line.expandtabs().isprintable() for line in near)
    shown = [_part_like(line, like) for line, like in zip(near, wanted, strict=False)]
    if unseen:
        shown = [json.dumps(line) for line in shown]
    heading = f"The nearest is at line {first + 1}{', quoted to show its blanks' * unseen}:"
    return NotFoundError(problem, "\n".join([heading, *shown]))


def _by_lines(lines: list[str], wanted: list[str]) -> int | None:
    """Where most of the wanted lines are in place."""
    places = {line: at for at, line in enumerate(wanted) if line}
    votes: Counter[int] = Counter()
    for at, line in enumerate(map(str.strip, lines)):
        if line in places:
            votes[max(0, at - places[line])] += len(line)
    return votes.most_common(1)[0][0] if votes else None


def _by_likeness(lines: list[str], wanted: list[str]) -> int | None:
    """Where the line is that holds most of the longest wanted line's runs of letters."""
    longest = max(wanted, key=len)
    runs = _runs(longest)
    scores = [
        (_likeness(line, runs), -abs(len(line) - len(longest)), -at)
        for at, line in enumerate(lines[:_MOST_COMPARED])
    ]
    score, _, at = max(scores)
    return max(0, -at - wanted.index(longest)) if score * 3 > len(runs) else None


def _runs(line: str) -> list[str]:
    line = _loosely(line)
    return [line[at : at + 4] for at in range(0, max(1, len(line) - 3), len(line) // 24 + 1)]


def _likeness(line: str, runs: list[str]) -> int:
    return sum(map(_loosely(line).__contains__, runs))


def _loosely(line: str) -> str:
    return " ".join(line.lower().split())


def _part_like(line: str, like: str) -> str:
    """A paragraph is often one long line, of which only the part that was meant is of use."""
    width = _LONGEST_SHOWN + min(len(like), 4 * _LONGEST_SHOWN)
    if len(line) <= width:
        return line
    runs, starts = _runs(like), range(0, len(line), _LONGEST_SHOWN)[:_MOST_COMPARED]
    at = max(starts, key=lambda at: _likeness(line[at : at + width], runs))
    return "…" * bool(at) + line[at : at + width] + "…" * (at + width < len(line))
