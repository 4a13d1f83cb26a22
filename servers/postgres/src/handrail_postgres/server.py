"""All that the model sees: the tools and the prompts. The resources are in resources.py."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Annotated, Any, Literal

from pydantic import Field

from handrail_core import READS_LOCAL, Options, Server
from handrail_postgres.database import Database, choose
from handrail_postgres.health import CHECKS
from handrail_postgres.reading import Window
from handrail_postgres.render import health, plan, rows, schema
from handrail_postgres.resources import ServerWithTables

Value = str | bool | int | float | list[Any] | dict[str, Any] | None
Params = Annotated[list[Value] | None, Field(description="Values for $1, $2...")]
Subject = Literal["activity", "statements", "indexes", "vacuum", "sequences", "replication"]

_MOST_ROWS = 2**31 - 2


def create_server(databases: Sequence[Database], options: Options) -> Server:
    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for database in databases:
                await database.close()

    instructions = "Read-only PostgreSQL. Call describe_schema before writing SQL."
    if len(databases) > 1:
        names = ", ".join(database.target.name for database in databases)
        instructions += f" Pass database to choose from: {names}. The first is the default."
    server = ServerWithTables(databases, options, instructions=instructions, lifespan=lifespan)
    _add_tools(server, databases)
    _add_prompts(server)
    return server


def _add_tools(server: Server, databases: Sequence[Database]) -> None:
    max_output = server.options.max_output

    @server.tool(annotations=READS_LOCAL)
    async def query(
        sql: str,
        params: Params = None,
        limit: Annotated[int | None, Field(ge=1, le=_MOST_ROWS, description="Most rows")] = None,
        offset: Annotated[int, Field(ge=0, le=_MOST_ROWS, description="Rows to skip")] = 0,
        format: Literal["table", "json"] = "table",  # noqa: A002  (the word that a model expects)
        database: str = "",
    ) -> list[str]:
        """Run one read-only PostgreSQL statement: SELECT, VALUES, TABLE, SHOW or EXPLAIN.

        Values read as in psql, between bars. Bare NULL is null; a cell in quotes is a JSON string.
        """
        window = Window(max_output, limit, offset)
        result = await choose(databases, database).query(sql, params or (), window)
        return rows.as_json(result, window) if format == "json" else rows.as_table(result, window)

    @server.tool(annotations=READS_LOCAL)
    async def describe_schema(
        table: Annotated[str, Field(description="Names, a schema, or globs: sales.order*")] = "",
        database: str = "",
    ) -> str:
        """Describe the whole database: tables, views, columns, keys, enums and functions.

        With table: also indexes, defaults, constraints, definitions and typical values.
        """
        found = await choose(databases, database).describe(table.strip(), max_output)
        return schema.describe(found, max_output, [one.target.name for one in databases])

    @server.tool(annotations=READS_LOCAL)
    async def explain_query(
        sql: str,
        params: Params = None,
        analyze: Annotated[bool, Field(description="Run it, for real times and rows")] = False,
        hypothetical_indexes: Annotated[
            list[str] | None,
            Field(description="Plan as if these existed: CREATE INDEX ON t (a, b). Needs HypoPG"),
        ] = None,
        database: str = "",
    ) -> str:
        """Show the plan of a SELECT, naming its costliest nodes and bad row estimates."""
        found = await choose(databases, database).explain(
            sql, params or (), hypothetical_indexes or (), analyze=analyze
        )
        return plan.explanation(found)

    @server.tool(annotations=READS_LOCAL)
    async def check_health(
        check: Annotated[Subject | None, Field(description="Default: all")] = None,
        database: str = "",
    ) -> str:
        """Check the database's health.

        Finds blocked and long queries, the slowest statements, unused, duplicate and missing
        indexes, vacuum and wraparound debt, sequences near their end, and replication lag.
        """
        findings = await choose(databases, database).check_health([check] if check else CHECKS)
        return health.report(findings, alone=check is not None)


def _add_prompts(server: Server) -> None:
    @server.prompt()
    def answer_question(question: str) -> str:
        """Answer a question from the data, and show the SQL."""
        return (
            f"Answer this from the database: {question}\n\n"
            "Call describe_schema, then again with the tables that matter, to see their values."
            " Aggregate in SQL rather than reading rows. Check that no join multiplies rows, and"
            " mind NULLs and the time zone. Give the answer, the SQL, and what you assumed."
        )

    @server.prompt()
    def speed_up_query(sql: str) -> str:
        """Find why a query is slow, and test the remedies without changing anything."""
        return (
            f"Make this query faster:\n\n{sql}\n\n"
            "Call explain_query with analyze=true, and describe_schema for the tables in the costly"
            " nodes. Try rewrites, and check that they return the same rows. Try indexes with"
            " hypothetical_indexes. Report the cause, each remedy with its cost before and after,"
            " and the statements for an administrator to run."
        )
