"""Finds lines of a snapshot, and says where in it they are."""

import re
import time
from collections.abc import Callable, Iterator

from handrail_browser.render.text import shorten
from handrail_core import InvalidInputError
from handrail_core.output import count

_SEARCH_SECONDS = 2
_AROUND = 150
_TERSE = 40
_MARKUP = re.compile(r"\[e\d+ (?:[a-z -]+: )?|\]")
_LITERAL = re.compile(r"/(.+)/([a-z]*)", re.DOTALL)

Search = Callable[[str], int | None]
"""Where in a line the match begins, if there is one."""


def searcher(text: str, pattern: str) -> Search:
    import regex  # noqa: PLC0415  (a quicker start; unlike `re`, it can be given a time limit)

    if bool(text.strip()) == bool(pattern):
        raise InvalidInputError("give either text or regex.")
    source, flags = pattern, ""
    if text.strip():
        source, flags = regex.escape(" ".join(text.split())), "i"
    elif literal := _LITERAL.fullmatch(pattern):
        source, flags = literal.groups()
    try:
        compiled = regex.compile(source, regex.IGNORECASE if "i" in flags else 0)
    except (regex.error, RecursionError) as error:
        raise InvalidInputError(f"the regular expression is malformed: {error}.") from error
    spent = 0.0

    def search(line: str) -> int | None:
        nonlocal spent
        started = time.monotonic()
        try:
            found = compiled.search(line, timeout=max(_SEARCH_SECONDS - spent, 0.001))
        except TimeoutError:
            raise InvalidInputError("the regular expression is too slow.", "Simplify it.") from None
        spent += time.monotonic() - started
        return found.start() if found else None

    return search


def _without_markup(text: str) -> str:
    """The words alone, so that a phrase is found even where a link breaks into it."""
    return _MARKUP.sub("", text)


def says(snapshot: str, text: str) -> bool:
    """Whether it has the text, whatever its case and spacing."""
    shown, wanted = (" ".join(one.casefold().split()) for one in (snapshot, text))
    return wanted in shown or wanted in _without_markup(shown)


def find(lines: list[str], search: Search, most: int) -> str:
    matches = list(_matches(lines, search))
    if not matches:
        return f"[No match in the page's {count(len(lines), 'line')}.]"
    shown, last_heading = [], ""
    for heading, offset, text in matches[:most]:
        if heading != last_heading and not text.startswith(heading):
            shown.append(shorten(heading, 100))
        shown.append(f"{offset}: {text}")
        last_heading = heading
    more = f", {most} shown (maxResults)" if len(matches) > most else ""
    total = count(len(matches), "match", "matches")
    return "\n".join([*shown, f"[{total}{more}, each after its offset for browser_snapshot.]"])


def _matches(lines: list[str], search: Search) -> Iterator[tuple[str, int, str]]:
    heading, offset = "", 0
    for number, line in enumerate(lines):
        if re.match("#+ ", line):
            heading = line
        if (at := search(line)) is not None:
            text = _around(line, at)
        elif "[" in line and (at := search(plain := _without_markup(line))) is not None:
            text = _around(line, at * len(line) // max(len(plain), 1))
        if at is not None:
            # A label's value is often on the next line.
            is_label = len(line) < _TERSE and number + 1 < len(lines) and line != heading
            follows = is_label and search(lines[number + 1]) is None
            yield heading, offset, f"{text}\n{_around(lines[number + 1], 0)}" if follows else text
        offset += len(line) + 1


def _around(line: str, at: int) -> str:
    """The part of a long line around a match, cut between words so that no ref is cut short."""
    start = line.rfind(" ", 0, max(at - _AROUND, 0)) + 1
    end = line.find(" ", at + _AROUND)
    part = shorten(line[start:] if end < 0 else f"{line[start:end]} …", at - start + 3 * _AROUND)
    return f"… {part}" if start else part
