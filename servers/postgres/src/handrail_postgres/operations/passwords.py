"""Masks the passwords in the text of statements and of connection strings."""

import re

from handrail_core.redaction import MASK

# The server may have cut the text short, so a quoted password may also end where the text does.
_PASSWORD = re.compile(
    r"""
    (?P<keyword> password (?: \s*=\s* | \s+ ) )
    (?:
        # A string. Its quotes are doubled if it is inside another string.
        (?:e|u&)? (?P<quote> ''(?=\w) | ' )
        (?: (?P=quote)(?P=quote) | (?!(?P=quote)). )*+
        (?: (?P=quote) | \Z )
        # A dollar-quoted string.
      | (?P<tag> \$\w*\$ ) .*? (?: (?P=tag) | \Z )
        # A bare value in a connection string, unless it is a parameter such as $1.
      | (?<=password=) (?!\$\d) [^\s']+
    )
    # The password in a URL.
    | (?P<url_user> ://[^\s/:@]*: ) [^\s/]{1,512} (?=@)
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)


def mask_passwords(text: str) -> str:
    """Replace the password in `PASSWORD '...'`, `password=...` and `user:...@host` with a mask."""
    return _PASSWORD.sub(lambda found: (found["keyword"] or found["url_user"]) + MASK, text)
