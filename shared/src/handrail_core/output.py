"""The text of replies: pages, notes, compact tables, and outside text made safe to show.

The reader is a model that pays for each token. A note from the server stands on a line of its
own, in square brackets. A reply that is cut always ends with a note that says how to continue.
"""

import json
import re
from collections.abc import Iterable, Sequence

from handrail_core.calls import current_call
from handrail_core.errors import InvalidInputError

NOTE_ROOM = 200
"""The bytes of a page that are kept free for the note that ends it."""

_NOTE_LINES = 3
_MAX_BYTES_PER_CHARACTER = 6  # a lone surrogate, which is sent as `\udc80`
_CONTINUATION = re.compile(r"^\[.*\. Continue with (?:\w+ )?\w+=.+\.\]$", re.MULTILINE)


def byte_size(text: str) -> int:
    """Return how many bytes a text takes in a reply."""
    return len(text) if text.isascii() else len(text.encode(errors="backslashreplace"))


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun: `1 row`, `1,200 rows`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {plural or noun + 's'}"


def inert(text: str) -> str:
    """Make outside text, such as a name, a title or a cell, safe to show inside a line.

    Plain text is returned as it is. Text that could break the line, hide in it or look like a note
    from the server becomes a JSON string, so nothing is lost.
    """
    if text.isprintable() and not text.startswith(('"', "[", " ")) and not text.endswith(" "):
        return text
    return escape_unprintable(json.dumps(text, ensure_ascii=False))


def escape_unprintable(text: str) -> str:
    r"""Write each character that cannot be printed as its JSON escape, such as `\n`."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char).strip('"') for char in text)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Write a compact table: one row on each line, with `|` between cells and no padding.

    Every cell is made `inert`, so outside text cannot forge a row or a column.
    """
    return "\n".join(table_row(row) for row in [header, *rows])


def table_row(cells: Iterable[str]) -> str:
    """Write one row of a `table`."""
    return "|".join(_table_cell(cell) for cell in cells)


def _table_cell(text: str) -> str:
    """Make a cell inert, and also quote it if it holds the separator."""
    if "|" in text:
        return escape_unprintable(json.dumps(text, ensure_ascii=False))
    return inert(text)


def note(*sentences: str) -> str:
    """Write a note from the server, on one line. With no sentences, return an empty string."""
    text = " ".join(sentence for sentence in sentences if sentence)
    return f"[{escape_unprintable(text)}]" if text else ""


def continuation(left: str, tool: str = "", /, **arguments: object) -> str:
    """Write the note that ends a cut reply: `[12 more rows. Continue with offset=40.]`.

    `left` says what is not shown. `arguments` are the ones to change in the next call. Name a
    `tool` only if the next call goes to another one.
    """
    changed = ", ".join(f"{name}={value}" for name, value in arguments.items())
    next_call = f"{tool} {changed}" if tool else changed
    return note(f"{left}.", f"Continue with {next_call}.")


def ends_with_continuation(text: str) -> bool:
    """Return whether the last line of a text is a note that `continuation` wrote."""
    last_line = text.rstrip().rpartition("\n")[2]
    return _CONTINUATION.fullmatch(last_line) is not None


def has_continuation(text: str) -> bool:
    """Return whether any line of a text is a note that `continuation` wrote."""
    return ". Continue with " in text and _CONTINUATION.search(text) is not None


class ReplyBuilder:
    """Builds a reply that stops on a whole row within the call's limits, and says how to go on.

        reply = ReplyBuilder()
        reply.add("name|size")
        shown = reply.add_rows(rows)
        if shown < len(rows):
            reply.add_continuation(f"{len(rows) - shown} more files", offset=shown)
        return reply.text()

    The limits are those of the current call, unless `max_bytes` is given. A little room is always
    kept for the last note.
    """

    def __init__(self, max_bytes: int | None = None) -> None:
        call = current_call()
        self._parts: list[str] = []
        self.bytes_left = (call.max_output if max_bytes is None else max_bytes) - NOTE_ROOM
        self.lines_left = call.max_lines - _NOTE_LINES

    def fits(self, text: str) -> bool:
        """Return whether there is room for a line, or for a block of lines."""
        return byte_size(text) < self.bytes_left and text.count("\n") < self.lines_left

    def add(self, text: str) -> None:
        """Add a line or a block of lines, such as a heading, whether or not it fits."""
        self._parts.append(text)
        self.reserve(text)

    def reserve(self, text: str) -> None:
        """Keep room for a text that will be added after the rows."""
        self.bytes_left -= byte_size(text) + 1
        self.lines_left -= text.count("\n") + 1

    def add_rows(self, rows: Iterable[str]) -> int:
        """Add rows while they fit, and return how many were added.

        The first row is always added, so that paging moves on. One row more than those that were
        added may be read from `rows`.
        """
        added = 0
        for row in rows:
            if added and not self.fits(row):
                break
            self.add(row)
            added += 1
        return added

    def add_note(self, *sentences: str) -> None:
        """Add a note from the server, unless all the sentences are empty."""
        if any(sentences):
            self.add(note(*sentences))

    def add_continuation(self, left: str, tool: str = "", /, **arguments: object) -> None:
        """End the reply with what is `left`, and the `arguments` of the call that fetches it."""
        self.add(continuation(left, tool, **arguments))

    def text(self) -> str:
        """Return the reply."""
        return "\n".join(self._parts)


def paged(rows: Sequence[str], offset: int = 0, *, noun: str = "result", heading: str = "") -> str:
    """Return one page of `rows`, for a tool that has an `offset` parameter.

    The page starts after the first `offset` rows. If more follow, it ends with a note such as
    `[12 more results. Continue with offset=40.]`. A `heading` is repeated on every page.
    """
    if offset and not 0 < offset < len(rows):
        raise InvalidInputError(
            f"offset={offset} is past the {count(len(rows), noun)}.",
            "Leave offset out to read from the start.",
        )
    reply = ReplyBuilder()
    if heading:
        reply.add(heading)
    end = offset + reply.add_rows(rows[offset:])
    if end < len(rows):
        reply.add_continuation(count(len(rows) - end, f"more {noun}"), offset=end)
    return reply.text()


def fit(text: str, max_bytes: int) -> str:
    """Return the longest start of `text` within `max_bytes`.

    It ends on a whole line, unless the first line alone is too long.
    """
    start = text[:max_bytes]
    while (excess := byte_size(start) - max_bytes) > 0:
        characters_to_drop = max(1, excess // _MAX_BYTES_PER_CHARACTER)
        start = start[:-characters_to_drop]
    if start == text or "\n" not in start:
        return start
    return start[: start.rindex("\n") + 1]


def page(
    text: str,
    max_bytes: int,
    offset: int = 0,
    *,
    parameter: str | None = "offset",
    tool: str = "",
    lines_above: int = 0,
) -> str:
    """Return one page of a long text, starting at the character `offset`.

    `parameter` names the argument that carries the offset, and `tool` the tool to continue with if
    it is another one. With no `parameter` the call cannot be repeated, so the note only says how
    much is missing. `lines_above` counts the lines that the caller puts before the page.
    """
    if offset and not 0 < offset < len(text):
        raise InvalidInputError(
            f"{parameter}={offset} is outside the {len(text):,} characters of this result.",
            f"Leave {parameter} out to read from the start.",
        )
    rest = text[offset:]
    max_lines = max(current_call().max_lines - lines_above, _NOTE_LINES + 1)
    if len(rest) <= max_bytes and byte_size(rest) <= max_bytes and rest.count("\n") <= max_lines:
        return rest

    shown = _first_lines(fit(rest, max_bytes - NOTE_ROOM), max_lines - _NOTE_LINES)
    end = offset + len(shown)
    if shown.endswith("\n"):
        lines_left = text[end:].removesuffix("\n").count("\n") + 1
        left = count(lines_left, "more line")
    else:
        shown += "\n"
        left = f"The line goes on; {count(len(text) - end, 'more character')}"
    if parameter is None:
        return shown + note(f"{left} did not fit --max-output.")
    return shown + continuation(left, tool, **{parameter: end})


def _first_lines(text: str, max_lines: int) -> str:
    """Return at most `max_lines` lines from the start of a text, with their line ends."""
    if text.count("\n") <= max_lines:
        return text
    return "\n".join(text.split("\n")[:max_lines]) + "\n"
