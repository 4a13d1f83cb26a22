"""Each table's columns as a resource, at the URIs of @modelcontextprotocol/server-postgres."""

import json
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from mcp import MCPError
from mcp.server.mcpserver.resources.templates import ResourceSecurity
from mcp.types import Completion, CompletionArgument, Resource, ResourceTemplateReference

from handrail_core import Options, Server
from handrail_postgres.database import Database

_JSON = "application/json"


class ServerWithTables(Server):
    """A server whose list of resources is read from the databases, not declared."""

    def __init__(self, databases: Sequence[Database], options: Options, **settings: Any) -> None:
        super().__init__("postgres", options, **settings)
        # A URI of the peer's names no database, so only the first can do without.
        self._by_template = {
            database.target.origin
            + (f"/{quote(database.target.name, safe='')}" if at else "")
            + "/{table}/schema": database
            for at, database in enumerate(databases)
        }
        for template, database in self._by_template.items():
            self._add_template(template, database)
        self.completion()(self._complete)  # type: ignore[no-untyped-call]

    def _add_template(self, template: str, database: Database) -> None:
        @self.resource(
            template,
            name=f"table in {database.target.name}",
            mime_type=_JSON,
            security=ResourceSecurity(exempt_params={"table"}),  # a name, never a path
        )
        async def columns(table: str) -> str:
            """The names and types of a table's columns. Outside public, write schema.table."""
            found = await database.columns(table)
            return json.dumps(found, ensure_ascii=False, separators=(",", ":"))

    async def list_resources(self) -> list[Resource]:
        return [
            Resource(
                uri=template.replace("{table}", quote(name, safe="")),
                name=f'"{name}" database schema',
                mime_type=_JSON,
            )
            for template, names in (await self._tables(list(self._by_template))).items()
            for name in names
        ]

    async def _complete(self, about: object, argument: CompletionArgument, _: object) -> Completion:
        if not (isinstance(about, ResourceTemplateReference) and about.uri in self._by_template):
            return Completion(values=[])
        names, typed = (await self._tables([about.uri]))[about.uri], argument.value.casefold()
        matches = [name for name in names if f".{typed}" in f".{name.casefold()}"]
        return Completion(values=matches[:100], total=len(matches), has_more=bool(matches[100:]))

    async def _tables(self, templates: list[str]) -> dict[str, list[str]]:
        """The tables of each database that answers; an error only if none does."""
        tables: dict[str, list[str]] = {}
        for template in templates:
            try:
                with self.answering("resource", template):
                    tables[template] = list(await self._by_template[template].relations())
            except MCPError:
                if not tables and template == templates[-1]:
                    raise
        return tables
