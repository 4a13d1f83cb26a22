"""The tools that change files, and the one that undoes a change."""

from functools import partial
from typing import Annotated

import anyio
from anyio.to_thread import run_sync
from pydantic import Field

from handrail_core import ADDS_LOCAL, CHANGES_LOCAL, Server
from handrail_core.files.workspace import Workspace
from handrail_core.text.editing import Edit
from handrail_filesystem.render import changes
from handrail_filesystem.write.journal import Journal
from handrail_filesystem.write.operations import Writer
from handrail_filesystem.write.undo import list_changes, undo_change

MAX_COPIES = 4


def register(server: Server, workspace: Workspace, journal: Journal) -> None:  # noqa: C901  (a list of tools)
    """Add the tools that change files to the server.

    Each call makes its own `Writer`, because the jail is replaced when a client's roots change.
    """
    # Changes run one at a time, in the order they came. A copy may be slow, so it runs beside them.
    in_order = anyio.CapacityLimiter(1)
    copies = anyio.CapacityLimiter(MAX_COPIES)

    @server.tool(annotations=CHANGES_LOCAL)
    async def write_file(path: str, content: str, append: bool = False) -> str:
        """Create a file and its parents, or overwrite or append. Keeps encoding and line ends."""
        writer = Writer(workspace.jail, journal)
        write = partial(writer.write, path, content, append=append)
        return changes.written_text(writer.jail, await run_sync(write, limiter=in_order))

    @server.tool(annotations=CHANGES_LOCAL)
    async def edit_file(
        path: str,
        edits: Annotated[list[Edit], Field(min_length=1)],
        dryRun: bool = False,
        replaceAll: bool = False,
    ) -> str:
        """Replace text and get a diff.

        Each oldText must match exactly once, unless replaceAll. Edits apply in order, all or none.
        """
        writer = Writer(workspace.jail, journal)
        if replaceAll:
            edits = [edit.model_copy(update={"replace_all": True}) for edit in edits]

        def work() -> str:
            edited_path, edited = writer.edit(path, edits, dry_run=dryRun)
            return changes.diff_text(writer.jail, edited_path, edited, dry_run=dryRun)

        return await run_sync(work, limiter=in_order)

    @server.tool(annotations=ADDS_LOCAL)
    async def create_directory(path: str) -> str:
        """Create a directory and its parents, unless it exists."""
        writer = Writer(workspace.jail, journal)
        folder_path, is_new = await run_sync(writer.make_folder, path, limiter=in_order)
        name = changes.display_name(writer.jail, folder_path)
        return f"Created {name}." if is_new else f"{name} already exists."

    @server.tool(annotations=CHANGES_LOCAL)
    async def move_file(source: str, destination: str) -> str:
        """Move or rename a file or directory. The destination must not exist."""
        writer = Writer(workspace.jail, journal)
        old_path, new_path = await run_sync(writer.move, source, destination, limiter=in_order)
        old_name = changes.display_name(writer.jail, old_path)
        return f"Moved {old_name} to {changes.display_name(writer.jail, new_path)}."

    @server.tool(annotations=ADDS_LOCAL)
    async def copy_file(source: str, destination: str) -> str:
        """Copy a file or directory. The destination must not exist."""
        writer = Writer(workspace.jail, journal)
        async with in_order:
            pass  # only wait for the changes that were sent before this copy
        new_path, totals = await run_sync(writer.copy, source, destination, limiter=copies)
        return changes.totals_text("Copied to", writer.jail, new_path, totals)

    @server.tool(annotations=CHANGES_LOCAL)
    async def delete_file(path: str, recursive: bool = False) -> str:
        """Delete a file, a link or a directory. A directory that is not empty needs recursive."""
        writer = Writer(workspace.jail, journal)
        delete = partial(writer.delete, path, recursive=recursive)
        deleted_path, totals = await run_sync(delete, limiter=in_order)
        return changes.totals_text("Deleted", writer.jail, deleted_path, totals)

    @server.tool(annotations=CHANGES_LOCAL)
    async def undo(
        path: str | None = None,
        id: int | None = None,  # noqa: A002  (the word that a model expects)
        history: bool = False,
    ) -> str:
        """Undo the latest change (of path, or by id), unless the file has changed since.

        Repeat to go further back. history only lists the changes.
        """
        writer = Writer(workspace.jail, journal)

        def work() -> str:
            if history:
                return changes.history_text(writer.jail, list(list_changes(writer, path)))
            return f"Undid: {changes.change_text(writer.jail, undo_change(writer, path, id))}"

        return await run_sync(work, limiter=in_order)
