"""Puts the filesystem server together from its tools and resources."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress

import anyio
from anyio.to_thread import run_sync

from handrail_core import HandrailError, Options, Server
from handrail_core.documents import DocumentReader
from handrail_core.files.workspace import Workspace
from handrail_filesystem.client_roots import ClientRoots
from handrail_filesystem.read.seen import SeenFiles
from handrail_filesystem.search.sharing import sieve_workers
from handrail_filesystem.tools import arranging, listing, reading, resources, searching, writing
from handrail_filesystem.tools.changing import Changes
from handrail_filesystem.turns import Turns
from handrail_filesystem.write.journal import Journal
from handrail_filesystem.write.operations import Writer
from handrail_filesystem.write.undo import sweep

_INSTRUCTIONS = (
    "The files in the user's allowed directories. Use it to read, find, edit, move or delete them;"
    " changes can be undone."
)


def create_server(workspace: Workspace, journal: Journal, options: Options) -> Server:
    """Return a server for the directories of `workspace`. It closes `journal` when it stops."""
    documents = DocumentReader()
    workers = sieve_workers([root.path for root in workspace.roots])

    def sweep_at_start() -> None:
        with suppress(HandrailError):  # the first change will report a problem
            sweep(Writer(workspace.jail, journal))

    @asynccontextmanager
    async def use_journal(_server: object) -> AsyncIterator[None]:
        with closing(journal), closing(documents), closing(workers):
            async with anyio.create_task_group() as background:
                if not options.read_only:
                    background.start_soon(run_sync, sweep_at_start)
                yield

    # A client may never widen the directories that were named, or choose any over HTTP.
    uses_client_roots = not workspace.roots and not options.remote
    server = Server(
        "filesystem",
        options,
        instructions=_INSTRUCTIONS,
        lifespan=use_journal,
        middleware=[ClientRoots(workspace)] if uses_client_roots else [],
        media_type_of=resources.media_type_of,
    )
    turns = Turns(workspace)
    seen = SeenFiles()
    changes = Changes(workspace, journal, turns, seen)
    reading.register(server, workspace, turns, seen, documents)
    listing.register(server, workspace, turns)
    searching.register(server, workspace, turns, workers, documents)
    writing.register(server, changes, workers)
    arranging.register(server, changes)
    resources.register(server, workspace)
    return server
