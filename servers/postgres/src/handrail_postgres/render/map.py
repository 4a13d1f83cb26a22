"""A map of a schema that is too large to describe: its names, or else the shape of its names."""

from collections import defaultdict
from itertools import groupby
from os.path import commonprefix

from handrail_core.output import byte_size, count
from handrail_postgres.connection.session import Record
from handrail_postgres.render.text import escaped
from handrail_postgres.schema import Description

_MOST_GROUPS = 150
_BYTES_A_GROUP = 60
_MOST_LARGEST = 10
_NARROW = "[Too many to describe. Pass table: names, a schema, or a glob such as *invoice*.]"


def schema_map(head: list[str], found: Description, max_bytes: int) -> str:
    objects = found.relations or [*found.types, *found.functions]
    schemas = {one["schema"] for one in objects}
    totals = (
        f"{len(found.relations):,} tables and views, {count(len(found.types), 'type')} and"
        f" {count(len(found.functions), 'function')}, in {count(len(schemas), 'schema')}."
    )
    head = [*head, totals, *_largest(found.relations)]
    alike = defaultdict(list)  # a schema for each tenant holds the same names many times
    for schema, members in groupby(objects, key=lambda one: one["schema"]):
        alike[", ".join(one["name"] for one in members)].append(schema)
    names = [escaped(f"in {', '.join(places)}: {held}") for held, places in alike.items()]
    if byte_size(text := "\n".join([*head, *names, _NARROW])) <= max_bytes:
        return text
    qualified = sorted({f"{one['schema']}.{one['name']}" for one in objects})
    groups = _group(qualified, min(_MOST_GROUPS, max_bytes // _BYTES_A_GROUP))
    labels = (f"{_prefix(group)}* ({len(group):,})" if group[1:] else group[0] for group in groups)
    return "\n".join([*head, escaped(f"By name: {', '.join(labels)}"), _NARROW])


def _largest(relations: list[Record]) -> list[str]:
    filled = sorted((one for one in relations if one["rows"]), key=lambda one: -one["rows"])
    listed = ", ".join(f"{one['sql_name']} ~{one['rows']:,}" for one in filled[:_MOST_LARGEST])
    return [escaped(f"Most rows: {listed}")] if listed else []


def _group(names: list[str], most: int) -> list[list[str]]:
    """Split sorted names at their first difference, the largest group first, up to `most`."""
    groups = [names]
    while True:
        for group in sorted(groups, key=len, reverse=True):
            end = len(_prefix(group)) + 1
            parts = [list(part) for _, part in groupby(group, key=lambda name: name[:end])]
            if len(parts) > 1 and len(groups) + len(parts) - 1 <= most:
                groups = sorted([*(other for other in groups if other is not group), *parts])
                break
        else:
            return groups


def _prefix(names: list[str]) -> str:
    return commonprefix([names[0], names[-1]])  # noqa: RUF071  (of names, not of paths)
