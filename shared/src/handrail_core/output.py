"""Text for a reader who pays for each token: pages, compact tables, and outside text made inert.

Our own notes stand on a line of their own, in square brackets.
"""

import json
from collections.abc import Iterable, Sequence

from handrail_core.errors import InvalidInputError

NOTE_ROOM = 200
"""Bytes of a page that are kept free for the note that ends it."""


def byte_size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="backslashreplace"))


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def inert(text: str) -> str:
    """Make a name, title or cell safe to stand in a line of ours.

    Plain text is returned as it is. Whatever could break the line, hide in it, or pass for one
    of our notes becomes a JSON string, which loses nothing.
    """
    if text.isprintable() and not text.startswith(('"', "[", " ")) and not text.endswith(" "):
        return text
    quoted = json.dumps(text, ensure_ascii=False)
    if quoted.isprintable():
        return quoted
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in quoted)


def table_row(cells: Iterable[str]) -> str:
    """One row of a compact table: inert cells between bars, with no padding."""
    return "|".join(_cell(cell) for cell in cells)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join([table_row(header), *map(table_row, rows)])


def _cell(text: str) -> str:
    safe = inert(text)
    return json.dumps(text, ensure_ascii=False) if safe is text and "|" in text else safe


def fit(text: str, max_bytes: int) -> str:
    """The longest start of `text` within `max_bytes`: whole lines, unless the first is too long."""
    head = text[:max_bytes]
    while (excess := byte_size(head) - max_bytes) > 0:
        head = head[: -max(1, excess // 6)]  # no character takes more than six bytes
    if len(head) == len(text):
        return text
    return head[: head.rfind("\n") + 1] or head


def take_lines(lines: Iterable[str], max_bytes: int) -> list[str]:
    """The first lines that fit a page, with room for its note. Reads one line past them.

    The first line is always taken, so that paging moves on.
    """
    taken: list[str] = []
    room = max_bytes - NOTE_ROOM
    for line in lines:
        room -= byte_size(line) + 1
        if room < 0 and taken:
            break
        taken.append(line)
    return taken


def page(text: str, max_bytes: int, offset: int = 0, *, parameter: str | None = "offset") -> str:
    """One page of `text`, from the character at `offset`, and a note of how to get the next.

    `parameter` names the tool's argument that carries the offset. With none, the call cannot
    be repeated, and the note only says what is missing.
    """
    if offset and not 0 < offset < len(text):
        raise InvalidInputError(
            f"{parameter}={offset} is outside the {len(text):,} characters of this result.",
            f"Leave {parameter} out to read from the start.",
        )
    rest = text[offset:]
    if len(rest) <= max_bytes and byte_size(rest) <= max_bytes:
        return rest
    shown = fit(rest, max_bytes - NOTE_ROOM)
    end = offset + len(shown)
    left = count(text.count("\n", end, -1) + 1, "more line")
    if not shown.endswith("\n"):
        shown, left = shown + "\n", f"The line goes on; {count(len(text) - end, 'more character')}"
    if parameter is None:
        return f"{shown}[{left} did not fit --max-output.]"
    return f"{shown}[{left}. Repeat the call with {parameter}={end}.]"
