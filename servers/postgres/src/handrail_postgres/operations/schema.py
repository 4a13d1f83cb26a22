"""Reads what a database holds from its catalog: tables, views, types and functions."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from handrail_core import NotFoundError
from handrail_core.errors import suggest
from handrail_core.text.lines import shorten
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.references import Reference
from handrail_postgres.operations.categories import category_values
from handrail_postgres.sqltext import like_pattern, load_query, quote_identifier

_MAX_DETAILED_OBJECTS = 25
_MIN_BYTES_PER_COLUMN = 7
_MAX_TABLES_IN_HINT = 5
_MAX_HINT_CHARS = 500
# A glob such as `*barcode*` looks for columns too, even if it matches some tables.
_WORD_SEARCH = re.compile(r"[*%]\w+[*%]?|\w+[*%]")


@dataclass
class Description:
    """The objects that were asked about, with as much detail as could fit a reply."""

    database: Record | None
    """Facts about the database itself. They are set only if the whole of it was asked about."""
    relations: list[Record]
    """Rows of relations.sql, with the columns of tables.sql and details.sql if those were read."""
    types: list[Record]
    functions: list[Record]
    columns: list[Record] = field(default_factory=list)
    """The columns whose own names match the pattern."""


async def list_relations(session: Session) -> list[Record]:
    """Return every table and view. A partitioned table gets its `partitions` and their rows."""
    relations = await session.query_catalog(load_query("schema/relations"))
    partitions_by_root = defaultdict(list)
    parents = {relation["oid"]: relation["parent"] for relation in relations}
    for relation in relations:
        root = relation["parent"]
        while parents.get(root):
            root = parents[root]
        partitions_by_root[root].append(relation)
    for relation in relations:
        partitions = partitions_by_root[relation["oid"]]
        relation["partitions"] = partitions
        row_counts = [part["rows"] for part in (relation, *partitions) if part["rows"] is not None]
        if row_counts:
            relation["rows"] = sum(row_counts)
    return relations


async def describe(
    session: Session, pattern: str, max_bytes: int, closed: dict[int, dict[int, str]]
) -> Description:
    """Describe the objects that match `pattern`, or the whole database if it is empty.

    Columns and details are read only if they have a chance to fit in `max_bytes`. `closed` has
    the columns that --deny closes.
    """
    relations = await list_relations(session)
    types = await session.query_catalog(load_query("schema/types"))
    functions = await session.query_catalog(load_query("schema/functions"))
    if pattern:
        found = await _select(session, pattern, relations, types, functions)
    else:
        [database] = await session.query_catalog(load_query("schema/database"))
        found = Description(database, list(filter(_is_listed, relations)), types, functions)

    column_count = sum(relation["width"] for relation in found.relations)
    if len(found.relations) > 1 and column_count * _MIN_BYTES_PER_COLUMN > max_bytes:
        return found
    found.relations = await _extended(session, "tables", found.relations)
    await _add_keys(session, found.relations)
    if pattern:
        await _add_details(session, found, types)
    for table in found.relations:
        if closed and table["kind"] == "m":  # it may hold a closed column under another name
            table["statistics"] = None
        _add_column_facts(table, closed.get(table["oid"], {}).values())
    return found


def _add_column_facts(table: Record, closed: Collection[str]) -> None:
    """Move the statistics to their columns, without the values that must not be shown."""
    all_statistics = table.pop("statistics", None) or {}
    rows = table["rows"] or 0
    for column in table["columns"]:
        column["is_closed"] = column["name"] in closed
        statistics = all_statistics.get(column["name"])
        if statistics and not column["is_closed"]:
            if statistics["distinct"] < 0:  # pg_stats then gives a share of the rows
                statistics["distinct"] *= -rows
            column["distinct"] = round(statistics["distinct"])
            column["nulls"] = statistics["nulls"]
            column["values"] = category_values(column, statistics, rows)


async def _add_details(session: Session, found: Description, all_types: list[Record]) -> None:
    """Add the types that the tables use, the tables' details and the functions' bodies."""
    wanted_oids = {oid for chosen in found.types for oid in chosen["oids"]}
    for table in found.relations:
        wanted_oids.update(column["type_oid"] for column in table["columns"])
    found.types = [one for one in all_types if wanted_oids.intersection(one["oids"])]

    if len(found.relations) <= _MAX_DETAILED_OBJECTS:
        found.relations = await _extended(session, "details", found.relations)
    if 0 < len(found.functions) <= _MAX_DETAILED_OBJECTS:
        oids = _oids(found.functions)
        rows = await session.query_catalog(load_query("schema/functions"), with_body=oids)
        found.functions = [row for row in rows if row["oid"] in oids]


async def suggest_names(session: Session, problem: str, references: Iterable[Reference]) -> str:
    """Return a hint for an unknown name: a similar table, or the columns of the tables used."""
    relations = await list_relations(session)
    message = problem.partition("\n")[0]
    used: list[Record] = []
    for reference in sorted(one for one in references if one.kind == "relation"):
        meant = [relation for relation in relations if _refers_to(reference, relation)]
        if not meant and f'{reference.name}"' in message:
            return _suggest_table(reference.name, relations)
        used += meant

    hints = []
    for table in await _extended(session, "tables", used[:_MAX_TABLES_IN_HINT]):
        columns = ", ".join(column["name"] for column in table["columns"])
        hints.append(shorten(f"In {table['sql_name']}: {columns}.", _MAX_HINT_CHARS))
    return " ".join(hints)


def _refers_to(reference: Reference, relation: Record) -> bool:
    """Return whether a name in a statement means this relation."""
    if relation["name"] != reference.name:
        return False
    if reference.schema:
        return bool(relation["schema"] == reference.schema)
    # PostgreSQL prints a name without its schema exactly when the search path finds it.
    return relation["sql_name"] in (relation["name"], quote_identifier(relation["name"]))


def _suggest_table(name: str, relations: list[Record]) -> str:
    """Return "Did you mean ...?" for a table name that was not found, or an empty string."""
    listed = list(filter(_is_listed, relations))
    same_name = [one["sql_name"] for one in listed if one["name"].casefold() == name.casefold()]
    if same_name:  # in another schema or in another case
        return f"Did you mean {' or '.join(same_name[:_MAX_TABLES_IN_HINT])}?"
    hint = suggest(name, [one["sql_name"] for one in listed])
    return hint if hint.startswith("Did") else ""


def _is_listed(relation: Record) -> bool:
    """Return whether an object is shown by default: it is no system table and no partition."""
    return not (relation.get("is_system") or relation.get("parent"))


async def _select(
    session: Session,
    pattern: str,
    relations: list[Record],
    types: list[Record],
    functions: list[Record],
) -> Description:
    """Return the objects and columns that match `pattern`, or any part between commas."""
    objects = [*relations, *types, *functions]
    listed = {relation["oid"]: relation for relation in relations if _is_listed(relation)}
    # Try the whole first, since a name may hold a comma.
    parts = [pattern] if _matching(pattern, objects) else map(str.strip, pattern.split(","))
    matches: list[Record] = []
    columns: list[Record] = []
    for part in filter(None, parts):
        part_matches = _matching(part, objects)
        if not part_matches or _WORD_SEARCH.fullmatch(part):
            like = like_pattern(part.replace('"', "").replace("%", "*"))
            rows = await session.query_catalog(load_query("schema/columns"), pattern=like)
            part_columns = [row for row in rows if row["oid"] in listed]
            columns += part_columns
            if part_columns and all(one.get("is_system") for one in part_matches):
                part_matches = [listed[column["oid"]] for column in part_columns]
        if not part_matches:
            raise NotFoundError(
                f"no table, view, column, type or function matches {part[:100]!r}.",
                _suggest_table(part, relations) or "Leave out table to list all, or try *word*.",
            )
        matches += part_matches
    matched_ids = {id(one) for one in matches}

    def keep_matched(records: list[Record]) -> list[Record]:
        return [one for one in records if id(one) in matched_ids]

    return Description(
        None, keep_matched(relations), keep_matched(types), keep_matched(functions), columns
    )


def _matching(pattern: str, objects: list[Record]) -> list[Record]:
    """Return the objects that one pattern names.

    An exact name wins, then a name in any case, and then a schema's name or a glob. The user's
    own objects win over the system's.
    """
    unquoted = pattern.strip().replace('"', "")
    exact = [one for one in objects if {pattern, unquoted} & {*_names(one), one["sql_name"]}]
    if exact:
        return [one for one in exact if not one.get("is_system")] or exact

    folded = unquoted.casefold()
    in_any_case = [one for one in objects if folded in map(str.casefold, _names(one))]
    if in_any_case:
        return in_any_case

    # SQL's `%` also means any text, and `[` is an ordinary character.
    glob = re.compile(fnmatch.translate(folded.replace("%", "*").replace("[", "[[]")))
    matches = [
        one
        for one in objects
        if one["schema"].casefold() == folded
        or any(glob.match(name.casefold()) for name in _names(one))
    ]
    not_system = [one for one in matches if not one.get("is_system")]
    return list(filter(_is_listed, not_system)) or not_system or matches


def _names(record: Record) -> tuple[str, str]:
    """Return an object's name without and with its schema."""
    return record["name"], f"{record['schema']}.{record['name']}"


async def _extended(session: Session, query: str, relations: list[Record]) -> list[Record]:
    """Return the relations with the columns of one more query. Dropped ones are left out."""
    rows = await session.query_catalog(load_query(f"schema/{query}"), oids=_oids(relations))
    by_oid = {row["oid"]: row for row in rows}
    return [one | by_oid[one["oid"]] for one in relations if one["oid"] in by_oid]


async def _add_keys(session: Session, relations: list[Record]) -> None:
    """Give each relation its `keys`. A key that only its partitions declare is added once."""
    partitions = [partition for relation in relations for partition in relation["partitions"]]
    oids = _oids([*relations, *partitions])
    keys_by_table = defaultdict(list)
    for key in await session.query_catalog(load_query("schema/keys"), oids=oids):
        keys_by_table[key.pop("table")].append(key)

    for relation in relations:
        own_keys = keys_by_table[relation["oid"]]
        partition_keys: dict[str, Record] = {}
        for partition in relation["partitions"]:
            for key in keys_by_table[partition["oid"]]:
                if key not in own_keys:
                    partition_keys[repr(key)] = key | {"on_partitions": True}
        relation["keys"] = [*own_keys, *partition_keys.values()]


def _oids(objects: Iterable[Record]) -> list[int]:
    """Return the OID of each object."""
    return [one["oid"] for one in objects]
