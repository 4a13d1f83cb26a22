"""A query tool on our core with nothing else: one connection, and no guard, transaction or cap."""

import asyncpg
import click

from handrail_core import READS_LOCAL, Server, server_command


@server_command("handrail-core")
@click.argument("url")
def main(options, url):
    server, connections = Server("bare", options), []

    @server.tool(annotations=READS_LOCAL)
    async def query(sql: str) -> str:
        """Run a statement."""
        if not connections:
            connections.append(await asyncpg.connect(url, statement_cache_size=0))
            for kind in ("int4", "numeric", "timestamptz"):  # text is the quickest to print
                await connections[0].set_builtin_type_codec(
                    kind, schema="pg_catalog", codec_name="text", format="text"
                )
        rows = await connections[0].fetch(sql)
        return "\n".join(["|".join([value or "NULL" for value in row]) for row in rows])

    return server


main()
