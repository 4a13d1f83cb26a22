"""Finding the one place that an edit means, or saying why there is none."""

import itertools
import json
import os
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handrail_core.calls import stop_if_cancelled
from handrail_core.errors import ConflictError, InvalidInputError, NotFoundError, TooLargeError

MAX_REPLACEMENTS = 200_000
_MAX_NAMED_MATCHES = 10
_MAX_SHOWN_LINES = 30
_MAX_SHOWN_CHARS = 200
_MAX_COMPARED_LINES = 50_000
_BLOCK_CHARS = 256 << 10
"""A text is split into lines a block at a time, since each line takes some fifty bytes more."""
# Lines are compared by short samples of their letters.
_SAMPLE_CHARS = 4
_SAMPLES_PER_LINE = 24


class Replacement(NamedTuple):
    """`text[start:end]` is to become `new`."""

    start: int
    end: int
    new: str


def find_replacements(text: str, old: str, new: str, *, everywhere: bool) -> list[Replacement]:
    """Find where `old` is to become `new`. Unless `everywhere`, it must match exactly once.

    If there is no exact match, whole lines that differ only in their indentation match too.
    """
    if not old:
        raise InvalidInputError("oldText is empty.", "Quote a line beside the new text.")
    old, new = _in_the_form_of(text, old, new)
    starts = _exact_matches(text, old, everywhere=everywhere)
    found = [Replacement(start, start + len(old), new) for start in starts]
    if not found:
        found = _matches_at_other_indentation(text, old, new, everywhere=everywhere)
    if not found:
        raise _not_found(text, old, "oldText is not in the file.")
    if len(found) > 1 and not everywhere:
        raise _ambiguous(text, found)
    if "\n" in new.strip() and any(_is_inside_indentation(text, start) for start in starts):
        raise _not_found(text, old, "oldText has only part of its line's indentation.")
    return found


def _in_the_form_of(text: str, old: str, new: str) -> tuple[str, str]:
    """Give an edit's accents the Unicode form that the text has. macOS decomposes them."""
    if old.isascii() or old in text:
        return old, new
    for form in ("NFD", "NFC"):
        respelled = unicodedata.normalize(form, old)
        if respelled in text:
            return respelled, unicodedata.normalize(form, new)
    return old, new


def _exact_matches(text: str, old: str, *, everywhere: bool) -> list[int]:
    """Return where `old` starts. Unless `everywhere`, only enough places to name in an error."""
    if not everywhere:
        # Overlapping matches count here: `aa` is ambiguous in `aaa`.
        return list(itertools.islice(_occurrences(text, old, step=1), _MAX_NAMED_MATCHES + 1))
    starts = list(itertools.islice(_occurrences(text, old, step=len(old)), MAX_REPLACEMENTS + 1))
    if len(starts) > MAX_REPLACEMENTS:
        raise TooLargeError(f"oldText matches more than {MAX_REPLACEMENTS:,} times.")
    return starts


def _occurrences(text: str, wanted: str, step: int) -> Iterator[int]:
    """Yield each position of `wanted`, searching again `step` characters after the last."""
    position = text.find(wanted)
    while position >= 0:
        yield position
        position = text.find(wanted, position + step)


def _ambiguous(text: str, found: list[Replacement]) -> ConflictError:
    """Build the error for an edit that matches several places."""
    lines = {text.count("\n", 0, match.start) + 1 for match in found[:_MAX_NAMED_MATCHES]}
    listed = ", ".join(str(line) for line in sorted(lines))
    if len(found) > _MAX_NAMED_MATCHES:
        listed += " and more"
    return ConflictError(
        f"oldText matches more than once: at lines {listed}.",
        "Add the lines around it to pick one, or set replaceAll.",
    )


def _is_inside_indentation(text: str, start: int) -> bool:
    """Return whether a match starts in the middle of a line's indentation.

    The first new line would then get the rest of that indentation, and the others would not.
    """
    line_so_far = text[max(0, start - _MAX_SHOWN_CHARS) : start].rpartition("\n")[2]
    return text[start] in " \t" and line_so_far.isspace()


def _matches_at_other_indentation(
    text: str, old: str, new: str, *, everywhere: bool
) -> list[Replacement]:
    """Find whole lines that differ from `old` only by trailing space, or by a shared indent."""
    wanted = old.removesuffix("\n").split("\n")
    stripped_old = _stripped_lines([wanted])
    if stripped_old.isspace() or max(map(str.strip, wanted), key=len) not in text:
        return []
    stripped_text = _stripped_lines(_blocks_of_lines(text))

    found = []
    start = 0
    counted_up_to = 0
    for position in _occurrences(stripped_text, stripped_old, step=len(stripped_old) - 1):
        start = _skip_lines(text, start, stripped_text.count("\n", counted_up_to, position))
        counted_up_to = position
        actual = _lines_from(text, start, len(wanted))
        reindented = _reindent(new, wanted, actual)
        if reindented is None:
            return []
        end = start + len("\n".join(actual))
        if end == len(text):  # the file's last line has no line end, and does not get one
            reindented = reindented.removesuffix("\n") if old.endswith("\n") else reindented
        elif old.endswith("\n"):
            end += 1
        found.append(Replacement(start, end, reindented))
        if len(found) > MAX_REPLACEMENTS:
            raise TooLargeError(f"oldText matches more than {MAX_REPLACEMENTS:,} times.")
        if len(found) > _MAX_NAMED_MATCHES and not everywhere:
            break
    return found


def _stripped_lines(blocks: Iterable[list[str]]) -> str:
    """Join lines without the space around them. A line end at both ends keeps matches whole."""
    stripped_blocks = ("\n".join(map(str.strip, lines)) for lines in blocks)
    return "\n".join(["", *stripped_blocks, ""])


def _blocks_of_lines(text: str) -> Iterator[list[str]]:
    """Yield the lines of a text, a block at a time. Stop if the call is cancelled."""
    start = 0
    while (end := text.find("\n", start + _BLOCK_CHARS)) >= 0:
        stop_if_cancelled()
        yield text[start:end].split("\n")
        start = end + 1
    yield text[start:].split("\n")


def _skip_lines(text: str, position: int, lines: int) -> int:
    """Return the position after some more line ends. The text must have that many."""
    # So many characters cannot hold more line ends than are wanted, so no step goes too far.
    while lines > _MAX_SHOWN_LINES:
        step = lines - 1
        lines -= text.count("\n", position, position + step)
        position += step
    for _ in range(lines):
        position = text.index("\n", position) + 1
    return position


def _lines_from(text: str, start: int, lines: int) -> list[str]:
    """Return up to this many lines, the first of which starts at `start`."""
    found: list[str] = []
    while len(found) < lines and start <= len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        found.append(text[start:end])
        start = end + 1
    return found


def _reindent(new: str, wanted: list[str], actual: list[str]) -> str | None:
    """Indent `new` in the way that turns the lines `wanted` into the file's `actual` lines.

    Returns None if no single change of indentation does that.
    """
    given_indent = _shared_indent(wanted)
    file_indent = _shared_indent(actual)
    for given, real in zip(wanted, actual, strict=True):
        if given.removeprefix(given_indent).rstrip() != real.removeprefix(file_indent).rstrip():
            return None
    moved = []
    for line in new.split("\n"):
        if not line.strip():
            moved.append(line)
        elif line.startswith(given_indent):
            moved.append(file_indent + line.removeprefix(given_indent))
        else:
            return None
    if given_indent != file_indent and any(_mixes_tabs_and_spaces(line) for line in moved):
        return None
    return "\n".join(moved)


def _mixes_tabs_and_spaces(line: str) -> bool:
    indent = _shared_indent([line])
    return " " in indent and "\t" in indent


def _shared_indent(lines: list[str]) -> str:
    """Return the indentation that all the non-blank lines start with."""
    indents = [line.removesuffix(line.lstrip()) for line in lines if line.strip()]
    return os.path.commonprefix(indents)  # noqa: RUF071  (these are not paths)


def _not_found(text: str, old: str, problem: str) -> NotFoundError:
    """Build the error for an edit that matches nowhere. It shows the most similar lines."""
    wanted = [line.strip() for line in old.strip("\n").split("\n")]
    first = _find_by_equal_lines(text, wanted)
    if first is None:
        first = _find_by_similar_line(_lines_from(text, 0, _MAX_COMPARED_LINES), wanted)
    if first is None or old.isspace():
        return NotFoundError(problem, "Nothing is like it: read the file again.")

    nearest = _lines_from(text, _skip_lines(text, 0, first), min(len(wanted), _MAX_SHOWN_LINES))
    shown = [_most_similar_part(line, like) for line, like in zip(nearest, wanted, strict=False)]
    heading = f"The nearest is at line {first + 1}"
    if any(line != line.rstrip() or not line.expandtabs().isprintable() for line in nearest):
        heading += ", quoted to show its blanks"
        shown = [json.dumps(line) for line in shown]
    return NotFoundError(problem, "\n".join([f"{heading}:", *shown]))


def _find_by_equal_lines(text: str, wanted: list[str]) -> int | None:
    """Return the line from which most of the wanted text is present, line for line."""
    index_in_wanted = {line: index for index, line in enumerate(wanted) if line}
    votes: Counter[int] = Counter()
    lines_before = 0
    for lines in _blocks_of_lines(text):
        stripped = list(map(str.strip, lines))
        if not index_in_wanted.keys().isdisjoint(stripped):
            for index, line in enumerate(stripped, lines_before):
                if line in index_in_wanted:
                    votes[max(0, index - index_in_wanted[line])] += len(line)
        if len(votes) > _MAX_COMPARED_LINES:  # the lines are so common that no place stands out
            break
        lines_before += len(lines)
    return max(votes, key=lambda first: votes[first], default=None)


def _find_by_similar_line(lines: list[str], wanted: list[str]) -> int | None:
    """Return where the wanted lines would start, judging by the line most like their longest."""
    longest = max(wanted, key=len)
    samples = _samples(longest)

    def closeness(index: int) -> tuple[int, int]:
        length_difference = abs(len(lines[index]) - len(longest))
        return _similarity(lines[index], samples), -length_difference

    best = max(range(len(lines)), key=closeness)
    if _similarity(lines[best], samples) <= len(samples) / 3:
        return None
    return max(0, best - wanted.index(longest))


def _samples(line: str) -> list[str]:
    """Return short pieces from all along a line."""
    line = _simplified(line)
    starts = range(0, max(1, len(line) - _SAMPLE_CHARS + 1), len(line) // _SAMPLES_PER_LINE + 1)
    return [line[start : start + _SAMPLE_CHARS] for start in starts]


def _similarity(line: str, samples: list[str]) -> int:
    """Return how many of the samples a line holds."""
    simplified = _simplified(line)
    return sum(1 for sample in samples if sample in simplified)


def _simplified(line: str) -> str:
    return " ".join(line.lower().split())


def _most_similar_part(line: str, like: str) -> str:
    """Cut a long line, such as a whole paragraph, to the part that is most like `like`."""
    width = _MAX_SHOWN_CHARS + min(len(like), 4 * _MAX_SHOWN_CHARS)
    if len(line) <= width:
        return line
    samples = _samples(like)
    starts = range(0, len(line), _MAX_SHOWN_CHARS)[:_MAX_COMPARED_LINES]
    start = max(starts, key=lambda start: _similarity(line[start : start + width], samples))
    before = "…" if start else ""
    after = "…" if start + width < len(line) else ""
    return before + line[start : start + width] + after
