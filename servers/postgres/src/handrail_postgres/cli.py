"""The `mcp-server-postgres` command."""

from pathlib import Path

import click

from handrail_core import Options, Server, option, server_command
from handrail_core.cli import split_commas
from handrail_postgres.dsn.password_command import PasswordCommand
from handrail_postgres.dsn.targets import find_targets
from handrail_postgres.operations.database import Database, Policy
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
    "--deny",
    multiple=True,
    callback=split_commas,
    metavar="COLUMNS",
    help="Close these columns, each as schema.table.column. Any part may hold *.",
)
@option(
    "--output-dir",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="The folder for query's CSV files. Without it, no file is written.",
)
@option(
    "--password-command",
    metavar="COMMAND",
    help="A shell command that prints the password, such as an IAM token, for new connections.",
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
    deny: tuple[str, ...],
    output_dir: Path | None,
    password_command: str | None,
    lock_timeout: float,
) -> Server:
    """Serve PostgreSQL databases, read-only.

    Without a URL, the database is taken from DATABASE_URL, or from PGHOST and libpq's other
    variables.
    """
    if output_dir:
        output_dir = output_dir.expanduser().absolute()
    policy = Policy(role, lock_timeout, allow_function, deny, output_dir)
    databases = []
    for target in find_targets([*urls, *database]):
        for secret in target.secrets:
            options.secrets.add(secret)
        password = None
        if password_command:
            password = PasswordCommand(password_command, target, options.secrets.add)
        databases.append(Database(target, policy, password))
    return create_server(databases, options)
