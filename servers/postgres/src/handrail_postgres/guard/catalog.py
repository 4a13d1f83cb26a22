"""Finds what references stand for, and follows them to all that they can reach."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import NamedTuple

from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.definitions import Definitions, Search
from handrail_postgres.guard.objects import CatalogObject
from handrail_postgres.guard.references import Reference


class Step(NamedTuple):
    """How an object was reached."""

    by: Reference
    source: CatalogObject | None
    """None for what the statement itself refers to."""


class Catalog:
    """What has been looked up while no transaction has committed, and so is still true."""

    def __init__(
        self, definitions: Definitions, is_allowed: Callable[[CatalogObject], bool]
    ) -> None:
        self._definitions = definitions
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
            if unknown := self.unknown({step.by for step in steps}, schemas):
                search = Search(self._definitions.likely_behind(unknown), schemas)
                await self.learn(session, search, await session.look_up(search.command))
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
        if any(found.takes_any_type and not self._is_allowed(found) for found in reached):
            types = (step.by for found, step in reached.items() if found.noun == "type")
            if casts := {kind._replace(kind="cast") for kind in types} - seen - {*roots}:
                return await self.reach(session, [*roots, *casts], schemas)
        return reached

    def meanings(self, reference: Reference, schemas: frozenset[str]) -> list[CatalogObject]:
        return self._found.get((reference, schemas), [])

    def unknown(self, references: Iterable[Reference], schemas: frozenset[str]) -> list[Reference]:
        return [reference for reference in references if (reference, schemas) not in self._found]

    async def learn(self, session: Session, search: Search, rows: list[Record]) -> None:
        """Take in the rows that a search found in this session."""
        for reference, objects in (await self._definitions.meanings(session, search, rows)).items():
            self._found.setdefault((reference, search.schemas), objects)
