"""One configured database, with a method for each thing that the tools can ask of it."""

import hashlib
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from handrail_core import DeniedError, HandrailError, InvalidInputError, NotFoundError, inert
from handrail_core.errors import suggest
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.dsn.password_command import PasswordCommand
from handrail_postgres.dsn.targets import Target
from handrail_postgres.guard.grammar import Statement, read_statement
from handrail_postgres.guard.verdict import Guard
from handrail_postgres.operations import export, health, plans, schema
from handrail_postgres.operations.inputs import checked_settings
from handrail_postgres.operations.kept import KEEP_SECONDS, KeptRuns
from handrail_postgres.operations.normalized import with_guessed_type
from handrail_postgres.operations.rows import Result, Run, Window, read_page, run_statement
from handrail_postgres.sqltext import load_query

if TYPE_CHECKING:
    from handrail_postgres.connection.pool import Pool

T = TypeVar("T")

_MAX_GUESSED_TYPES = 50
_RUN_AGAIN = (
    "This page is from a new run of the statement, so rows may repeat or be missing unless it has"
    f" a unique ORDER BY. A run is kept for {KEEP_SECONDS // 60} minutes, on one replica."
)


@dataclass(frozen=True)
class Policy:
    """What the operator has chosen for every database."""

    role: str | None = None
    lock_timeout: float = 5
    allowed_functions: Collection[str] = ()
    denied_columns: Sequence[str] = ()
    output_dir: Path | None = None


@dataclass(frozen=True)
class Request:
    """A caller's statement, with its parameters and its settings."""

    sql: str
    params: Sequence[Any] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> str:
        """A digest that is the same only for the same request."""
        text = json.dumps([self.sql, self.params, self.settings], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()


class Database:
    """A database behind its guard. Nothing is connected until the first call."""

    def __init__(
        self, target: Target, policy: Policy, password: PasswordCommand | None = None
    ) -> None:
        self.target = target
        self._policy = policy
        self._password = password
        self._guard = Guard(policy.allowed_functions, policy.denied_columns)
        self._kept = KeptRuns()
        self._open_pool: Pool | None = None

    @property
    def _pool(self) -> "Pool":
        """The connection pool. It is created at first use, since the driver is slow to import."""
        if self._open_pool is None:
            from handrail_postgres.connection.pool import Pool  # noqa: PLC0415

            policy = self._policy
            self._open_pool = Pool(self.target, policy.role, policy.lock_timeout, self._password)
        return self._open_pool

    async def close(self) -> None:
        """Close the connections, if any were opened."""
        if self._open_pool is not None:
            await self._open_pool.close()

    async def query(self, request: Request, window: Window, cursor: str) -> tuple[Run, Result]:
        """Return the rows in `window` and their run: a kept one that has them, or a new one."""
        if window.offset and (kept := self._kept.find(request.key, cursor, window.offset)):
            result = read_page(kept, window)
            if result.rows:
                return kept, result
        statement = read_statement(request.sql)

        async def check_and_run(session: Session) -> tuple[Run, Result]:
            admission = await self._guard.admit(session, statement)
            return await run_statement(session, statement, admission, request.params, window)

        run, result = await self._run(statement, request, check_and_run)
        # With limit, the last page's own note has said this, unless it gave a cursor.
        if window.offset and (cursor or not window.limit):
            result.caveat = f"{result.caveat} {_RUN_AGAIN}".lstrip()
        return run, result

    def keep(self, request: Request, run: Run, next_offset: int) -> None:
        """Keep a run for the call that asks for its next page."""
        self._kept.keep(request.key, run, next_offset)

    async def export(self, request: Request, window: Window, filename: str) -> export.Export:
        """Write a statement's rows to a new CSV file."""
        statement = read_statement(request.sql)

        async def check_and_write(session: Session) -> export.Export:
            admission = await self._guard.admit(session, statement)
            copy = await export.prepare(session, statement, request.params, window)
            return await export.write(session, copy, admission, self._policy.output_dir, filename)

        return await self._run(statement, request, check_and_write)

    async def explain(
        self, request: Request, indexes: Sequence[str], *, analyze: bool
    ) -> plans.Explanation:
        """Return a statement's plan, as if the hypothetical `indexes` existed."""
        sql = request.sql
        casts: list[str] = []
        while True:
            parsed = plans.parse_request(sql, request.params, indexes, analyze=analyze)
            try:
                found = await self._explain_once(parsed, request)
            except InvalidInputError as error:
                is_generic = not request.params and not analyze
                guess = with_guessed_type(parsed.statement.sql, error.problem)
                if not (is_generic and guess) or len(casts) == _MAX_GUESSED_TYPES:
                    raise
                sql, cast = guess
                casts.append(cast)
            else:
                if casts:
                    found.caveat += f" These types were guessed: {', '.join(casts)}."
                return found

    async def _explain_once(self, parsed: plans.PlanRequest, request: Request) -> plans.Explanation:
        """Plan a statement in one transaction."""
        work = partial(plans.explain, guard=self._guard, request=parsed)
        try:
            return await self._run(parsed.statement, request, work)
        except DeniedError as error:
            if parsed.statement.is_write and not error.hint:
                error.hint = (
                    "PostgreSQL plans a write only for a role that may make it. A SELECT with the"
                    " same FROM and WHERE finds its rows in the same way: explain that."
                )
            raise

    async def _run(
        self, statement: Statement, request: Request, work: Callable[[Session], Awaitable[T]]
    ) -> T:
        """Do the work for a caller's statement in one transaction, with the request's settings."""
        settings = checked_settings(request.settings)

        async def with_settings(session: Session) -> T:
            await session.set(**settings)
            result = await work(session)
            # An extension checks its settings only once it is loaded, and then drops a bad value
            # in silence. Setting them again turns that into an error.
            if not session.connection.is_closed():
                await session.set(**settings)
            return result

        # Send Parse along with BEGIN to save a round trip, unless parsing could run a domain's
        # CHECK before the guard has approved it, or could depend on a setting, as a time does.
        parse_early = "" if statement.runs_checks_when_parsed or settings else statement.sql
        async with self._suggesting_names(statement):
            return await self._pool.run(with_settings if settings else work, parse_early)

    @asynccontextmanager
    async def _suggesting_names(self, statement: Statement) -> AsyncIterator[None]:
        """Add a hint to an unknown-name error that has none, which saves the model a call."""
        try:
            yield
        except NotFoundError as error:
            if not error.hint:
                find_hint = partial(
                    schema.suggest_names, problem=error.problem, references=statement.references
                )
                with suppress(HandrailError):  # the first error matters more than its hint
                    error.hint = inert(await self._pool.run(find_hint))
                error.hint = error.hint or "describe_schema shows what there is."
            raise

    async def describe(self, pattern: str, max_bytes: int) -> schema.Description:
        """Describe the objects that match `pattern`, or the whole database if it is empty."""

        async def describe(session: Session) -> schema.Description:
            closed = await self._guard.closed_columns.find(session)
            return await schema.describe(session, pattern, max_bytes, closed)

        return await self._pool.run(describe)

    async def check_health(self, subjects: Collection[str]) -> list[health.Finding]:
        """Run the health checks of these subjects. One that fails does not stop the others."""
        findings = []
        for subject in subjects:
            for check in health.CHECKS[subject]:
                try:
                    finding = await self._pool.run(partial(health.run_check, check=check))
                except HandrailError as error:
                    if not self._pool.is_up:
                        raise
                    finding = health.Finding(check, obstacle=error.problem.partition("\n")[0])
                findings.append(finding)
        return findings

    async def relation_oids(self) -> dict[str, int]:
        """Return the OID of each table and view, by name. Outside `public`, it is `schema.name`."""
        return {
            f"{relation['schema']}.{relation['name']}".removeprefix("public."): relation["oid"]
            for relation in await self._pool.run(schema.list_relations)
            if relation["schema"] == "public" or not relation["is_system"]
        }

    async def columns(self, name: str) -> list[Record]:
        """Return the name and type of each column of a table or view."""
        oids = await self.relation_oids()
        oid = oids.get(name) or oids.get(name.removeprefix("public."))
        if not oid:
            raise NotFoundError(f"there is no table {name!r}.", "List the resources.")
        return await self._pool.run(
            lambda session: session.query_catalog(load_query("schema/resource"), oid=oid)
        )


def choose_database(databases: Sequence[Database], name: str) -> Database:
    """Return the database with this name, or the first one if the name is empty."""
    if not name:
        return databases[0]
    by_name = {database.target.name: database for database in databases}
    if name not in by_name:
        raise InvalidInputError(f"no database {name[:80]!r} is configured.", suggest(name, by_name))
    return by_name[name]
