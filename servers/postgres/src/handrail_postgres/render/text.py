"""Text from the database, made fit to stand in a line of ours."""

import re

from handrail_core import inert

_QUOTED_OR_SPACE = re.compile(r"""('[^']*'|"[^"]*")|\s+""")


def one_line(sql: str) -> str:
    """SQL without its layout. What stands in quotes is kept, with any line break spelt out."""
    return escaped(_QUOTED_OR_SPACE.sub(lambda found: found[1] or " ", sql).strip())


def escaped(text: str) -> str:
    """As `inert`, for names and definitions, which bring their own quotes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else inert(char)[1:-1] for char in text)
