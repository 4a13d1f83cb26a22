"""What a database holds, read from its catalog."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from handrail_core import NotFoundError
from handrail_core.errors import suggest
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.references import Reference
from handrail_postgres.reading import Result
from handrail_postgres.sqltext import clip, identifier, load

_MOST_IN_DETAIL = 25
_LEAST_BYTES_A_COLUMN = 7
_MOST_HINTED = 5
_LONGEST_HINT = 500


@dataclass
class Description:
    """The objects that were asked about, each in as much depth as could fit a reply."""

    database: Record | None
    """Set when the whole of it was asked about."""
    relations: list[Record]
    """Rows of relations.sql; then with what tables.sql and details.sql add, if they were read."""
    types: list[Record]
    functions: list[Record]
    samples: dict[int, Result] = field(default_factory=dict)


async def list_relations(session: Session) -> list[Record]:
    """Every table and view. A partitioned table has its `partitions`, and the sum of their rows."""
    relations = await session.catalog(load("schema/relations"))
    partitions = defaultdict(list)
    for relation in relations:
        partitions[relation["root"]].append(relation)
    for relation in relations:
        relation["partitions"] = own = partitions.get(relation["oid"], [])
        if counted := [part["rows"] for part in own if part["rows"] is not None]:
            relation["rows"] = sum(counted)
    return relations


async def describe(session: Session, pattern: str, max_bytes: int) -> Description:
    everything = await list_relations(session)
    types = await session.catalog(load("schema/types"))
    functions = await session.catalog(load("schema/functions"))
    if pattern:
        described = _choose(pattern, everything, types, functions)
    else:
        (database,) = await session.catalog(load("schema/database"))
        described = Description(database, list(filter(_is_listed, everything)), types, functions)

    relations = described.relations
    columns = sum(relation["width"] for relation in relations)
    if len(relations) > 1 and columns * _LEAST_BYTES_A_COLUMN > max_bytes:
        return described
    await _add(session, "tables", relations)
    await _add_keys(session, relations)
    if pattern:
        used = {column["type_oid"] for table in relations for column in table["columns"]}
        used.update(kind["oids"][0] for kind in described.types)
        described.types = [kind for kind in types if used.intersection(kind["oids"])]
        if len(relations) <= _MOST_IN_DETAIL:
            await _add(session, "details", relations)
        if 0 < len(described.functions) <= _MOST_IN_DETAIL:
            rows = await session.catalog(
                load("schema/functions"), with_body=_oids(described.functions)
            )
            chosen = {function["oid"] for function in described.functions}
            described.functions = [row for row in rows if row["oid"] in chosen]
    return described


async def names_near(session: Session, problem: str, named: Iterable[Reference]) -> str:
    """For an unknown name in a statement: the table that was meant, or else its tables' columns."""
    relations, read = await list_relations(session), []
    for table in sorted(one for one in named if one.kind == "relation"):
        same = [one for one in relations if one["name"] == table.name and _is_in(table.schema, one)]
        if not same and f'{table.name}"' in problem.partition("\n")[0]:
            return _guess(table.name, relations)
        read += same
    del read[_MOST_HINTED:]
    await _add(session, "tables", read)
    columns = (", ".join(column["name"] for column in one["columns"]) for one in read)
    return " ".join(
        clip(f"In {one['sql_name']}: {names}.", _LONGEST_HINT)
        for one, names in zip(read, columns, strict=True)
    )


def _is_in(schema: str, relation: Record) -> bool:
    """No schema means the search path, where a name prints without one."""
    if schema:
        return bool(relation["schema"] == schema)
    return relation["sql_name"] in (relation["name"], identifier(relation["name"]))


def _guess(wrong: str, relations: list[Record]) -> str:
    listed = list(filter(_is_listed, relations))
    elsewhere = [one["sql_name"] for one in listed if one["name"].casefold() == wrong.casefold()]
    if elsewhere:
        return f"Did you mean {' or '.join(elsewhere[:_MOST_HINTED])}?"
    guess = suggest(wrong, [one["sql_name"] for one in listed])
    return guess if guess.startswith("Did") else ""


def _is_listed(relation: Record) -> bool:
    return not (relation.get("is_system") or relation.get("root"))


def _choose(
    pattern: str, relations: list[Record], types: list[Record], functions: list[Record]
) -> Description:
    objects = [*relations, *types, *functions]
    chosen: set[int] = set()
    whole = _matching(pattern, objects)  # a name may itself hold a comma
    for part in [pattern] if whole else filter(None, map(str.strip, pattern.split(","))):
        if not (matches := whole or _matching(part, objects)):
            hint = _guess(part, relations) or "Leave out table to list all, or try *word*."
            raise NotFoundError(f"no table, view, type or function matches {part[:100]!r}.", hint)
        chosen.update(map(id, matches))

    def keep(kind: list[Record]) -> list[Record]:
        return [one for one in kind if id(one) in chosen]

    return Description(None, keep(relations), keep(types), keep(functions))


def _matching(pattern: str, objects: list[Record]) -> list[Record]:
    """By the exact name; or else in any case; or else as a schema's name; or else as a glob."""
    bare = pattern.strip().replace('"', "")

    def names(one: Record) -> tuple[str, str]:
        return one["name"], f"{one['schema']}.{one['name']}"

    if exact := [one for one in objects if {pattern, bare} & {*names(one), one["sql_name"]}]:
        return [one for one in exact if not one.get("is_system")] or exact
    folded = bare.casefold()
    if same := [one for one in objects if folded in map(str.casefold, names(one))]:
        return same
    glob = re.compile(fnmatch.translate(folded.replace("%", "*").replace("[", "[[]")))
    matches = [
        one
        for one in objects
        if one["schema"].casefold() == folded or any(glob.match(n.casefold()) for n in names(one))
    ]
    own = [one for one in matches if not one.get("is_system")]
    return list(filter(_is_listed, own)) or own or matches


async def _add(session: Session, query: str, relations: list[Record]) -> None:
    rows = await session.catalog(load(f"schema/{query}"), oids=_oids(relations))
    by_oid = {row["oid"]: row for row in rows}
    relations[:] = [one | by_oid[one["oid"]] for one in relations if one["oid"] in by_oid]


async def _add_keys(session: Session, relations: list[Record]) -> None:
    """A key that partitions declare for themselves is shown once, on their table."""
    members = [member for one in relations for member in (one, *one["partitions"])]
    keys = defaultdict(list)
    for key in await session.catalog(load("schema/keys"), oids=_oids(members)):
        keys[key.pop("table")].append(key)
    for relation in relations:
        relation["keys"] = own = list(keys[relation["oid"]])
        below = [key for part in relation["partitions"] for key in keys[part["oid"]]]
        own += {
            repr(key): key | {"on_partitions": True} for key in below if key not in own
        }.values()


def _oids(objects: Iterable[Record]) -> list[int]:
    return [one["oid"] for one in objects]
