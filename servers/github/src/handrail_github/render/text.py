"""Small pieces that every reply uses, above all for showing other people's text safely.

Files and diffs do not pass through here, because code must stay exact.
"""

import re
from collections.abc import Iterable

from handrail_core import inert
from handrail_core.output import continuation, count, note
from handrail_core.text.invisible import visible
from handrail_core.text.lines import one_line, shorten
from handrail_github.records import Record

MAX_CELL_CHARS = 200

_SHORT_SHA_CHARS = 10
_START_OF_NOTE_LIKE_LINE = re.compile(r"^(?=\[.*\.\][ \t]*$)", re.MULTILINE)
_TRIPLE_QUOTES = re.compile(r'"{3,}')
_OTHER_LINE_ENDS = re.compile(r"\r\n?|[\u2028\u2029]")


def join_lines(*parts: str) -> str:
    """Join the parts with line ends, leaving out the empty ones."""
    return "\n".join(part for part in parts if part)


def join_phrases(*parts: str) -> str:
    """Join the parts with semicolons, leaving out the empty ones."""
    return "; ".join(part for part in parts if part)


def labelled_list(label: str, values: Iterable[str]) -> str:
    """Return a list such as `labels: bug, ui`, or "" if there are no values."""
    text = ", ".join(inline(value) for value in values if value)
    return f"{label}: {text}" if text else ""


def short_sha(sha: str) -> str:
    """Return the start of a sha, which is enough to identify a commit."""
    return sha[:_SHORT_SHA_CHARS]


def date_of(item: Record, path: str) -> str:
    """Return the date of a timestamp field, without the time: `2027-01-31`."""
    return item.text(path).split("T")[0]


def first_line(text: str, max_chars: int = MAX_CELL_CHARS) -> str:
    """Return the first line of a text, shortened if needed."""
    line, _, _ = text.strip().partition("\n")
    return shorten(one_line(line), max_chars)


def inline(text: str) -> str:
    """Make someone else's words, such as a title, safe to show inside one of our lines."""
    return inert(one_line(text))


def escape_notes(text: str) -> str:
    """Put a backslash before each line that looks like one of the server's own notes."""
    return _START_OF_NOTE_LIKE_LINE.sub(r"\\", text)


def quote(label: str, prose: str, max_chars: int | None = None, method: str = "") -> str:
    """Show someone else's text after a label. Several lines go inside a fence of quotes.

    A text over `max_chars` is cut. Then a note names the `method` that reads all of it, if any.
    """
    whole = _OTHER_LINE_ENDS.sub("\n", visible(prose)).strip("\n").rstrip()
    shown = whole[:max_chars]
    if not shown:
        return label
    quoted = f"{label}: {_fence(shown)}" if "\n" in shown else f"{label}: {shown}"
    if shown == whole:
        return quoted
    left = count(len(whole) - len(shown), "more character")
    if method:
        return join_lines(quoted, continuation(left, method=method))
    return join_lines(quoted, note(f"{left}: see its page on GitHub."))


def _fence(text: str) -> str:
    """Put a text between two rows of quotes, longer than any inside it, so it cannot end them."""
    longest_inside = max((len(quotes) for quotes in _TRIPLE_QUOTES.findall(text)), default=2)
    fence = '"' * (longest_inside + 1)
    return f"{fence}\n{escape_notes(text)}\n{fence}"
