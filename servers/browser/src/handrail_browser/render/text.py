"""Keeps a page's words apart from our own syntax, so that no page can forge a ref or a note.

While a text is put together, our syntax is written as control characters, called marks. `clean`
removes such characters from a page's words. At the end, `finish` escapes whatever in those words
looks like our syntax, and only then turns the marks into the characters that the model sees.
"""

import itertools
import json
import re

from handrail_browser.dom.outline import GAP, INDENTATION
from handrail_core.output import note
from handrail_core.text.invisible import visible

OPEN_BRACKET = "\x01"
CLOSE_BRACKET = "\x02"
HARD_SPACE = "\x03"
"""A space that is never collapsed."""
BLANK_LINE = "\x04"
"""Keeps a line that would otherwise be dropped as empty."""
INDENT = "\x05"
START_HIDDEN = "\x06"
END_HIDDEN = "\x07"

START_HIDDEN_TAG = "<hidden>"
END_HIDDEN_TAG = "</hidden>"

_TEXT_BY_MARK = {
    OPEN_BRACKET: "[",
    CLOSE_BRACKET: "]",
    HARD_SPACE: " ",
    BLANK_LINE: "",
    INDENT: " ",
    START_HIDDEN: START_HIDDEN_TAG,
    END_HIDDEN: END_HIDDEN_TAG,
}
_ICON_GLYPH = re.compile("[\ue000-\uf8ff\U000f0000-\U0010ffff]")  # The private use areas.
_LINE_END = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_GAP_BETWEEN_WORDS = re.compile(rf"(?<=[^\s(\[{GAP}]){GAP}+(?=[^\s,.;:!?)\]{GAP}]|!\[)")
_BREAK_BETWEEN_NUMBERS = re.compile(r"(?<=\d)\n(?=[-+(]?\d)")
# A character that leaves no letter, digit or ASCII sign. The listed letters are blank fillers.
_BLANK = rf"(?:[^\w!-~\n{OPEN_BRACKET}{CLOSE_BRACKET}]|[\u115f\u1160\u3164\uffa0])"
_BRACKET_LIKE_OURS = re.compile(
    rf"""
      \[ (?={_BLANK}*+\W?e\d)                              # like a ref: [e12
    | ^ (?P<indent>{_BLANK}*+)
      \[ (?={_BLANK}*+\W?(?:[A-Z]|\d[\d,]*[ ][a-z]))       # like a note: [Page, or [12 more
    """,
    re.MULTILINE | re.VERBOSE,
)
_BRACKET = re.compile(r"\\?[][]")
_HIDDEN_BLOCK = re.compile(
    rf"(?:\n *)?(?<!\\){START_HIDDEN_TAG}(?P<content>.*?)(?<!\\){END_HIDDEN_TAG}", re.DOTALL
)


def clean(text: str) -> str:
    """Remove invisible characters and icon glyphs from a page's text, and unify its line ends."""
    if text.isascii() and text.isprintable():
        return text
    text = _LINE_END.sub("\n", _ICON_GLYPH.sub("", text))
    return GAP.join([visible(part) for part in text.split(GAP)]).replace(INDENTATION, HARD_SPACE)


def lines_of(text: str) -> list[str]:
    """Return the lines that are not empty, with gaps resolved and with single spaces."""
    if GAP in text:
        text = _GAP_BETWEEN_WORDS.sub(" ", text).replace(GAP, "")
    lines = [" ".join(line.split()) for line in text.split("\n")]
    return [line for line in lines if line]


def join_lines(text: str) -> str:
    """Put a text that may hold marks on one line. Numbers on adjacent lines get `;` between."""
    if text.isprintable():
        return " ".join(text.split())
    lines = lines_of(text.replace(BLANK_LINE, "").replace(INDENT, ""))
    return _BREAK_BETWEEN_NUMBERS.sub("; ", "\n".join(lines)).replace("\n", " ")


def clean_line(text: str) -> str:
    """Clean a page's text, and put it on one line."""
    return join_lines(clean(text))


def quote_value(value: str) -> str:
    """Write a field's value as a JSON string in which every space is kept."""
    quoted = json.dumps(value, ensure_ascii=False)
    if not quoted.isprintable():
        quoted = json.dumps(value)
    return quoted.replace(" ", HARD_SPACE)


def escape_brackets(text: str) -> str:
    """Put a backslash before each bracket that could be mistaken for a ref or a note."""
    return _BRACKET_LIKE_OURS.sub(r"\g<indent>\\[", text)


def finish(text: str) -> str:
    """Escape what looks like our syntax in a page's words, then write our marks out."""
    text = escape_brackets("\n".join(lines_of(text)))
    for tag in (START_HIDDEN_TAG, END_HIDDEN_TAG):
        text = text.replace(tag, f"\\{tag}")
    for mark, written in _TEXT_BY_MARK.items():  # `translate` is many times slower beyond ASCII.
        text = text.replace(mark, written)
    return text


def note_quoting_page(text: str) -> str:
    """Write a note that holds a page's words. They cannot end its line or forge a ref."""
    words = escape_brackets(clean_line(text).replace(HARD_SPACE, " "))
    return note(_escape_unpaired_brackets(words))


def _escape_unpaired_brackets(text: str) -> str:
    """Put a backslash before each bracket without a partner, which could end or start a note."""
    unpaired: list[int] = []
    still_open: list[int] = []
    for bracket in _BRACKET.finditer(text):
        if bracket.group() == "[":
            still_open.append(bracket.start())
        elif bracket.group() == "]" and still_open:
            still_open.pop()
        elif bracket.group() == "]":
            unpaired.append(bracket.start())
    cuts = [0, *sorted(unpaired + still_open), len(text)]
    return "\\".join(text[start:end] for start, end in itertools.pairwise(cuts))


def without_known_hidden_lines(lines: list[str], known: set[str]) -> list[str]:
    """Remove the `known` lines from the `<hidden>` blocks of a finished snapshot.

    A block that stands within one line stays as it is.
    """

    def keep_new_lines(block: re.Match[str]) -> str:
        content = block["content"]
        if "\n" not in content:
            return block.group()
        new_lines = [line for line in content.split("\n") if line.strip() and line not in known]
        if not new_lines:
            return ""
        return "\n" + "\n".join([START_HIDDEN_TAG, *new_lines, END_HIDDEN_TAG])

    text = _HIDDEN_BLOCK.sub(keep_new_lines, "\n".join(lines))
    return [line for line in text.split("\n") if line.strip()]
