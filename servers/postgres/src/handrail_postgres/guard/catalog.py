"""Follows a statement's references through the catalog, to everything that it can run or read."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import NamedTuple

from handrail_postgres.connection.session import Session
from handrail_postgres.guard.definitions import Definitions
from handrail_postgres.guard.objects import CatalogObject
from handrail_postgres.guard.references import ANY_NUMBER, FIRST_USER_OID, Reference
from handrail_postgres.sqltext import array_literal, load_query


class Step(NamedTuple):
    """How an object was reached."""

    reference: Reference
    source: CatalogObject | None
    """The object that holds the reference, or None if the statement itself does."""


Reached = dict[CatalogObject, Step]
"""The objects that a statement can reach, the nearest first."""


class Catalog:
    """Caches which objects each reference means. It is valid until any transaction commits."""

    def __init__(
        self,
        definitions: Definitions,
        is_allowed: Callable[[CatalogObject], bool],
        *,
        follows_stored_rows: bool,
    ) -> None:
        self._follows_stored_rows = follows_stored_rows
        self._definitions = definitions
        self._is_allowed = is_allowed
        self._objects: dict[tuple[Reference, frozenset[str]], list[CatalogObject]] = {}
        self._needed_type: dict[int, int | None] = {}
        """For an argument's type, the type that the code must hold a value of, if there is one."""

    def __len__(self) -> int:
        return len(self._objects)

    def objects_of(self, reference: Reference, schemas: frozenset[str]) -> list[CatalogObject]:
        """Return the objects that a reference was found to mean on this search path."""
        return self._objects.get((reference, schemas), [])

    async def reach(
        self, session: Session, references: Iterable[Reference], schemas: frozenset[str]
    ) -> Reached:
        """Return every object that these references may run or read, searching breadth first.

        A name stands for each overload in `schemas` whose arguments the code could supply. The
        search does not look inside a function that the operator has allowed.
        """
        roots = sorted(references)
        reached: Reached = {}
        seen: set[Reference] = set()
        steps = [Step(reference, None) for reference in roots]
        waiting: list[tuple[CatalogObject, Step]] = []
        types: set[int] = set()
        while True:
            await self._load(session, {step.reference for step in steps}, schemas)
            waiting += [
                (one, step) for step in steps for one in self._objects[step.reference, schemas]
            ]
            types.update(found.oid for found, _ in waiting if found.noun == "type")
            await self._load_argument_types(session, waiting)
            # The others wait, because a type that they take may yet be reached.
            ready = [pair for pair in waiting if self._can_be_called(*pair, types)]
            waiting = [pair for pair in waiting if not self._can_be_called(*pair, types)]
            if not ready:
                break
            steps = []
            for found, step in ready:
                # A function's own search path also applies to all that it calls, so start again
                # with the wider path.
                if not found.schemas <= schemas:
                    return await self.reach(session, roots, schemas | found.schemas)
                _record(reached, found, step)
                uses = self._uses_to_follow(found, step) - seen
                steps += [Step(use, found) for use in sorted(uses)]
                seen |= uses

        # A polymorphic function may cast a value of any type that the statement has reached.
        if any(found.takes_any_type and not self._is_allowed(found) for found in reached):
            casts = {reference._replace(kind="cast") for reference in type_references(reached)}
            if new_casts := casts - seen - set(roots):
                return await self.reach(session, [*roots, *new_casts], schemas)
        return reached

    async def _load_argument_types(
        self, session: Session, candidates: list[tuple[CatalogObject, Step]]
    ) -> None:
        """Look up which of the overloads' argument types could rule one out."""
        wanted = {
            oid
            for found, step in candidates
            if step.reference.untyped < ANY_NUMBER
            for oid in found.takes
            if oid >= FIRST_USER_OID and oid not in self._needed_type
        }
        if wanted:
            rows = await session.look_up(load_query("guard/exclusive_types"), array_literal(wanted))
            self._needed_type |= dict.fromkeys(wanted)
            for row in rows:
                self._needed_type[row["oid"]] = self._needed_type[row["array_oid"]] = row["oid"]

    def _can_be_called(self, found: CatalogObject, step: Step, types: set[int]) -> bool:
        """Return whether each argument can be supplied, from these types or by an untyped value."""
        if len(found.takes) <= step.reference.untyped:
            return True
        needed = filter(None, map(self._needed_type.get, found.takes))
        return sum(oid not in types for oid in needed) <= step.reference.untyped

    def _uses_to_follow(self, found: CatalogObject, step: Step) -> set[Reference]:
        """Return the references inside an object that the search must follow."""
        if self._is_allowed(found):
            return set()
        uses = found.uses | found.filled_from if self._follows_stored_rows else found.uses
        if step.source:  # a view or function may read as its owner, to whom other policies apply
            return uses | found.policies
        return uses

    async def _load(
        self, session: Session, references: set[Reference], schemas: frozenset[str]
    ) -> None:
        """Look up the references that are not cached yet."""
        missing = {one for one in references if (one, schemas) not in self._objects}
        if missing:
            resolved = await self._definitions.resolve(session, missing, schemas)
            for reference, objects in resolved.items():
                self._objects.setdefault((reference, schemas), objects)


def type_references(reached: Reached) -> set[Reference]:
    """Return the references through which a type was reached."""
    return {step.reference for found, step in reached.items() if found.noun == "type"}


def _record(reached: Reached, found: CatalogObject, step: Step) -> None:
    """Note how an object was reached, unless it has been reached already."""
    if found not in reached:
        reached[found] = step
    elif step.source and not reached[found].source:
        # The statement names it, and so does another object. Keep both routes, because some
        # objects are safe only when the statement reads them directly.
        reached[copy(found)] = step
