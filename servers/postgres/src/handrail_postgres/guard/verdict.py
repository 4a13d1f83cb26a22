"""Refuses a statement that can reach anything harmful, and chooses the role for the others."""

import re
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import anyio.lowlevel

from handrail_core import DeniedError
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.guard.catalog import Catalog, Reached, Step, type_references
from handrail_postgres.guard.closed import ClosedColumns, closed_harm
from handrail_postgres.guard.definitions import Definitions
from handrail_postgres.guard.grammar import Statement
from handrail_postgres.guard.objects import CatalogObject
from handrail_postgres.guard.references import Reference, in_tree, only_planned
from handrail_postgres.guard.row_security import row_security_caveat
from handrail_postgres.guard.rules import QUOTES_PASSWORDS, SQL_ARGUMENTS
from handrail_postgres.sqltext import quote_identifier, split_search_path

READ_ONLY_ROLE = "pg_read_all_data"

_MAX_CACHE_ENTRIES = 20_000
# Command types 1 to 5 are SELECT and the four writes. Others are utility statements.
_PLANNABLE_TREE = re.compile(r"\{QUERY\s+:commandType\s+[1-5]\s(?!.*?:utilityStmt\s+\{)", re.DOTALL)
_HINT_BY_RELATION = {
    "pg_stats": "Name its other columns, or add WHERE tablename = '...' with a constant.",
    "pg_statistic": "Read pg_stats, with WHERE tablename = '...'.",
}


class Admission(NamedTuple):
    """What the caller must know about the rows of a statement that the guard has accepted."""

    caveat: str
    """A note for the reader if the statement may show less than the login could see."""
    may_quote_passwords: bool
    """Whether the rows may hold SQL text or settings with a password in them."""


class Guard:
    """Checks the statements that are sent to one database."""

    def __init__(self, allowed_functions: Collection[str], denied: Sequence[str]) -> None:
        self.closed_columns = ClosedColumns(denied)
        # A name may be given with quotes or an argument list, as in `"Sales".total(int)`.
        self._allowed = {name.partition("(")[0].replace('"', "") for name in allowed_functions}
        self._definitions = Definitions()
        self._catalog = self._new_catalog()
        self._last_facts: Record = {}

    def _new_catalog(self) -> Catalog:
        """Return an empty catalog. A materialized view can hold a copy of a closed column."""
        follows = bool(self.closed_columns)
        return Catalog(self._definitions, self._is_allowed, follows_stored_rows=follows)

    async def admit(self, session: Session, statement: Statement) -> Admission:
        """Prepare the session to run `statement` safely, or raise `DeniedError`."""
        catalog = self._catalog_for(session)
        reached = await self._inspect(session, catalog, statement)
        await self._avoid_harmful_checks(session, catalog, statement, reached)
        role_caveat = await self._choose_role(session, statement, reached)
        caveat = f"{role_caveat} {row_security_caveat(reached)}".strip()
        may_quote_passwords = (
            any(QUOTES_PASSWORDS.fullmatch(found.name) for found in reached)
            or statement.is_show
            # `current_setting()` alone does not count: row security calls it on ordinary tables.
            or "primary_conninfo" in statement.sql
        )
        return Admission(caveat, may_quote_passwords)

    async def check_definition(self, session: Session, definition: Statement) -> None:
        """Refuse a definition, such as a hypothetical index, that names anything harmful."""
        catalog = self._catalog_for(session)
        reached = await catalog.reach(session, definition.references, _schemas(session))
        self._refuse_harm(reached, definition)

    def _catalog_for(self, session: Session) -> Catalog:
        """Return the cached catalog, after dropping whatever may be out of date."""
        facts, last = session.facts, self._last_facts
        # Versions mean nothing on another server, and some definitions depend on the role.
        is_same_login = all(facts[key] == last.get(key) for key in ("server_started", "user"))
        is_full = max(len(self._definitions), len(self._catalog)) > _MAX_CACHE_ENTRIES
        start_again = is_full or not is_same_login
        if start_again:
            self._definitions = Definitions()
        # Any commit may have changed what a name means.
        if start_again or facts["commits"] != last["commits"]:
            self._catalog = self._new_catalog()
        self._last_facts = dict(facts)
        return self._catalog

    async def _inspect(self, session: Session, catalog: Catalog, statement: Statement) -> Reached:
        """Return all that the statement can reach, or refuse it if any of that is harmful.

        The first pass goes by names, which is cheap but finds too much. If it finds harm, the
        server's own parse of the statement tells which objects are really used.
        """
        schemas = _schemas(session)
        reached = await catalog.reach(session, statement.references, schemas)
        harmful = self._harmful(reached, statement)
        reads_closed = await self._closed_refusal(session, reached)
        # In another encoding, the server shortens and folds names differently from our parser.
        names_may_differ = session.facts["encoding"] != "UTF8" and not statement.sql.isascii()
        if not harmful and not reads_closed and not names_may_differ:
            return reached

        # If every overload of a called function is harmful, there is no need to ask the server.
        for found in harmful:
            step = reached[found]
            is_direct_call = not step.source and step.reference.kind == "function"
            if is_direct_call and set(catalog.objects_of(step.reference, schemas)) <= set(harmful):
                raise _refusal(found, reached)
        # The server's parse could run a domain's checks, so those must be safe first.
        if statement.runs_checks_when_parsed:
            inputs = [reference._replace(kind="input") for reference in type_references(reached)]
            self._refuse_harm(await catalog.reach(session, inputs, schemas), statement)
        exact = await _ask_server_for_references(session, statement)
        if exact is not None:
            reached = await catalog.reach(session, _with_sql_calls(exact, reached), schemas)
        self._refuse_harm(reached, statement)
        if refusal := await self._closed_refusal(session, reached):
            raise refusal
        return reached

    async def _closed_refusal(self, session: Session, reached: Reached) -> DeniedError | None:
        """Return the refusal of the nearest read of a column that --deny closes, if any."""
        if not self.closed_columns:
            return None
        closed = await self.closed_columns.find(session)
        for found in reached:
            if harm := closed_harm(found, closed):
                hint = "Read its other columns by name, from the table itself."
                return DeniedError(f"{found} {harm}.{_route_sentence(found, reached)}", hint)
        return None

    async def _avoid_harmful_checks(
        self, session: Session, catalog: Catalog, statement: Statement, reached: Reached
    ) -> None:
        """Turn off `constraint_exclusion` if a table's CHECK constraint is harmful.

        With that setting on, the planner evaluates parts of the constraint to see whether it can
        skip the table. The statement is refused if a function turns the setting on again.
        """
        checks = {check for found in reached for check in found.checks}
        if not checks:
            return
        references = checks | {step.reference for step in reached.values()}
        with_checks = await catalog.reach(session, references, _schemas(session))
        if self._harmful(with_checks, statement):
            if any(found.sets_constraint_exclusion for found in reached):
                self._refuse_harm(with_checks, statement)
            await session.set(constraint_exclusion="off")

    async def _choose_role(self, session: Session, statement: Statement, reached: Reached) -> str:
        """Switch a superuser to the read-only role where needed. Return a caveat for the reader.

        Users' functions and views run as that role, in case the guard has overlooked something.
        The login is kept only if all the code was checked and the role could change the answer.
        """
        allowed = [found for found in reached if self._is_allowed(found)]
        if allowed:  # such a function may take an advisory lock, which outlives the rollback
            session.clean_up.append("SELECT pg_catalog.pg_advisory_unlock_all()")
        if not session.facts["superuser"]:
            return ""

        unchecked = [found for found in allowed if not found.needs_login_role]
        role_matters = statement.depends_on_role or any(found.depends_on_role for found in reached)
        role_matters |= statement.is_write  # that role may not even plan a write
        runs_user_code = any(found.is_user_code for found in reached)
        if not unchecked and (role_matters or not runs_user_code):
            return ""
        # "$user" must keep its meaning, and row security must raise an error, not hide rows.
        path = ", ".join(map(quote_identifier, session.facts["schemas"]))
        await session.set(
            search_path=path, row_security="off", role=READ_ONLY_ROLE, then_parse=statement.sql
        )
        if not unchecked:
            return ""
        return f"Run as {READ_ONLY_ROLE} because of {unchecked[0]}: system views may show less."

    def _harmful(self, reached: Reached, statement: Statement) -> list[CatalogObject]:
        """Return the reached objects that must be refused, the nearest first."""
        return [
            found
            for found, step in reached.items()
            if found.harm
            and not self._is_allowed(found)
            and not _is_filtered_statistics(found, step, statement)
        ]

    def _refuse_harm(self, reached: Reached, statement: Statement) -> None:
        """Raise `DeniedError` for the nearest harmful object, if there is one."""
        if harmful := self._harmful(reached, statement):
            raise _refusal(harmful[0], reached)

    def _is_allowed(self, found: CatalogObject) -> bool:
        """Return whether the operator has trusted this function with --allow-function."""
        names = found.name, f"{found.schema}.{found.name}"
        return found.noun == "function" and not self._allowed.isdisjoint(names)


def _is_filtered_statistics(found: CatalogObject, step: Step, statement: Statement) -> bool:
    """Return whether this is pg_stats, read by the statement itself and always with a filter."""
    return str(found) == "view pg_stats" and not step.source and not statement.unfiltered_statistics


def _schemas(session: Session) -> frozenset[str]:
    """Return the search path, including schemas that only a SECURITY DEFINER function may use."""
    facts = session.facts
    return frozenset([*facts["schemas"], *split_search_path(facts["search_path"])])


def _with_sql_calls(exact: set[Reference], by_name: Reached) -> set[Reference]:
    """Mark the calls whose SQL was judged, unless their function is also reached another way."""
    judged = {found.oid for found, step in by_name.items() if step.reference.kind == "sql_call"}
    judged -= {found.oid for found in by_name if found.harm}
    return {
        one._replace(kind="sql_call") if one.kind == "function" and one.oid in judged else one
        for one in exact
    }


async def _ask_server_for_references(
    session: Session, statement: Statement
) -> set[Reference] | None:
    """Return exactly what a statement uses, or None if the server did not report that."""
    references = {Reference("value")}  # this stands for the built-in types
    for sql in (statement.without_explain, *statement.inner_sql):
        tree = await _ask_server_for_tree(session, sql)
        if not _PLANNABLE_TREE.match(tree):
            return None
        references |= in_tree(tree)
    return only_planned(references) if statement.is_write else references


async def _ask_server_for_tree(session: Session, sql: str) -> str:
    """Return the server's own parse tree of `sql`, in which every name is resolved.

    With `debug_print_parse` on, the server sends its parse tree as a log message. Nothing is run.
    """
    trees: list[str] = []

    def collect_tree(_connection: Any, message: Any) -> None:
        if (message.detail or "").startswith("{QUERY"):
            trees.append(message.detail)

    session.connection.add_log_listener(collect_tree)
    try:
        await session.set(
            debug_print_parse="on",
            debug_pretty_print="off",
            client_min_messages="log",
            then_parse=sql,
        )
        await anyio.lowlevel.checkpoint()  # asyncpg calls its listeners on the loop's next turn
    finally:
        session.connection.remove_log_listener(collect_tree)
    await session.set(debug_print_parse="off", client_min_messages="error")
    return " ".join(trees)


def _route(target: CatalogObject, reached: Reached) -> list[CatalogObject]:
    """Return the objects through which the statement reaches `target`, the nearest first."""
    route: list[CatalogObject] = []
    source = reached[target].source
    while source:
        route.insert(0, source)
        source = reached[source].source
    return route


def _route_sentence(target: CatalogObject, reached: Reached) -> str:
    """Return a space and a sentence that names the route, or an empty string if it is direct."""
    distinct_names = dict.fromkeys(map(str, _route(target, reached)))
    return f" It is reached through {' → '.join(distinct_names)}." if distinct_names else ""


def _refusal(harmful: CatalogObject, reached: Reached) -> DeniedError:
    """Return an error that names the object, its harm, the route to it and what to do."""
    route = _route(harmful, reached)
    problem = f"{harmful} {harmful.harm}.{_route_sentence(harmful, reached)}"
    functions = [found for found in [*route, harmful] if found.noun == "function"]
    if not route and harmful.name in SQL_ARGUMENTS:
        hint = "Write that SQL as a plain quoted constant, so that the guard can check it."
    elif functions:
        name = functions[0].display_name
        hint = f"If it is safe, the operator can pass --allow-function {name}."
    elif not route and "passwords" in harmful.harm:
        hint = _HINT_BY_RELATION.get(harmful.name, "Name its other columns.")
    else:
        hint = ""
    return DeniedError(problem, hint)
