"""Finds what references stand for, and follows them to all that they can reach."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from copy import copy
from operator import itemgetter
from typing import NamedTuple

from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.objects import CatalogObject, judge
from handrail_postgres.guard.references import Kind, Reference
from handrail_postgres.guard.rules import STATISTICS
from handrail_postgres.sqltext import array_literal, load

_QUERIES: dict[Kind, str] = {
    "function": "functions",
    "field": "functions",
    "operator": "operators",
    "relation": "relations",
    "value": "types",
    "input": "types",
    "cast": "types",
    "any_type": "domains",
}


class Step(NamedTuple):
    """How an object was reached."""

    by: Reference
    source: CatalogObject | None
    """None for what the statement itself refers to."""


class Catalog:
    """What has been looked up while no transaction has committed, and so is still true."""

    def __init__(self, is_allowed: Callable[[CatalogObject], bool]) -> None:
        self._is_allowed = is_allowed
        self._found: dict[tuple[Reference, frozenset[str]], list[CatalogObject]] = {}

    def __len__(self) -> int:
        return len(self._found)

    async def reach(
        self, session: Session, references: Iterable[Reference], schemas: frozenset[str]
    ) -> dict[CatalogObject, Step]:
        """Everything that may run or be read, the nearest first. A name means all its overloads."""
        roots = sorted(references)
        reached: dict[CatalogObject, Step] = {}
        seen: set[Reference] = set()
        steps = [Step(reference, None) for reference in roots]
        while steps:
            await self._look_up(session, {step.by for step in steps}, schemas)
            following: list[Step] = []
            for step in steps:
                for found in self._found[step.by, schemas]:
                    if not found.schemas <= schemas:  # a function's path holds for its callees too
                        return await self.reach(session, roots, schemas | found.schemas)
                    # Reached a second time, and no longer from the statement alone, it counts anew.
                    if step.source and found in reached and not reached[found].source:
                        reached[copy(found)] = step
                    reached.setdefault(found, step)
                    if self._is_allowed(found):
                        continue
                    # A view or a function may read as its owner, to whom other policies apply.
                    uses = (found.uses | found.policies if step.source else found.uses) - seen
                    following += [Step(use, found) for use in sorted(uses)]
                    seen |= uses
            steps = following
        return reached

    def meanings(self, reference: Reference, schemas: frozenset[str]) -> list[CatalogObject]:
        return self._found.get((reference, schemas), [])

    async def _look_up(
        self, session: Session, references: set[Reference], schemas: frozenset[str]
    ) -> None:
        """In one statement, however many catalogs it takes: on a busy database each call asks."""
        wanted = [reference for reference in references if (reference, schemas) not in self._found]
        if not wanted:
            return
        selects = (
            f"SELECT '{query}' AS query, to_json(one) AS row FROM ({load(f'guard/{query}')}) one"  # noqa: S608  (our own files)
            for query in sorted(set(map(_query_for, wanted)))
        )
        answers = await session.catalog(
            " UNION ALL ".join(selects),
            oids=_array(str(reference.oid) for reference in wanted if not reference.name),
            names=_array(reference.name for reference in wanted),
            schemas=_array([*schemas, *(reference.schema for reference in wanted)]),
        )
        index = defaultdict(list)
        for query, row in map(itemgetter("query", "row"), answers):
            if query == "relations" and row["name"] in STATISTICS:
                row["secrets_sampled"] = await session.catalog(load("guard/sampled"))
            index[query, row["name"]].append(row)
            index[query, int(row["oid"])].append(row)
        for reference in wanted:
            self._found[reference, schemas] = [
                judge(row, reference)
                for row in index[_query_for(reference), reference.name or reference.oid]
                if _is_meant(reference, row, schemas)
            ]


def _query_for(reference: Reference) -> str:
    query = _QUERIES[reference.kind]
    return "built_in_types" if query == "types" and not (reference.name or reference.oid) else query


def _is_meant(reference: Reference, row: Record, schemas: frozenset[str]) -> bool:
    if reference.kind == "field" and not row["takes_one"]:
        return False
    return not reference.name or row["schema"] in ({reference.schema} - {""} or schemas)


def _array(items: Iterable[str]) -> str:
    return array_literal(sorted(set(items)))
