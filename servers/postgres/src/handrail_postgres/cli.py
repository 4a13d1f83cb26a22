"""The `mcp-server-postgres` command."""

import click

from handrail_core import Options, Server, option, server_command
from handrail_core.cli import split_commas
from handrail_postgres.dsn.targets import find_targets
from handrail_postgres.operations.database import Database
from handrail_postgres.server import create_server


@server_command("handrail-postgres")
@click.argument("urls", nargs=-1, metavar="[[NAME=]URL]...")
@option(
    "--database",
    multiple=True,
    metavar="NAME=URL",
    help="One more database. In the environment, separate several with spaces.",
)
@option("--role", help="Act as this role, which the login must be a member of.")
@option(
    "--allow-function",
    multiple=True,
    callback=split_commas,
    metavar="NAMES",
    help="Trust these functions, each as name or schema.name, whatever they do.",
)
@option(
    "--lock-timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=5.0,
    metavar="SECONDS",
    help="How long a statement may wait for a lock. --timeout limits its whole run.",
)
def main(
    options: Options,
    urls: tuple[str, ...],
    database: tuple[str, ...],
    role: str | None,
    allow_function: tuple[str, ...],
    lock_timeout: float,
) -> Server:
    """Serve PostgreSQL databases, read-only.

    Without a URL, the database is taken from DATABASE_URL, or from PGHOST and libpq's other
    variables.
    """
    targets = find_targets([*urls, *database])
    for target in targets:
        for secret in target.secrets:
            options.secrets.add(secret)
    databases = [Database(target, role, lock_timeout, allow_function) for target in targets]
    return create_server(databases, options)
