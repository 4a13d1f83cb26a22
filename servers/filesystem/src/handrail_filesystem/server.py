"""All that the model sees."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from handrail_core import Options, Server
from handrail_core.files.workspace import Workspace
from handrail_filesystem.client_roots import ClientRoots
from handrail_filesystem.journal import Journal
from handrail_filesystem.tools.changing import add_changing_tools
from handrail_filesystem.tools.finding import add_listing_tools, add_walking_tools
from handrail_filesystem.tools.reading import add_reading_tools
from handrail_filesystem.tools.resources import FileServer, add_resources


def create_server(workspace: Workspace, journal: Journal, options: Options) -> Server:
    @asynccontextmanager
    async def lifespan(_: object) -> AsyncIterator[None]:
        with closing(journal):
            yield

    # The arguments are the ceiling, and over HTTP a client's roots are a stranger's wish.
    asks_client = not (workspace.roots or options.remote)
    middleware = [ClientRoots(workspace)] if asks_client else []
    server = FileServer("filesystem", options, lifespan=lifespan, middleware=middleware)
    add_reading_tools(server, workspace)
    add_listing_tools(server, workspace)
    add_walking_tools(server, workspace)
    add_changing_tools(server, workspace, journal)
    add_resources(server, workspace)
    return server
