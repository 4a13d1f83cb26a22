"""The tools that query a database, describe its schema, explain plans and check its health."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, WithJsonSchema

from handrail_core import READS_LOCAL, Server, current_call
from handrail_postgres.operations.database import Database, Request, choose_database
from handrail_postgres.operations.health import CHECKS
from handrail_postgres.operations.rows import Window
from handrail_postgres.render import health, plan, rows, schema

# Text can spell any value, so the schema asks for text. Other JSON values are taken too.
Value = Annotated[
    str | bool | int | float | list[Any] | dict[str, Any] | None, WithJsonSchema({"type": "string"})
]
Params = Annotated[list[Value] | None, Field(description="Values for $1, $2...")]
Settings = Annotated[
    dict[str, str | bool | int | float] | None,
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "string"}}),
    Field(description="For this call: enable_*, work_mem, hnsw.ef_search, timezone..."),
]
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
        cursor: Annotated[str, Field(description="From the last page's note")] = "",
        filename: Annotated[str, Field(description="Write all rows to this new .csv file")] = "",
        settings: Settings = None,
        format: Literal["table", "json"] = "table",  # noqa: A002  (the word that a model expects)
        database: str = "",
    ) -> list[str]:
        """Run one read-only PostgreSQL statement: SELECT, VALUES, TABLE, SHOW or EXPLAIN.

        Values are as psql prints them, separated by |. Bare NULL is null; a quoted cell is a JSON
        string.
        """
        window = Window(current_call().max_output, limit, offset)
        chosen = choose_database(databases, database)
        request = Request(sql, params or (), settings or {})
        if filename:
            return [rows.exported(await chosen.export(request, window, filename))]
        run, result = await chosen.query(request, window, cursor)
        page = rows.as_json(result, window) if format == "json" else rows.as_table(result, window)
        if result.keeps_rows_after(page.shown):
            chosen.keep(request, run, offset + page.shown)
        return page.blocks

    @server.tool(annotations=READS_LOCAL)
    async def describe_schema(
        table: Annotated[
            str, Field(description="Table or column names, a schema, or globs: sales.order*")
        ] = "",
        database: str = "",
    ) -> str:
        """Describe the whole database: tables, views, columns, keys, enums and functions.

        With table, also show indexes, defaults, constraints, definitions and sampled categories.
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
        settings: Settings = None,
        database: str = "",
    ) -> str:
        """Show a statement's plan, naming its costliest nodes and bad row estimates.

        A write is planned, never run. $1 without params gives the generic plan.
        """
        found = await choose_database(databases, database).explain(
            Request(sql, params or (), settings or {}), hypothetical_indexes or (), analyze=analyze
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
