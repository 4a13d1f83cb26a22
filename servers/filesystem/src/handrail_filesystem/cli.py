"""The `mcp-server-filesystem` command: reads the options and builds the server."""

import logging
import os
from contextlib import suppress

import click
import platformdirs

from handrail_core import InvalidInputError, Options, Server, option, server_command
from handrail_core.files.workspace import Policy, Workspace, usable_roots
from handrail_core.sandbox import landlock
from handrail_filesystem.server import create_server
from handrail_filesystem.write.journal import DEFAULT_MEGABYTES, Journal

logger = logging.getLogger(__name__)


@server_command("handrail-filesystem", writes=True)
@click.argument("directories", nargs=-1, type=click.Path(readable=False), envvar="MCP_DIRECTORIES")
@option(
    "--read-only-root",
    multiple=True,
    type=click.Path(readable=False),
    metavar="DIR",
    help="Allow a directory for reading only. It may be inside another. Repeatable.",
)
@option(
    "--deny",
    multiple=True,
    metavar="GLOB",
    help="Hide what matches, at any depth, with its contents. Repeatable.",
)
@option("--allow-secrets", is_flag=True, help="Let .env files, keys and credentials be read.")
@option(
    "--allow-git-config", is_flag=True, help="Let .git, git's settings and its hooks be changed."
)
@option(
    "--allow-autorun",
    is_flag=True,
    help="Let what hosts, shells and the desktop run unasked be changed.",
)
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
    help="The size limit of the undo journal. One change may use half of it.",
)
@option("--no-landlock", is_flag=True, help="Do not confine the process with Linux's Landlock.")
def main(
    options: Options,
    directories: tuple[str, ...],
    read_only_root: tuple[str, ...],
    deny: tuple[str, ...],
    allow_secrets: bool,
    allow_git_config: bool,
    allow_autorun: bool,
    journal: str | None,
    journal_size: int,
    no_landlock: bool,
) -> Server:
    """Serve the files in DIRECTORIES, or in the client's roots if none is given."""
    roots = usable_roots(directories, read_only=options.read_only)
    roots += usable_roots(read_only_root, read_only=True, required=True)
    if not roots and (directories or options.remote):
        raise InvalidInputError("there is no directory to serve.", "Name one that exists.")
    state = platformdirs.user_state_dir("handrail", appauthor=False)
    folder = os.path.abspath(os.path.expanduser(journal or os.path.join(state, "journal")))
    undo_journal = Journal(folder, journal_size)
    own_files = [folder]  # the tools must not reach these, even inside an allowed directory
    if options.audit_log:
        own_files.append(str(options.audit_log))
    policy = Policy(deny, allow_secrets, allow_git_config, own_files, allow_autorun)
    workspace = Workspace(roots, policy)
    server = create_server(workspace, undo_journal, options)

    # A client's roots may change, and Landlock could not follow them.
    if roots and not no_landlock:
        _confine(options, workspace, undo_journal)
    return server


def _confine(options: Options, workspace: Workspace, journal: Journal) -> None:
    """Ask the kernel to keep this process inside the roots and the journal, where it can."""
    readable = [root.path for root in workspace.roots]
    writable = [root.path for root in workspace.roots if not root.read_only]
    if writable:
        with suppress(OSError):  # the first change will report the problem
            journal.make_folders()
        writable.append(journal.path)
    is_confined = landlock.confine(options, readable=readable, writable=writable)
    logger.info("Landlock is %s.", "on" if is_confined else "not available")
