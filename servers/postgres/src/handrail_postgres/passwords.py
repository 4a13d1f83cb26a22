"""Masks the passwords in the text of statements and of connection strings."""

import re

from handrail_core.redaction import MASK

_PASSWORD = re.compile(
    r"""
    ( password (?: \s*=\s* | \s+ ) )
      (?: (?:e|u&)? (''(?=\w)|') (?: \2\2 | (?!\2). )*+ (?: \2 | \Z )  # doubled inside a string
        | (\$\w*\$) .*? (?: \3 | \Z )
        | (?<=password=) (?!\$\d) [^\s']+ )
    | ( ://[^\s/:@]*: ) [^\s/]{1,512} (?=@)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def mask_passwords(text: str) -> str:
    """`ALTER ROLE ... PASSWORD '...'` and its like. The server may have cut the text short."""
    return _PASSWORD.sub(lambda found: (found[1] or found[4]) + MASK, text)
