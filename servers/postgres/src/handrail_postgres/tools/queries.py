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
Params = Annotated[list[Value] | None, Field(description="$1, $2...")]
Settings = Annotated[
    dict[str, str | bool | int | float] | None,
    WithJsonSchema({"type": "object", "additionalProperties": {"type": "string"}}),
    Field(description="As SET LOCAL"),
]
Subject = Literal["activity", "statements", "indexes", "vacuum", "sequences", "replication"]

_MAX_ROWS = 2**31 - 2  # the protocol counts rows in 32 bits, and we ask for one more
# The tool list is paid for at every turn, so bounds that nobody meets are checked but not shown.
Rows = Annotated[int, Field(ge=0, le=_MAX_ROWS), WithJsonSchema({"type": "integer"})]
Limit = Annotated[int, Field(ge=1, le=_MAX_ROWS), WithJsonSchema({"type": "integer"})]


def register(server: Server, databases: Sequence[Database]) -> None:
    """Add the four tools to the server."""

    @server.tool(annotations=READS_LOCAL)
    async def query(
        sql: str,
        params: Params = None,
        limit: Limit | None = None,
        offset: Rows = 0,
        cursor: str = "",
        filename: Annotated[str, Field(description="Write all rows to this .csv")] = "",
        settings: Settings = None,
        format: Literal["table", "json"] = "table",  # noqa: A002  (the word that a model expects)
        database: str = "",
    ) -> list[str]:
        """Run one read-only PostgreSQL statement. Bare NULL is null; a quoted cell is JSON."""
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
        table: Annotated[str, Field(description="Table, column or schema names, or globs")] = "",
        database: str = "",
    ) -> str:
        """Describe all tables, keys, types and functions; with table, in full detail."""
        max_bytes = current_call().max_output
        found = await choose_database(databases, database).describe(table.strip(), max_bytes)
        return schema.describe(found, max_bytes, [one.target.name for one in databases])

    @server.tool(annotations=READS_LOCAL)
    async def explain_query(
        sql: str,
        params: Params = None,
        analyze: Annotated[bool, Field(description="Run it")] = False,
        hypothetical_indexes: Annotated[
            list[str] | None,
            Field(description="CREATE INDEX statements; needs HypoPG"),
        ] = None,
        settings: Settings = None,
        database: str = "",
    ) -> str:
        """Show a plan, its costliest nodes and bad estimates. A write is planned, never run."""
        found = await choose_database(databases, database).explain(
            Request(sql, params or (), settings or {}), hypothetical_indexes or (), analyze=analyze
        )
        return plan.explanation(found)

    @server.tool(annotations=READS_LOCAL)
    async def check_health(
        check: Subject | None = None,
        database: str = "",
    ) -> str:
        """Find locks, slow queries, unused or missing indexes and other faults. Default: all."""
        subjects = [check] if check else list(CHECKS)
        findings = await choose_database(databases, database).check_health(subjects)
        return health.report(findings, one_subject=check is not None)
