"""Finds lines in a snapshot, and says where in it they are."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from handrail_core import InvalidInputError
from handrail_core.output import count, note
from handrail_core.text.lines import shorten

_MAX_SEARCH_SECONDS = 2
_MIN_TIMEOUT_SECONDS = 0.001
_CONTEXT_CHARS = 150
_MAX_CHARS_AFTER_MATCH = 450
_MAX_HEADING_CHARS = 100
_MAX_LABEL_CHARS = 39
_CONTROL_SYNTAX = re.compile(r"\[e\d+ (?:[a-z -]+: )?|\]")
_REF = re.compile(r"(?<=\[)e\d+(?= )")
_NAMES_A_REF = re.compile(r"(?<![A-Za-z])e(\d|\\d|\[0-9)")
_JAVASCRIPT_REGEX = re.compile(r"/(?P<source>.+)/(?P<flags>[a-z]*)", re.DOTALL)


class Matcher:
    """Searches lines for a text or a regular expression, with one time limit for all of them."""

    def __init__(self, *, text: str = "", pattern: str = "") -> None:
        """Take a `text` to match in any case, or a `pattern`, which may be written `/so/i`."""
        import regex  # noqa: PLC0415  (for a quicker start; unlike `re`, it takes a time limit)

        words = text.split()
        if bool(words) == bool(pattern):
            raise InvalidInputError("give either text or regex.")
        if words:
            source, ignore_case = regex.escape(" ".join(words)), True
        elif literal := _JAVASCRIPT_REGEX.fullmatch(pattern):
            source, ignore_case = literal["source"], "i" in literal["flags"]
        else:
            source, ignore_case = pattern, False
        try:
            self._regex = regex.compile(source, regex.IGNORECASE if ignore_case else 0)
        except (regex.error, RecursionError) as error:
            raise InvalidInputError(f"the regular expression is malformed: {error}.") from error
        self.wants_refs = _NAMES_A_REF.search(text or pattern) is not None
        self._seconds_left: float = _MAX_SEARCH_SECONDS

    def position_in(self, line: str) -> int | None:
        """Return where the first match in a line starts, or None if there is none."""
        started = time.monotonic()
        try:
            match = self._regex.search(line, timeout=max(self._seconds_left, _MIN_TIMEOUT_SECONDS))
        except TimeoutError:
            raise InvalidInputError("the regular expression is too slow.", "Simplify it.") from None
        self._seconds_left -= time.monotonic() - started
        return match.start() if match else None

    def matches(self, line: str) -> bool:
        """Return whether a line has a match."""
        return self.position_in(line) is not None


class _Result(NamedTuple):
    """A line that matched."""

    heading: str
    """The last heading at or before the line."""
    offset: int
    """Where the line starts in the snapshot."""
    excerpt: str


def find(lines: list[str], matcher: Matcher, max_results: int) -> str:
    """List the lines of a snapshot that match, each with its offset and under its heading."""
    results = list(_search(lines, matcher))
    if not results:
        return note(f"No match in the page's {count(len(lines), 'line')}.")
    listed = []
    last_heading = ""
    for heading, offset, excerpt in results[:max_results]:
        if heading != last_heading and not excerpt.startswith(heading):
            listed.append(shorten(heading, _MAX_HEADING_CHARS))
        listed.append(f"{offset}: {excerpt}")
        last_heading = heading
    total = count(len(results), "match", "matches")
    if len(results) > max_results:
        total += f", {max_results} shown (maxResults)"
    listed.append(note(f"{total}, each after its offset for browser_snapshot."))
    return "\n".join(listed)


def _search(lines: list[str], matcher: Matcher) -> Iterator[_Result]:
    """Yield each line that matches. A short one comes with the next, which may be its value."""
    heading = ""
    offset = 0
    for index, line in enumerate(lines):
        if re.match("#+ ", line):
            heading = line
        position = _position_of_match(line, matcher)
        if position is not None:
            excerpt = _excerpt(line, position)
            may_be_label = len(line) <= _MAX_LABEL_CHARS and line != heading
            if may_be_label and index + 1 < len(lines) and not matcher.matches(lines[index + 1]):
                excerpt += "\n" + _excerpt(lines[index + 1], 0)
            yield _Result(heading, offset, excerpt)
        offset += len(line) + len("\n")


def _position_of_match(line: str, matcher: Matcher) -> int | None:
    """Return about where a line matches. A phrase is found even if a link is in its middle."""
    # The number 42 is not in the ref e420.
    searched = line if matcher.wants_refs else _REF.sub(lambda ref: "\0" * len(ref.group()), line)
    position = matcher.position_in(searched)
    if position is not None or "[" not in line:
        return position
    words = _without_control_syntax(line)
    position = matcher.position_in(words)
    if position is None:
        return None
    return position * len(line) // max(len(words), 1)  # The same fraction of the whole line.


def _without_control_syntax(text: str) -> str:
    """Turn `[e5 button: Save]` into `Save`."""
    return _CONTROL_SYNTAX.sub("", text)


def _excerpt(line: str, position: int) -> str:
    """Return the part of a line around a position. It is cut at spaces, so refs stay whole."""
    start = line.rfind(" ", 0, max(position - _CONTEXT_CHARS, 0)) + 1
    end = line.find(" ", position + _CONTEXT_CHARS)
    excerpt = line[start:] if end < 0 else f"{line[start:end]} …"
    excerpt = shorten(excerpt, position - start + _MAX_CHARS_AFTER_MATCH)
    return f"… {excerpt}" if start > 0 else excerpt
