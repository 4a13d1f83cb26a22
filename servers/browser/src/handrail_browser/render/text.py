"""Keeps a page's words apart from our own marks, so that no page can forge a ref or a note.

While lines are put together, our marks are control characters, which a page's text has lost.
"""

import json
import re

from handrail_browser.outline import GAP

OPEN, CLOSE, HARD_SPACE, BLANK_LINE = "\x01", "\x02", "\x03", "\x04"
INDENT, HIDE, UNHIDE = "\x05", "\x06", "\x07"
HIDDEN, END_HIDDEN = "<hidden>", "</hidden>"

_MARKS = {
    OPEN: "[",
    CLOSE: "]",
    HARD_SPACE: " ",
    BLANK_LINE: "",
    INDENT: " ",
    HIDE: HIDDEN,
    UNHIDE: END_HIDDEN,
}
# Controls, what only steers or hyphenates text, and the private glyphs of icon fonts.
_UNSEEN = re.compile(
    "[\x00-\x08\x0e-\x1e\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    "\ue000-\uf8ff\U000e0000-\U000e007f\U000f0000-\U0010ffff]"
)
_LINE_ENDS = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_GAP_IN_WORDS = re.compile(rf"(?<=[^\s(\[{GAP}]){GAP}+(?=[^\s,.;:!?)\]{GAP}]|!\[)")
_BETWEEN_NUMBERS = re.compile(r"(?<=\d)\n(?=[-+(]?\d)")
_LIKE_OURS = re.compile(
    r"\[(?=\W?e\d)|^([\s\x03\x05]*)\[(?=\W?(?:[A-Z]|\d[\d,]* [a-z]))", re.MULTILINE
)


def clean(text: str) -> str:
    return text if text.isprintable() else _LINE_ENDS.sub("\n", _UNSEEN.sub("", text))


def lines_of(text: str) -> list[str]:
    """The lines that have something on them, each with single spaces."""
    spaced = _GAP_IN_WORDS.sub(" ", text).replace(GAP, "") if GAP in text else text
    return [line for raw in spaced.split("\n") if (line := " ".join(raw.split()))]


def one_line(text: str) -> str:
    """A number that ends or starts a line must not run into its neighbour."""
    if text.isprintable():
        return " ".join(text.split())
    lines = "\n".join(lines_of(text.replace(BLANK_LINE, "").replace(INDENT, "")))
    return _BETWEEN_NUMBERS.sub("; ", lines).replace("\n", " ")


def quoted(value: str) -> str:
    """A field's value, exact to the space."""
    text = json.dumps(value, ensure_ascii=False)
    return (text if text.isprintable() else json.dumps(value)).replace(" ", HARD_SPACE)


def defuse(text: str) -> str:
    """Put a backslash before each bracket of a page's that could pass for one of ours."""
    return _LIKE_OURS.sub(r"\1\\[", text)


def finish(text: str) -> str:
    text = defuse("\n".join(lines_of(text)))
    for tag in (HIDDEN, END_HIDDEN):
        text = text.replace(tag, f"\\{tag}")
    for mark, written in _MARKS.items():  # `translate` is many times slower beyond ASCII
        text = text.replace(mark, written)
    return text


def note(text: str) -> str:
    """One of our notes. What it quotes of a page cannot end its line."""
    return f"[{defuse(one_line(clean(text)))}]"


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
