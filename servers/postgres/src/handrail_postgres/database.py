"""A database as the tools see it. The driver and the parser are imported at first use."""

from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import asynccontextmanager, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from handrail_core import HandrailError, InvalidInputError, NotFoundError, inert
from handrail_core.errors import suggest
from handrail_postgres import health, plans, schema
from handrail_postgres.connection.session import Ahead, Record, Session
from handrail_postgres.connection.targets import Target
from handrail_postgres.guard.grammar import Statement, read_statement
from handrail_postgres.guard.verdict import Guard
from handrail_postgres.reading import Result, Window, read
from handrail_postgres.sqltext import load

if TYPE_CHECKING:
    from handrail_postgres.connection.pool import Pool

_MOST_SAMPLED = 5
_SAMPLE = Window(max_bytes=100_000)


class Database:
    """Everything that can be asked of one database."""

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

    @cached_property
    def _pool(self) -> "Pool":
        from handrail_postgres.connection.pool import Pool  # noqa: PLC0415  (a quicker start)

        return Pool(self.target, self._role, self._lock_timeout)

    async def close(self) -> None:
        if "_pool" in vars(self):
            await self._pool.close()

    async def query(self, sql: str, params: Sequence[Any], window: Window) -> Result:
        statement = read_statement(sql)
        forecast = self._guard.forecast(statement)

        async def run(session: Session) -> Result:
            admission = await self._guard.admit(session, statement, forecast)
            at_once = statement.summarises and not window.offset
            result = await read(session, statement.sql, params, window, at_once=at_once)
            result.caveat = admission.caveat
            if admission.may_quote_passwords:
                result.mask_passwords()
            return result

        # Otherwise parsing runs nothing, and need not wait for the verdict.
        early_sql = "" if statement.runs_checks_when_parsed else statement.sql
        async with self._suggesting_names(statement):
            return await self._pool.run(run, Ahead(forecast and forecast.command, early_sql))

    async def explain(
        self, sql: str, params: Sequence[Any], indexes: Sequence[str], *, analyze: bool
    ) -> plans.Explanation:
        question = plans.read_question(sql, params, indexes, analyze=analyze)
        async with self._suggesting_names(question.statement):
            return await self._pool.run(
                partial(plans.explain, guard=self._guard, question=question)
            )

    @asynccontextmanager
    async def _suggesting_names(self, statement: Statement) -> AsyncIterator[None]:
        """Where PostgreSQL has no hint for an unknown name, ours saves the model a call."""
        try:
            yield
        except NotFoundError as error:
            if not error.hint:
                near = partial(schema.names_near, problem=error.problem, named=statement.references)
                with suppress(HandrailError):  # the error is whole without it
                    error.hint = inert(await self._pool.run(near))
                error.hint = error.hint or "describe_schema shows what there is."
            raise

    async def describe(self, pattern: str, max_bytes: int) -> schema.Description:
        found = await self._pool.run(lambda session: schema.describe(session, pattern, max_bytes))
        # A table that was never analysed has no typical values, so a few rows stand in for them.
        tables = [table for table in found.relations if table["kind"] in "rpm"]
        unknown = [table for table in tables if not table.get("statistics", True)]
        for table in unknown[:_MOST_SAMPLED]:
            with suppress(HandrailError):  # the description is whole without them
                sql = f"SELECT * FROM {table['sql_name']} LIMIT 3"  # noqa: S608  (quoted by the server)
                found.samples[table["oid"]] = await self.query(sql, (), _SAMPLE)
        return found

    async def check_health(self, subjects: Collection[str]) -> list[health.Finding]:
        findings = []
        for check in (check for subject in subjects for check in health.CHECKS[subject]):
            try:
                findings.append(await self._pool.run(partial(health.run_check, check=check)))
            except HandrailError as error:
                if not self._pool.is_up:
                    raise
                findings.append(health.Finding(check, obstacle=error.problem.partition("\n")[0]))
        return findings

    async def relations(self) -> dict[str, int]:
        """The OID of each table and view, by its name in a URI: bare only if it is in `public`."""
        return {
            f"{one['schema']}.{one['name']}".removeprefix("public."): one["oid"]
            for one in await self._pool.run(schema.list_relations)
            if one["schema"] == "public" or not one["is_system"]
        }

    async def columns(self, name: str) -> list[Record]:
        relations = await self.relations()
        if not (oid := relations.get(name) or relations.get(name.removeprefix("public."))):
            raise NotFoundError(f"there is no table {name!r}.", "List the resources.")
        return await self._pool.run(
            lambda session: session.catalog(load("schema/resource"), oid=oid)
        )


def choose(databases: Sequence[Database], name: str) -> Database:
    """The database of that name, or the first."""
    by_name = {database.target.name: database for database in databases}
    if name and name not in by_name:
        raise InvalidInputError(f"no database {name[:80]!r} is configured.", suggest(name, by_name))
    return by_name[name] if name else databases[0]
