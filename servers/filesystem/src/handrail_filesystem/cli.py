"""The command `mcp-server-filesystem`."""

import logging
import os
from contextlib import suppress

import click
import platformdirs

from handrail_core import InvalidInputError, Options, Server, option, server_command
from handrail_core.files.workspace import Policy, Workspace, usable_roots
from handrail_core.sandbox import landlock
from handrail_filesystem.journal import DEFAULT_MEGABYTES, Journal
from handrail_filesystem.server import create_server

logger = logging.getLogger(__name__)


@server_command("handrail-filesystem", writes=True)
@click.argument("directories", nargs=-1, type=click.Path(readable=False), envvar="MCP_DIRECTORIES")
@option(
    "--read-only-root",
    multiple=True,
    type=click.Path(readable=False),
    metavar="DIR",
    help="Allow a directory for reading alone. It may lie inside another. Repeatable.",
)
@option(
    "--deny",
    multiple=True,
    metavar="GLOB",
    help="Hide what matches, at any depth, and all that is in it. Repeatable.",
)
@option("--allow-secrets", is_flag=True, help="Let .env files, keys and credentials be read.")
@option("--allow-git-config", is_flag=True, help="Let .git/hooks and .git/config be changed.")
@option(
    "--journal",
    metavar="DIR",
    help="Keep the undo journal here, and not in the user's state folder.",
)
@option(
    "--journal-size",
    type=click.IntRange(min=1),
    default=DEFAULT_MEGABYTES,
    metavar="MB",
    help="The most that the undo journal keeps. One change may take half.",
)
@option("--no-landlock", is_flag=True, help="Do without Linux's second wall around the jail.")
def main(
    options: Options,
    directories: tuple[str, ...],
    read_only_root: tuple[str, ...],
    deny: tuple[str, ...],
    allow_secrets: bool,
    allow_git_config: bool,
    journal: str | None,
    journal_size: int,
    no_landlock: bool,
) -> Server:
    """Serve the files in DIRECTORIES; with none, those in the client's roots."""
    roots = usable_roots(directories, read_only=options.read_only)
    roots += usable_roots(read_only_root, read_only=True, required=True)
    if not roots and (directories or options.remote):
        raise InvalidInputError("there is no directory to serve.", "Name one that exists.")
    state = platformdirs.user_state_dir("handrail", appauthor=False)
    folder = os.path.abspath(os.path.expanduser(journal or os.path.join(state, "journal")))
    undo = Journal(folder, journal_size)
    own_files = [folder, *([str(options.audit_log)] if options.audit_log else [])]
    workspace = Workspace(roots, Policy(deny, allow_secrets, allow_git_config, own_files))
    server = create_server(workspace, undo, options)

    # A client's roots may change, and Landlock could not follow them.
    if roots and not no_landlock:
        if writable := [root.path for root in workspace.roots if not root.read_only]:
            with suppress(OSError):  # the first change will say why it cannot be made
                undo.make_folders()
            writable.append(folder)
        readable = [root.path for root in workspace.roots]
        walled = landlock.confine(options, readable=readable, writable=writable)
        logger.info("Landlock is %s.", "on" if walled else "not available")
    return server
