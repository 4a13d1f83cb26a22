"""Tools that change files."""

from typing import Annotated

import anyio
from anyio.to_thread import run_sync
from pydantic import BaseModel, Field

from handrail_core import ADDS_LOCAL, CHANGES_LOCAL, Server
from handrail_core.files.workspace import Workspace
from handrail_core.text.editing import Edit
from handrail_filesystem import undoing
from handrail_filesystem.changing import Writer
from handrail_filesystem.journal import Journal
from handrail_filesystem.render import changes

MOST_COPIES = 4


class EditArgument(BaseModel):  # noqa: D101  (a docstring would be sent in the schema)
    old_text: str = Field(alias="oldText")
    new_text: str = Field(alias="newText")
    replace_all: bool = Field(default=False, alias="replaceAll")


def add_changing_tools(server: Server, workspace: Workspace, journal: Journal) -> None:  # noqa: C901  (a list of tools)
    room = server.options.max_output
    # Changes sent together are made in the order they came. A copy may be long, so it steps aside.
    in_turn, copies = anyio.CapacityLimiter(1), anyio.CapacityLimiter(MOST_COPIES)

    @server.tool(annotations=CHANGES_LOCAL)
    async def write_file(path: str, content: str, append: bool = False) -> str:
        """Create a file and its parents, or overwrite or append. Keeps encoding and line ends."""
        writer = Writer(workspace.jail, journal)
        done = await run_sync(lambda: writer.write(path, content, append=append), limiter=in_turn)
        return changes.written(writer.jail, done)

    @server.tool(annotations=CHANGES_LOCAL)
    async def edit_file(
        path: str,
        edits: Annotated[list[EditArgument], Field(min_length=1)],
        dryRun: bool = False,
        replaceAll: bool = False,
    ) -> str:
        """Replace text and get a diff.

        Each oldText must stand once, unless replaceAll. Edits apply in order, all or none.
        """
        writer = Writer(workspace.jail, journal)
        wanted = [
            Edit(old_text=e.old_text, new_text=e.new_text, replace_all=replaceAll or e.replace_all)
            for e in edits
        ]

        def work() -> str:
            where, edited = writer.edit(path, wanted, dry_run=dryRun)
            return changes.diff(writer.jail, where, edited, room, dry_run=dryRun)

        return await run_sync(work, limiter=in_turn)

    @server.tool(annotations=ADDS_LOCAL)
    async def create_directory(path: str) -> str:
        """Create a directory with its parents, if it is not there."""
        writer = Writer(workspace.jail, journal)
        where, made = await run_sync(writer.make_folder, path, limiter=in_turn)
        name = changes.name(writer.jail, where)
        return f"Created {name}." if made else f"{name} already exists."

    @server.tool(annotations=CHANGES_LOCAL)
    async def move_file(source: str, destination: str) -> str:
        """Move or rename a file or directory. The destination must not exist."""
        writer = Writer(workspace.jail, journal)
        old, new = await run_sync(writer.move, source, destination, limiter=in_turn)
        return f"Moved {changes.name(writer.jail, old)} to {changes.name(writer.jail, new)}."

    @server.tool(annotations=ADDS_LOCAL)
    async def copy_file(source: str, destination: str) -> str:
        """Copy a file or directory. The destination must not exist."""
        writer = Writer(workspace.jail, journal)
        async with in_turn:
            pass  # what was sent before it is done by now
        done = await run_sync(writer.copy, source, destination, limiter=copies)
        return changes.with_totals("Copied to", writer.jail, *done)

    @server.tool(annotations=CHANGES_LOCAL)
    async def delete_file(path: str, recursive: bool = False) -> str:
        """Delete a file, a link or a directory; recursive for one that is not empty."""
        writer = Writer(workspace.jail, journal)
        done = await run_sync(lambda: writer.delete(path, recursive=recursive), limiter=in_turn)
        return changes.with_totals("Deleted", writer.jail, *done)

    @server.tool(annotations=CHANGES_LOCAL)
    async def undo(
        path: str | None = None,
        id: int | None = None,  # noqa: A002  (the tool's own word)
        history: bool = False,
    ) -> str:
        """Take back the latest change (of path, or by id), unless the file has changed since.

        Repeat to go further back. history only lists the changes.
        """
        writer = Writer(workspace.jail, journal)

        def work() -> str:
            if history:
                return changes.history_text(writer.jail, undoing.history(writer, path), room)
            return f"Undid: {changes.change_text(writer.jail, undoing.undo(writer, path, id))}"

        return await run_sync(work, limiter=in_turn)
