"""The tools that create directories, and move, copy and delete files."""

from typing import Annotated

from pydantic import BaseModel, Field

from handrail_core import ADDS_LOCAL, CHANGES_LOCAL, InvalidInputError, Server
from handrail_filesystem.render import changes as render
from handrail_filesystem.tools.changing import Changes, Reply, ToolContext
from handrail_filesystem.write import batches
from handrail_filesystem.write.operations import Writer


# One item of `move_files`. A docstring here would be sent in the schema.
class Move(BaseModel):  # noqa: D101
    source: str
    destination: str


def register(server: Server, changes: Changes) -> None:  # noqa: C901  (a list of tools)
    """Add the tools that arrange files to the server."""

    @server.tool(annotations=ADDS_LOCAL)
    async def create_directory(context: ToolContext, path: str) -> Reply:
        """Create a directory and its parents, unless it exists."""

        def work(writer: Writer) -> str:
            folder_path, is_new = writer.make_folder(path)
            name = render.display_name(writer.jail, folder_path)
            return f"Created {name}." if is_new else f"{name} already exists."

        return await changes.make(context, [path], work)

    @server.tool(annotations=CHANGES_LOCAL)
    async def move_file(context: ToolContext, source: str, destination: str) -> Reply:
        """Move or rename a file or directory. The destination must not exist."""

        def work(writer: Writer) -> str:
            return render.moved_text(writer.jail, [writer.move(source, destination)])

        return await changes.make(context, [source, destination], work)

    @server.tool(annotations=CHANGES_LOCAL)
    async def move_files(
        context: ToolContext,
        moves: Annotated[list[Move], Field(min_length=1)],
        dryRun: bool = False,
    ) -> Reply:
        """Make many moves in order, all or none. Creates parents."""
        pairs = [(move.source, move.destination) for move in moves]

        def work(writer: Writer) -> str:
            moved = batches.move_files(writer, pairs, dry_run=dryRun)
            return render.moved_text(writer.jail, moved, dry_run=dryRun)

        paths = [path for pair in pairs for path in pair]
        return await changes.make(context, paths, work, dry_run=dryRun)

    @server.tool(annotations=ADDS_LOCAL)
    async def copy_file(context: ToolContext, source: str, destination: str) -> Reply:
        """Copy a file or directory. The destination must not exist."""

        def work(writer: Writer) -> str:
            return render.totals_text("Copied to", writer.jail, *writer.copy(source, destination))

        return await changes.make(context, [source, destination], work)

    @server.tool(annotations=CHANGES_LOCAL)
    async def delete_file(
        context: ToolContext,
        path: str | None = None,
        paths: tuple[str, ...] = (),
        recursive: bool = False,
        permanent: bool = False,
        dryRun: bool = False,
    ) -> Reply:
        """Delete a path, or several, all or none.

        A directory with entries needs recursive. permanent allows what is too large to undo.
        """
        wanted = [path, *paths] if path else paths
        if not wanted:
            raise InvalidInputError("there is nothing to delete.", "Give path or paths.")

        def work(writer: Writer) -> str:
            deleted = batches.delete_files(
                writer, wanted, recursive=recursive, permanent=permanent, dry_run=dryRun
            )
            return render.deleted_text(writer.jail, deleted, dry_run=dryRun)

        return await changes.make(context, wanted, work, dry_run=dryRun)
