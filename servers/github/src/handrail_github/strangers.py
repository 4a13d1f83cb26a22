"""Text that anyone may have written, without the characters that a person would not see in it.

A model reads them all the same, so they can carry instructions past the person who checks.
Files and diffs never come through here: code must stay exact.
"""

import re

_INVISIBLE = re.compile(
    r"""
    [\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]  # controls, but for tabs and line ends
    | [\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0]  # blanks and fillers
    | [\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff0-\ufffb]  # zero width, direction
    | [\ufe00-\ufe0d\U0001bca0-\U0001bca3\U0001d173-\U0001d17a]  # selectors and formats
    | [\U000e0000-\U000e0fff]  # tags, which mirror ASCII
    """,
    re.VERBOSE,
)
# Emoji and some scripts need a joiner or a selector, or one of each, after a character.
_JOINERS = re.compile(r"[\u200c\u200d\ufe0e\ufe0f]+")
_NEEDED = re.compile(r"[^\x00-\x7f][\ufe0e\ufe0f]?[\u200c\u200d]?")
_KEYCAP = "\u20e3"


def visible(text: str) -> str:
    return _JOINERS.sub(_needed_joiners, _INVISIBLE.sub("", text))


def _needed_joiners(run: re.Match[str]) -> str:
    if run[0] == "\ufe0f" and run.string.startswith(_KEYCAP, run.end()):
        return run[0]
    needed = run.start() and _NEEDED.match(run.string, run.start() - 1)
    return needed[0][1:] if needed else ""


def one_line(text: str) -> str:
    return " ".join(visible(text).split())
