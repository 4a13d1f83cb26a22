"""Puts the Postgres server together from its tools, resources and prompts."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from handrail_core import Options, Server
from handrail_postgres.operations.database import Database
from handrail_postgres.tools import prompts, queries, resources


def create_server(databases: Sequence[Database], options: Options) -> Server:
    """Return a server for these databases. The first is the default, and all close with it."""

    @asynccontextmanager
    async def close_databases(_server: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            for database in databases:
                await database.close()

    instructions = "Read-only PostgreSQL. Call describe_schema before writing SQL."
    if len(databases) > 1:
        names = ", ".join(database.target.name for database in databases)
        instructions += f" Pass database to choose from: {names}. The first is the default."
    server = Server(
        "postgres",
        options,
        instructions=instructions,
        lifespan=close_databases,
        find_resources=partial(resources.list_tables, databases=databases),
    )
    queries.register(server, databases)
    resources.register(server, databases)
    prompts.register(server)
    return server
