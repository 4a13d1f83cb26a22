"""The tools that list the allowed directories, or the entries of one directory."""

from typing import Literal

from handrail_core import READS_LOCAL, Server
from handrail_core.files.workspace import Workspace
from handrail_filesystem.render import listings
from handrail_filesystem.search.names import read_directory
from handrail_filesystem.tools.parameters import Count
from handrail_filesystem.turns import Turns


def register(server: Server, workspace: Workspace, turns: Turns) -> None:
    """Add the tools that list directories to the server."""

    @server.tool(annotations=READS_LOCAL)
    async def list_allowed_directories() -> str:
        """List the directories that can be used. Relative paths start at the first."""
        return listings.roots_text(workspace.jail, read_only=server.options.read_only)

    @server.tool(annotations=READS_LOCAL)
    async def list_directory(path: str, offset: Count = 0) -> str:
        """List a directory. A directory's name ends in /, and a link's in @."""

        def work() -> str:
            return listings.directory_text(read_directory(workspace, path), offset)

        return await turns.run("read", [path], work)

    @server.tool(annotations=READS_LOCAL)
    async def list_directory_with_sizes(
        path: str, sortBy: Literal["name", "size"] = "name", offset: Count = 0
    ) -> str:
        """List a directory, with each file's size in bytes before its name."""

        def work() -> str:
            directory = read_directory(workspace, path, with_sizes=True)
            return listings.directory_with_sizes_text(directory, offset, by_size=sortBy == "size")

        return await turns.run("read", [path], work)
