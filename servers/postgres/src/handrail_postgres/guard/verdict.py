"""Refuses a statement that can reach anything harmful, and picks the role that runs the rest."""

import asyncio
from collections.abc import Collection
from typing import Any, NamedTuple

from handrail_core import DeniedError
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.catalog import Catalog, Step
from handrail_postgres.guard.definitions import Definitions, Search
from handrail_postgres.guard.grammar import Statement
from handrail_postgres.guard.objects import CatalogObject
from handrail_postgres.guard.references import Reference, in_tree
from handrail_postgres.guard.rules import QUOTES_PASSWORDS
from handrail_postgres.sqltext import identifier, split_path

LESSER_ROLE = "pg_read_all_data"

Reached = dict[CatalogObject, Step]

_MOST_REMEMBERED = 20_000
_INSTEAD = {
    "pg_stats": "Name its other columns, or add WHERE tablename = '...' with a constant.",
    "pg_statistic": "Read pg_stats, with WHERE tablename = '...'.",
}


class Admission(NamedTuple):
    """What is known of a statement's rows before it runs."""

    caveat: str
    """For the reader, if they may be fewer than the login would get."""
    may_quote_passwords: bool


class Guard:
    """The guard of one database."""

    def __init__(self, allowed_functions: Collection[str]) -> None:
        self._allowed = {name.partition("(")[0].replace('"', "") for name in allowed_functions}
        self._definitions = Definitions()
        self._catalog = Catalog(self._definitions, self._is_allowed)
        self._last_facts: Record = {}
        self._is_busy = False
        """Whether something was committed between the last two calls."""

    def forecast(self, statement: Statement) -> Search | None:
        """What `admit` will probably have to look up, for the transaction to fetch as it begins."""
        if not self._last_facts:
            return None
        schemas, references = _schemas(self._last_facts), statement.references
        if not (references if self._is_busy else self._catalog.unknown(references, schemas)):
            return None
        return Search(self._definitions.likely_behind(references), schemas)

    async def admit(
        self, session: Session, statement: Statement, forecast: Search | None = None
    ) -> Admission:
        """Make the session ready for `statement`, or refuse it."""
        catalog = self._catalog_for(session)
        if forecast:
            await catalog.learn(session, forecast, session.found_ahead)
        reached = await self._inspect(session, catalog, statement)
        await self._disarm_checks(session, catalog, statement, reached)
        caveat = await self._choose_role(session, statement, reached)
        quotes = any(QUOTES_PASSWORDS.fullmatch(found.name) for found in reached)
        # Not any `current_setting()`: row security calls it for the most ordinary tables.
        names_conninfo = statement.is_show or "primary_conninfo" in statement.sql
        return Admission(caveat, quotes or names_conninfo)

    async def _disarm_checks(
        self, session: Session, catalog: Catalog, statement: Statement, reached: Reached
    ) -> None:
        """The planner evaluates parts of a table's CHECK constraints, if it may skip the table."""
        if not (checks := {check for found in reached for check in found.checks}):
            return
        references = checks | {step.by for step in reached.values()}
        with_checks = await catalog.reach(session, references, _schemas(session.facts))
        if self._harmful(with_checks, statement):
            if any(found.uses_checks for found in reached):
                self._refuse_harm(with_checks, statement)
            await session.set(constraint_exclusion="off")

    async def _choose_role(self, session: Session, statement: Statement, reached: Reached) -> str:
        """Returns a caveat for the reader.

        For a superuser, users' functions and views run as the lesser role, in case something in
        them was overlooked. Only if all was shown safe, and that role would see less, is it off.
        """
        vouched_for = [found for found in reached if self._is_allowed(found)]
        if vouched_for:
            session.clean_up.append("SELECT pg_catalog.pg_advisory_unlock_all()")
        if not session.facts["superuser"]:
            return ""
        unseen = next((found for found in vouched_for if not found.privileged), None)
        needs_login = statement.asks_who or any(found.depends_on_role for found in reached)
        if not unseen and (needs_login or not any(found.is_users_code for found in reached)):
            return ""
        # "$user" must keep its meaning, and row security must raise an error, not hide rows.
        path = ", ".join(map(identifier, session.facts["schemas"]))
        await session.set(
            search_path=path, row_security="off", role=LESSER_ROLE, then_parse=statement.sql
        )
        if not unseen:
            return ""
        return f"Run as {LESSER_ROLE} because of {unseen}: system views may show less."

    async def check(self, session: Session, definition: Statement) -> None:
        """Refuse a definition that names anything harmful. It is read, and never run."""
        catalog = self._catalog_for(session)
        reached = await catalog.reach(session, definition.references, _schemas(session.facts))
        self._refuse_harm(reached, definition)

    async def _inspect(self, session: Session, catalog: Catalog, statement: Statement) -> Reached:
        """Go by names, which costs little and errs towards refusing; in doubt, ask the server."""
        schemas = _schemas(session.facts)
        reached = await catalog.reach(session, statement.references, schemas)
        harmful = self._harmful(reached, statement)
        # Another encoding shortens and folds a name by other rules than our parser's.
        names_differ = session.facts["encoding"] != "UTF8" and not statement.sql.isascii()
        if not harmful and not names_differ:
            return reached

        for found in harmful:
            step = reached[found]
            overloads = catalog.meanings(step.by, schemas)
            if not step.source and step.by.kind == "function" and {*overloads} <= {*harmful}:
                raise _refusal(found, reached)
        if statement.runs_checks_when_parsed:
            types = {step.by for found, step in reached.items() if found.noun == "type"}
            inputs = (reference._replace(kind="input") for reference in types)
            self._refuse_harm(await catalog.reach(session, inputs, schemas), statement)
        if (resolved := await _resolve(session, statement)) is not None:
            reached = await catalog.reach(session, resolved, schemas)
        self._refuse_harm(reached, statement)
        return reached

    def _catalog_for(self, session: Session) -> Catalog:
        """No definition changes without a commit, so after any commit each is found anew."""
        facts, last = session.facts, self._last_facts
        # A version means nothing to another server, and some of what is read depends on the role.
        is_same = all(facts[key] == last.get(key) for key in ("server_started", "user"))
        if not is_same or max(len(self._definitions), len(self._catalog)) > _MOST_REMEMBERED:
            self._definitions, last = Definitions(), {}
        self._is_busy = facts["commits"] != last.get("commits")
        if self._is_busy:
            self._catalog = Catalog(self._definitions, self._is_allowed)
        self._last_facts = dict(facts)
        return self._catalog

    def _harmful(self, reached: Reached, statement: Statement) -> list[CatalogObject]:
        return [
            found
            for found, step in reached.items()
            if found.harm
            and not self._is_allowed(found)
            and (str(found) != "view pg_stats" or step.source or statement.unnarrowed_statistics)
        ]

    def _refuse_harm(self, reached: Reached, statement: Statement) -> None:
        if harmful := self._harmful(reached, statement):
            raise _refusal(harmful[0], reached)

    def _is_allowed(self, found: CatalogObject) -> bool:
        names = found.name, f"{found.schema}.{found.name}"
        return found.noun == "function" and not self._allowed.isdisjoint(names)


def _schemas(facts: Record) -> frozenset[str]:
    """The search path, with the schemas on it that only a SECURITY DEFINER function could use."""
    return frozenset((*facts["schemas"], *split_path(facts["search_path"])))


async def _resolve(session: Session, statement: Statement) -> set[Reference] | None:
    """Exactly what the statement uses, from the server's own parse of it, which runs nothing."""
    trees: list[str] = []

    def listen(_: Any, message: Any) -> None:
        if (message.detail or "").startswith("{QUERY"):
            trees.append(message.detail)

    session.connection.add_log_listener(listen)
    try:
        await session.set(
            debug_print_parse="on",
            debug_pretty_print="off",
            client_min_messages="log",
            then_parse=statement.explained,
        )
        await asyncio.sleep(0)  # asyncpg calls its listeners on the loop's next turn
    finally:
        session.connection.remove_log_listener(listen)
    await session.set(debug_print_parse="off", client_min_messages="error")
    tree = " ".join(trees)
    is_select = tree.split()[1:3] == [":commandType", "1"]
    return in_tree(tree) | {Reference("value")} if is_select else None


def _refusal(harmful: CatalogObject, reached: Reached) -> DeniedError:
    path = [harmful]
    while source := reached[path[0]].source:
        path.insert(0, source)
    route = " → ".join(dict.fromkeys(map(str, path[:-1])))
    problem = f"{harmful} {harmful.harm}." + (f" It is reached through {route}." if route else "")
    if not (function := next((found for found in path if found.noun == "function"), None)):
        usual = "Name its other columns." if "passwords" in harmful.harm else ""
        return DeniedError(problem, "" if route else _INSTEAD.get(harmful.name, usual))
    name = str(function).removeprefix("function ")
    return DeniedError(problem, f"If it is safe, the operator can pass --allow-function {name}.")
