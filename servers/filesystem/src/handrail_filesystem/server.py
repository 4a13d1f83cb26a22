"""Puts the filesystem server together from its tools and resources."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from handrail_core import Options, Server
from handrail_core.files.workspace import Workspace
from handrail_filesystem.client_roots import ClientRoots
from handrail_filesystem.tools import listing, reading, resources, searching, writing
from handrail_filesystem.write.journal import Journal


def create_server(workspace: Workspace, journal: Journal, options: Options) -> Server:
    """Return a server for the directories of `workspace`. It closes `journal` when it stops."""

    @asynccontextmanager
    async def close_journal(_server: object) -> AsyncIterator[None]:
        with closing(journal):
            yield

    # A client may never widen the directories that were named, or choose any over HTTP.
    uses_client_roots = not workspace.roots and not options.remote
    server = Server(
        "filesystem",
        options,
        lifespan=close_journal,
        middleware=[ClientRoots(workspace)] if uses_client_roots else [],
        media_type_of=resources.media_type_of,
    )
    reading.register(server, workspace)
    listing.register(server, workspace)
    searching.register(server, workspace)
    writing.register(server, workspace, journal)
    resources.register(server, workspace)
    return server
