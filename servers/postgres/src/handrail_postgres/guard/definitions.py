"""Finds and judges the objects behind references, and caches each verdict by version."""

from collections import defaultdict
from typing import NamedTuple

from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.objects import CatalogObject, judge
from handrail_postgres.guard.references import Kind, Reference
from handrail_postgres.guard.rules import SQL_ARGUMENTS, STATISTICS
from handrail_postgres.sqltext import array_literal, load_query

# The file in sql/guard that reads the definitions for each kind of reference.
_QUERIES: dict[Kind, str] = {
    "function": "functions",
    "field": "functions",
    "indexed": "functions",
    "planned": "functions",
    "sql_call": "functions",
    "operator": "operators",
    "relation": "relations",
    "written": "relations",
    "value": "types",
    "input": "types",
    "cast": "types",
    "any_type": "domains",
    "any_table": "expressions",
}


class _Version(NamedTuple):
    """One version of one object in the catalog: a row of sql/guard/find.sql."""

    query: str
    oid: int
    schema: str
    name: str
    version: str


_Match = tuple[Reference, _Version]


class Definitions:
    """The definitions judged so far. They are valid for one role and one run of the server."""

    def __init__(self) -> None:
        self._judged: dict[_Match, list[CatalogObject]] = {}
        self._dependencies: dict[Reference, set[Reference]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._judged)

    async def resolve(
        self, session: Session, references: set[Reference], schemas: frozenset[str]
    ) -> dict[Reference, list[CatalogObject]]:
        """Return the objects that each reference means now, on the search path `schemas`.

        The result also covers the references' known dependencies. That way, checking a deep view
        again after a commit takes one query, not one for each level. A definition is read only if
        its version is new.
        """
        references = self._with_dependencies(references)
        matches = await _find_versions(session, references, schemas)
        await self._judge(session, [match for match in matches if match not in self._judged])
        objects: dict[Reference, list[CatalogObject]] = {reference: [] for reference in references}
        for reference, version in matches:
            objects[reference] += self._judged[reference, version]
        return objects

    def _with_dependencies(self, references: set[Reference]) -> set[Reference]:
        """Return the references, and all that their definitions used when they were read."""
        collected = set(references)
        waiting = list(references)
        while waiting:
            new = self._dependencies.get(waiting.pop(), set()) - collected
            collected |= new
            waiting += new
        return collected

    async def _judge(self, session: Session, matches: list[_Match]) -> None:
        """Read the definitions of these matches, and cache a verdict on each."""
        definitions = await _read_definitions(session, {version for _, version in matches})
        for reference, version in matches:
            judged = (judge(row, reference) for row in definitions[version])
            objects = [found for found in judged if found is not None]
            self._judged[reference, version] = objects
            for found in objects:
                self._dependencies[reference] |= found.uses | found.policies | found.checks


async def _find_versions(
    session: Session, references: set[Reference], schemas: frozenset[str]
) -> list[_Match]:
    """Pair each reference with the current version of every object that it could mean."""
    rows = await session.look_up(
        load_query("guard/find"),
        array_literal({str(reference.oid) for reference in references}),
        array_literal({reference.name for reference in references}),
        array_literal(schemas | {reference.schema for reference in references}),
    )
    by_name_or_oid: dict[tuple[str, str | int], list[_Version]] = defaultdict(list)
    for row in rows:
        # An object with no version of its own is read again after every commit.
        row["version"] = row["version"] or session.facts["commits"]
        version = _Version(**row)
        by_name_or_oid[version.query, version.name].append(version)
        by_name_or_oid[version.query, version.oid].append(version)

    matches = []
    for reference in references:
        searched = {reference.schema} if reference.schema else schemas
        for version in by_name_or_oid[_query_for(reference), reference.name or reference.oid]:
            if not reference.name or version.schema in searched:
                matches.append((reference, version))  # noqa: PERF401  (clearer as a loop)
    return matches


async def _read_definitions(
    session: Session, versions: set[_Version]
) -> dict[_Version, list[Record]]:
    """Return the rows that define each object. One that has just been dropped has none."""
    definitions = {}
    for query in {version.query for version in versions}:
        wanted = [version for version in versions if version.query == query]
        values = [array_literal(version.oid for version in wanted)]
        if query == "relations":
            values.append(array_literal(SQL_ARGUMENTS))
        rows_by_oid = defaultdict(list)
        for row in await session.look_up(load_query(f"guard/{query}"), *values):
            rows_by_oid[int(row["oid"])].append(row)
        for version in wanted:
            known: Record = {"schema": version.schema, "name": version.name}
            if query == "relations" and version.name in STATISTICS:
                known["secrets_sampled"] = await session.query_catalog(load_query("guard/sampled"))
            definitions[version] = [known | row for row in rows_by_oid[version.oid]]
    return definitions


def _query_for(reference: Reference) -> str:
    """Return the name of the query that reads what a reference means."""
    query = _QUERIES[reference.kind]
    # A type with neither a name nor an OID stands for all the built-in types.
    if query == "types" and not reference.name and not reference.oid:
        return "built_in_types"
    return query
