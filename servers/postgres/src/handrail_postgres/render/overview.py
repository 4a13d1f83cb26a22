"""Writes an overview of a schema that is too large to describe: its names by schema."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from handrail_core.output import count, escape_unprintable, note
from handrail_postgres.connection.session import Record
from handrail_postgres.operations.schema import Description

_NAMES_IN_LINE = 100
_MAX_LARGEST_TABLES = 10
_HOW_TO_NARROW = note(
    "Too many to describe.",
    "Pass table: names, a schema, or a glob such as *invoice*, for columns too.",
)


def overview(heading: list[str], found: Description) -> str:
    """Return the totals and all the names. The core pages them if they do not fit one reply."""
    objects = found.relations or [*found.types, *found.functions]
    schemas = Counter(one["schema"] for one in objects)
    totals = (
        f"{len(found.relations):,} tables and views, {count(len(found.types), 'type')} and"
        f" {count(len(found.functions), 'function')}, in {count(len(schemas), 'schema')}."
    )
    sizes = ", ".join(f"{schema} ({size:,})" for schema, size in schemas.items())
    lines = [*heading, totals, escape_unprintable(f"Schemas: {sizes}"), _HOW_TO_NARROW]
    return "\n".join([*lines, *_largest_tables(found.relations), *_names_by_schema(objects)])


def _largest_tables(relations: list[Record]) -> list[str]:
    """Return a line that lists the tables with the most rows, or no line if all are empty."""
    not_empty = [table for table in relations if table["rows"]]
    if not not_empty:
        return []
    largest = sorted(not_empty, key=lambda table: -table["rows"])[:_MAX_LARGEST_TABLES]
    listed = ", ".join(f"{table['sql_name']} ~{table['rows']:,}" for table in largest)
    return [escape_unprintable(f"Most rows: {listed}")]


def _names_by_schema(objects: list[Record]) -> Iterator[str]:
    """Yield lines of names for each schema. Schemas that hold the same names share them."""
    schemas_by_names = defaultdict(list)
    for schema, members in groupby(objects, key=lambda one: one["schema"]):
        schemas_by_names[tuple(map(_name, members))].append(schema)
    for names, schemas in schemas_by_names.items():
        for start in range(0, len(names), _NAMES_IN_LINE):
            listed = ", ".join(names[start : start + _NAMES_IN_LINE])
            yield escape_unprintable(f"in {', '.join(schemas)}: {listed}")


def _name(record: Record) -> str:
    """Return an object's name, with the number of children that are rolled up into it."""
    children = len(record.get("partitions", ()))
    return f"{record['name']} (+{children:,} children)" if children else str(record["name"])
