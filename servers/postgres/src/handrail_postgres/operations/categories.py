"""Decides which of a column's sampled values a description may show.

No list of secret names can be complete, so the rule runs the other way. A value is shown only if
the column's name or type says that it is a category, and the value is a plain label that many
rows share.
"""

import re

from handrail_postgres.connection.session import Record

_CATEGORY_NAME = re.compile(
    r"""(.*_)?
    ( status | state | type | kind | category | class | role | level | tier | plan | priority
    | severity | stage | phase | mode | method | channel | source | format | unit | currency
    | country | region | language | locale | rating | visibility | platform | provider | action
    | event | result | outcome | department | segment | genre | size | colou?r | environment )
    (_code|_name)?""",
    re.VERBOSE,
)
_WORD_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])| ")
# Words, with at most a short number at the end: no address, URL, key or identifier looks so.
_LABEL = re.compile(r"([^\W\d_]{1,20}+([ _/-]|::)?){0,4}\d{0,3} *")
_MAX_LABEL_CHARS = 40
_MAX_CATEGORIES = 25
_MIN_ROWS_WITH_VALUE = 5


def category_values(column: Record, statistics: Record, table_rows: int) -> list[str]:
    """Return the values of a category that the planner sampled, or none for any other column."""
    values: list[str] = statistics["common"] or []
    if column["is_enum"]:  # its labels are part of the schema
        return values[:_MAX_CATEGORIES]
    name = _WORD_BOUNDARY.sub("_", column["name"].strip('"')).lower()
    if not _CATEGORY_NAME.fullmatch(name) or statistics["distinct"] > _MAX_CATEGORIES:
        return []
    if not all(len(value) <= _MAX_LABEL_CHARS and _LABEL.fullmatch(value) for value in values):
        return []
    shares = zip(values, statistics["shares"] or [], strict=True)
    return [value for value, share in shares if round(share * table_rows) >= _MIN_ROWS_WITH_VALUE]
