"""Characters that a person cannot see in a text.

A model reads them all the same, so they can carry instructions past the person who checks.
"""

import re

INVISIBLE = re.compile(
    r"""
    [\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]  # controls, except tabs and line ends
    | [\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\uffa0]  # blanks and fillers
    | [\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff\ufff0-\ufffb]  # zero width, direction
    | [\ufe00-\ufe0d\U0001bca0-\U0001bca3\U0001d173-\U0001d17a]  # selectors and formats
    | [\U000e0000-\U000e0fff]  # tags, which are an invisible copy of ASCII
    """,
    re.VERBOSE,
)
"""Matches one invisible character. Joiners are left out, because some text needs them."""

_JOINERS = re.compile(r"[\u200c\u200d\ufe0e\ufe0f]+")
# Emoji and some scripts need a selector, a joiner or one of each after a character beyond ASCII.
_NEEDED_JOINERS = re.compile(r"(?<=[^\x00-\x7f])[\ufe0e\ufe0f]?[\u200c\u200d]?")
_EMOJI_SELECTOR = "\ufe0f"
_KEYCAP = "\u20e3"


def visible(text: str) -> str:
    """Remove the invisible characters from prose. Do not use it on code, which must stay exact."""
    if text.isascii() and text.isprintable():
        return text
    return _JOINERS.sub(_keep_needed_joiners, INVISIBLE.sub("", text))


def _keep_needed_joiners(joiners: re.Match[str]) -> str:
    """Return the part of a run of joiners that changes how the text around it looks."""
    text = joiners.string
    if joiners[0] == _EMOJI_SELECTOR and text.startswith(_KEYCAP, joiners.end()):
        return _EMOJI_SELECTOR
    needed = _NEEDED_JOINERS.match(text, joiners.start())
    return needed[0] if needed else ""
