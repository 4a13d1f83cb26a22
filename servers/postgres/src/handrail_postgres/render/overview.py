"""Writes an overview of a schema that is too large to describe: its names, or groups of names."""

from collections import defaultdict
from itertools import groupby

from handrail_core.output import byte_size, count, escape_unprintable, note
from handrail_postgres.connection.session import Record
from handrail_postgres.operations.schema import Description

_MAX_GROUPS = 150
_BYTES_PER_GROUP = 60
_MAX_LARGEST_TABLES = 10
_HOW_TO_NARROW = note(
    "Too many to describe.", "Pass table: names, a schema, or a glob such as *invoice*."
)


def overview(heading: list[str], found: Description, max_bytes: int) -> str:
    """Return the totals and all the names, or only their common prefixes if they do not fit."""
    objects = found.relations or [*found.types, *found.functions]
    schemas = {one["schema"] for one in objects}
    totals = (
        f"{len(found.relations):,} tables and views, {count(len(found.types), 'type')} and"
        f" {count(len(found.functions), 'function')}, in {count(len(schemas), 'schema')}."
    )
    heading = [*heading, totals, *_largest_tables(found.relations)]
    text = "\n".join([*heading, *_names_by_schema(objects), _HOW_TO_NARROW])
    if byte_size(text) <= max_bytes:
        return text

    names = sorted({f"{one['schema']}.{one['name']}" for one in objects})
    groups = _group_by_prefix(names, min(_MAX_GROUPS, max_bytes // _BYTES_PER_GROUP))
    labels = ", ".join(map(_group_label, groups))
    return "\n".join([*heading, escape_unprintable(f"By name: {labels}"), _HOW_TO_NARROW])


def _largest_tables(relations: list[Record]) -> list[str]:
    """Return a line that lists the tables with the most rows, or no line if all are empty."""
    not_empty = [table for table in relations if table["rows"]]
    if not not_empty:
        return []
    largest = sorted(not_empty, key=lambda table: -table["rows"])[:_MAX_LARGEST_TABLES]
    listed = ", ".join(f"{table['sql_name']} ~{table['rows']:,}" for table in largest)
    return [escape_unprintable(f"Most rows: {listed}")]


def _names_by_schema(objects: list[Record]) -> list[str]:
    """Return a line of names for each schema. Schemas that hold the same names share a line."""
    schemas_by_names = defaultdict(list)
    for schema, members in groupby(objects, key=lambda one: one["schema"]):
        names = ", ".join(member["name"] for member in members)
        schemas_by_names[names].append(schema)
    return [
        escape_unprintable(f"in {', '.join(schemas)}: {names}")
        for names, schemas in schemas_by_names.items()
    ]


def _group_by_prefix(names: list[str], max_groups: int) -> list[list[str]]:
    """Split sorted names into at most `max_groups` groups, always splitting the largest next."""
    groups = [names]
    while True:
        for group in sorted(groups, key=len, reverse=True):
            parts = _split_at_first_difference(group)
            others = [other for other in groups if other is not group]
            if len(parts) > 1 and len(others) + len(parts) <= max_groups:
                groups = sorted([*others, *parts])
                break
        else:
            return groups


def _split_at_first_difference(names: list[str]) -> list[list[str]]:
    """Group sorted names by the first character after their common prefix."""
    end = len(_common_prefix(names)) + 1
    return [list(part) for _, part in groupby(names, key=lambda name: name[:end])]


def _group_label(names: list[str]) -> str:
    """Return `prefix* (12)` for a group, or the name itself if there is only one."""
    return names[0] if len(names) == 1 else f"{_common_prefix(names)}* ({len(names):,})"


def _common_prefix(names: list[str]) -> str:
    """Return the text that all these sorted names start with."""
    prefix, last = names[0], names[-1]
    while not last.startswith(prefix):
        prefix = prefix[:-1]
    return prefix
