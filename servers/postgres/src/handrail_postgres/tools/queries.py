"""The tools that query a database, describe its schema, explain plans and check its health."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from handrail_core import READS_LOCAL, Server, current_call
from handrail_postgres.operations.database import Database, choose_database
from handrail_postgres.operations.health import CHECKS
from handrail_postgres.operations.rows import Window
from handrail_postgres.render import health, plan, rows, schema

# Text can spell any value, so the schema asks for text. Other JSON values are taken too.
Value = Annotated[
    str | bool | int | float | list[Any] | dict[str, Any] | None, WithJsonSchema({"type": "string"})
]
Params = Annotated[list[Value] | None, Field(description="Values for $1, $2...")]
Subject = Literal["activity", "statements", "indexes", "vacuum", "sequences", "replication"]

_MAX_ROWS = 2**31 - 2  # the protocol counts rows in 32 bits, and we ask for one more


def register(server: Server, databases: Sequence[Database]) -> None:
    """Add the four tools to the server."""

    @server.tool(annotations=READS_LOCAL)
    async def query(
        sql: str,
        params: Params = None,
        limit: Annotated[int | None, Field(ge=1, le=_MAX_ROWS, description="Maximum rows")] = None,
        offset: Annotated[int, Field(ge=0, le=_MAX_ROWS, description="Rows to skip")] = 0,
        format: Literal["table", "json"] = "table",  # noqa: A002  (the word that a model expects)
        database: str = "",
    ) -> list[str]:
        """Run one read-only PostgreSQL statement: SELECT, VALUES, TABLE, SHOW or EXPLAIN.

        Values are as psql prints them, separated by |. Bare NULL is null; a quoted cell is a JSON
        string.
        """
        window = Window(current_call().max_output, limit, offset)
        result = await choose_database(databases, database).query(sql, params or (), window)
        return rows.as_json(result, window) if format == "json" else rows.as_table(result, window)

    @server.tool(annotations=READS_LOCAL)
    async def describe_schema(
        table: Annotated[str, Field(description="Names, a schema, or globs: sales.order*")] = "",
        database: str = "",
    ) -> str:
        """Describe the whole database: tables, views, columns, keys, enums and functions.

        With table, also show indexes, defaults, constraints, definitions and typical values.
        """
        max_bytes = current_call().max_output
        found = await choose_database(databases, database).describe(table.strip(), max_bytes)
        return schema.describe(found, max_bytes, [one.target.name for one in databases])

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
        found = await choose_database(databases, database).explain(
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
        indexes, overdue vacuums, wraparound risk, sequences near their end, and replication lag.
        """
        subjects = [check] if check else list(CHECKS)
        findings = await choose_database(databases, database).check_health(subjects)
        return health.report(findings, one_subject=check is not None)
