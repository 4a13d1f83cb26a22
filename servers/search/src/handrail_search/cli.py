"""The command line: it builds the index and the server from the options."""

import hashlib
from pathlib import Path

import click
import platformdirs

from handrail_core import Options, Server, option, server_command
from handrail_core.files.workspace import Policy, Workspace, usable_roots
from handrail_core.sandbox import landlock
from handrail_search.index.library import Library
from handrail_search.index.storage import Index
from handrail_search.server import create_server


@server_command("handrail-search")
@click.argument(
    "directories",
    nargs=-1,
    required=True,
    type=click.Path(readable=False),
    envvar="MCP_DIRECTORIES",
)
@option(
    "--deny",
    multiple=True,
    metavar="GLOB",
    help="Leave out what matches, at any depth, and all that is in it. Repeatable.",
)
@option("--allow-secrets", is_flag=True, help="Index .env files, keys and credentials too.")
@option(
    "--index-dir", metavar="DIR", help="Keep the index here, and not in the user's cache folder."
)
@option(
    "--no-landlock",
    is_flag=True,
    help="Do not add Linux's Landlock as a second wall around the jail.",
)
def main(
    options: Options,
    directories: tuple[str, ...],
    deny: tuple[str, ...],
    allow_secrets: bool,
    index_dir: str | None,
    no_landlock: bool,
) -> Server:
    """Search the docs and code in DIRECTORIES."""
    cache = platformdirs.user_cache_path("handrail", appauthor=False) / "search"
    folder = Path(index_dir or cache).expanduser().absolute()
    own_files = [str(path) for path in (folder, options.audit_log) if path]
    policy = Policy(deny, allow_secrets, own_files=own_files)
    workspace = Workspace(usable_roots(directories, read_only=True, required=True), policy)

    # Servers share an index only if they may see the same files.
    roots = [root.path for root in workspace.roots]
    index = Index(
        folder, f"{_short_hash(sorted(roots))}-{_short_hash(sorted(deny), allow_secrets)}"
    )
    index.remove_other_versions()
    library = Library(workspace, index)
    if not no_landlock:
        landlock.confine(options, readable=roots, writable=[str(folder)])
    return create_server(library, options)


def _short_hash(*values: object) -> str:
    """Return a short name that stands for some values."""
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:12]
