"""Reads and judges definitions, and remembers each for as long as it has the same version."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from handrail_postgres.connection.session import Command, Record, Session, look_up
from handrail_postgres.guard.objects import CatalogObject, judge
from handrail_postgres.guard.references import Kind, Reference
from handrail_postgres.guard.rules import STATISTICS
from handrail_postgres.sqltext import array_literal, load

_QUERIES: dict[Kind, str] = {
    "function": "functions",
    "field": "functions",
    "indexed": "functions",
    "operator": "operators",
    "relation": "relations",
    "value": "types",
    "input": "types",
    "cast": "types",
    "any_type": "domains",
    "any_table": "expressions",
}

Meanings = dict[Reference, list[CatalogObject]]


class Search(NamedTuple):
    """References, and the search path on which their names are to be found."""

    references: Collection[Reference]
    schemas: frozenset[str]

    @property
    def command(self) -> Command:
        return look_up(
            load("guard/find"),
            array_literal({str(reference.oid) for reference in self.references}),
            array_literal({reference.name for reference in self.references}),
            array_literal({*self.schemas, *(reference.schema for reference in self.references)}),
        )


class _Found(NamedTuple):
    """A row of find.sql."""

    query: str
    oid: int
    schema: str
    name: str
    version: str


class Definitions:
    """What one run of the server has shown to one role."""

    def __init__(self) -> None:
        self._judged: dict[tuple[Reference, _Found], list[CatalogObject]] = {}
        self._led_to: dict[Reference, set[Reference]] = defaultdict(set)

    def __len__(self) -> int:
        return len(self._judged)

    def likely_behind(self, references: Iterable[Reference]) -> set[Reference]:
        """These, and all that they led to before. It is a guess, which only saves round trips."""
        behind: set[Reference] = set()
        following = set(references)
        while following:
            behind |= following
            following = {use for one in following for use in self._led_to.get(one, ())} - behind
        return behind

    async def meanings(self, session: Session, search: Search, rows: list[Record]) -> Meanings:
        """What each reference stands for, given the rows that its search found."""
        index: dict[tuple[str, str | int], list[_Found]] = defaultdict(list)
        for row in rows:
            one = _Found(**row | {"version": row["version"] or session.facts["commits"]})
            index[one.query, one.name].append(one)
            index[one.query, one.oid].append(one)
        meant = [
            (reference, one)
            for reference in search.references
            for one in index.get((_query_for(reference), reference.name or reference.oid), ())
            if not reference.name or one.schema in ({reference.schema} - {""} or search.schemas)
        ]
        if unread := [pair for pair in meant if pair not in self._judged]:
            self._judge(unread, await _read(session, {one for _, one in unread}))
        meanings: Meanings = {reference: [] for reference in search.references}
        for pair in meant:
            meanings[pair[0]] += self._judged[pair]
        return meanings

    def _judge(
        self, unread: list[tuple[Reference, _Found]], definitions: Mapping[_Found, list[Record]]
    ) -> None:
        for reference, one in unread:
            judged = (judge(row, reference) for row in definitions[one])
            self._judged[reference, one] = objects = list(filter(None, judged))
            for found in objects:
                self._led_to[reference] |= found.uses | found.policies | found.checks


async def _read(session: Session, objects: set[_Found]) -> dict[_Found, list[Record]]:
    """The rows that define each object: none if it has been dropped since it was found."""
    definitions = {}
    for query in {one.query for one in objects}:
        wanted = [one for one in objects if one.query == query]
        oids = array_literal(one.oid for one in wanted)
        by_oid = defaultdict(list)
        for row in await session.look_up(look_up(load(f"guard/{query}"), oids)):
            by_oid[int(row["oid"])].append(row)
        for one in wanted:
            known: Record = {"schema": one.schema, "name": one.name}
            if query == "relations" and one.name in STATISTICS:
                known["secrets_sampled"] = await session.catalog(load("guard/sampled"))
            definitions[one] = [known | row for row in by_oid[one.oid]]
    return definitions


def _query_for(reference: Reference) -> str:
    query = _QUERIES[reference.kind]
    return "built_in_types" if query == "types" and not (reference.name or reference.oid) else query
