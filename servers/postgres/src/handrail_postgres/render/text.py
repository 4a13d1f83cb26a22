"""Makes SQL from the database fit on one line of a reply."""

import re

from handrail_core.output import escape_unprintable

_QUOTED_OR_SPACE = re.compile(r"""(?P<quoted>'[^']*'|"[^"]*")|\s+""")


def sql_on_one_line(sql: str) -> str:
    """Collapse the whitespace in SQL. Quoted text stays exact, with its line breaks escaped."""
    collapsed = _QUOTED_OR_SPACE.sub(lambda found: found["quoted"] or " ", sql)
    return escape_unprintable(collapsed.strip())
