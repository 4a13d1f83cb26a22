"""Each table's columns as a resource, at the URIs of @modelcontextprotocol/server-postgres."""

import json
from collections.abc import Sequence
from urllib.parse import quote

from mcp import MCPError
from mcp.server.mcpserver.resources.templates import ResourceSecurity
from mcp.types import Completion, CompletionArgument, Resource, ResourceTemplateReference

from handrail_core import Server
from handrail_postgres.operations.database import Database

_JSON = "application/json"
_MAX_COMPLETIONS = 100  # the protocol's limit


def register(server: Server, databases: Sequence[Database]) -> None:
    """Add a resource template for each database, with completion of its table names."""
    by_template = _by_template(databases)
    for template, database in by_template.items():
        _add_template(server, template, database)

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(ref: object, argument: CompletionArgument, _context: object) -> Completion:
        """Return the tables whose name or schema starts with what the user has typed."""
        if not isinstance(ref, ResourceTemplateReference) or ref.uri not in by_template:
            return Completion(values=[])
        names = await _table_names(server, ref.uri, by_template[ref.uri])
        typed = argument.value.casefold()
        matches = [name for name in names if f".{typed}" in f".{name.casefold()}"]
        return Completion(
            values=matches[:_MAX_COMPLETIONS],
            total=len(matches),
            has_more=len(matches) > _MAX_COMPLETIONS,
        )


async def list_tables(server: Server, databases: Sequence[Database]) -> list[Resource]:
    """Return a resource for each table of each database that answers. Fail only if none does."""
    resources = []
    failures = []
    for template, database in _by_template(databases).items():
        try:
            names = await _table_names(server, template, database)
        except MCPError as error:
            failures.append(error)
            continue
        for name in names:
            uri = template.replace("{table}", quote(name, safe=""))
            resources.append(Resource(uri=uri, name=f'"{name}" database schema', mime_type=_JSON))
    if len(failures) == len(databases):
        raise failures[-1]
    return resources


def _by_template(databases: Sequence[Database]) -> dict[str, Database]:
    """Return each database by the URI template of its tables."""
    by_template = {}
    for database in databases:
        base = database.target.origin
        # The official server's URIs name no database, so they stay valid for the first one.
        if database is not databases[0]:
            base += "/" + quote(database.target.name, safe="")
        by_template[base + "/{table}/schema"] = database
    return by_template


def _add_template(server: Server, template: str, database: Database) -> None:
    """Serve the columns of one database's tables at a URI template."""

    @server.resource(
        template,
        name=f"table in {database.target.name}",
        mime_type=_JSON,
        security=ResourceSecurity(exempt_params={"table"}),  # it is a name, never a path
    )
    async def columns(table: str) -> str:
        """The names and types of a table's columns. Outside public, write schema.table."""
        found = await database.columns(table)
        return json.dumps(found, ensure_ascii=False, separators=(",", ":"))


async def _table_names(server: Server, template: str, database: Database) -> list[str]:
    """Return a database's table names, with the same deadline and error handling as a call."""
    with server.answering("resource", template):
        return list(await database.relation_oids())
