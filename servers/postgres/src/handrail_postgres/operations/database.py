"""One configured database, with a method for each thing that the tools can ask of it."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from handrail_core import HandrailError, InvalidInputError, NotFoundError, inert
from handrail_core.errors import suggest
from handrail_postgres.connection.session import Record, Session
from handrail_postgres.dsn.targets import Target
from handrail_postgres.guard.grammar import Statement, read_statement
from handrail_postgres.guard.verdict import Guard
from handrail_postgres.operations import health, plans, schema
from handrail_postgres.operations.rows import Result, Window, read_rows
from handrail_postgres.sqltext import load_query

if TYPE_CHECKING:
    from handrail_postgres.connection.pool import Pool

_MAX_SAMPLED_TABLES = 5
_SAMPLE_WINDOW = Window(max_bytes=100_000)
_KINDS_THAT_STORE_ROWS = ("r", "p", "m")  # table, partitioned table, materialized view


class Database:
    """A database behind its guard. Nothing is connected until the first call."""

    def __init__(
        self,
        target: Target,
        role: str | None = None,
        lock_timeout: float = 5,
        allowed_functions: Collection[str] = (),
    ) -> None:
        self.target = target
        self._role = role
        self._lock_timeout = lock_timeout
        self._guard = Guard(allowed_functions)
        self._open_pool: Pool | None = None

    @property
    def _pool(self) -> "Pool":
        """The connection pool. It is created at first use, since the driver is slow to import."""
        if self._open_pool is None:
            from handrail_postgres.connection.pool import Pool  # noqa: PLC0415

            self._open_pool = Pool(self.target, self._role, self._lock_timeout)
        return self._open_pool

    async def close(self) -> None:
        """Close the connections, if any were opened."""
        if self._open_pool is not None:
            await self._open_pool.close()

    async def query(self, sql: str, params: Sequence[Any], window: Window) -> Result:
        """Check a statement with the guard, run it, and return the rows in `window`."""
        statement = read_statement(sql)

        async def check_and_run(session: Session) -> Result:
            """Do the work of one transaction. The pool repeats it if the server restarts."""
            admission = await self._guard.admit(session, statement)
            at_once = statement.has_small_result and not window.offset
            result = await read_rows(session, statement.sql, params, window, at_once=at_once)
            result.caveat = admission.caveat
            if admission.may_quote_passwords:
                result.mask_passwords()
            return result

        # Send Parse along with BEGIN to save a round trip, unless parsing could run a domain's
        # CHECK before the guard has approved it.
        parse_early = "" if statement.runs_checks_when_parsed else statement.sql
        async with self._suggesting_names(statement):
            return await self._pool.run(check_and_run, parse_early)

    async def explain(
        self, sql: str, params: Sequence[Any], indexes: Sequence[str], *, analyze: bool
    ) -> plans.Explanation:
        """Return a statement's plan, as if the hypothetical `indexes` existed."""
        request = plans.parse_request(sql, params, indexes, analyze=analyze)
        async with self._suggesting_names(request.statement):
            return await self._pool.run(partial(plans.explain, guard=self._guard, request=request))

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
        found = await self._pool.run(partial(schema.describe, pattern=pattern, max_bytes=max_bytes))
        # A table that was never analysed has no typical values, so show a few rows instead.
        unanalysed = [
            table
            for table in found.relations
            if table["kind"] in _KINDS_THAT_STORE_ROWS
            and "statistics" in table
            and not table["statistics"]
        ]
        for table in unanalysed[:_MAX_SAMPLED_TABLES]:
            with suppress(HandrailError):  # the description is still useful without the rows
                sql = f"SELECT * FROM {table['sql_name']} LIMIT 3"  # noqa: S608  (quoted by the server)
                found.samples[table["oid"]] = await self.query(sql, (), _SAMPLE_WINDOW)
        return found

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
