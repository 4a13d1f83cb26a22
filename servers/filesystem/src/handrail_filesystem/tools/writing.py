"""The tools that change the content of files, and the one that takes changes back."""

from functools import partial
from typing import Annotated

from pydantic import Field

from handrail_core import CHANGES_LOCAL, Server
from handrail_core.last_seen import refuse_cut_content
from handrail_core.text.editing import Edit, apply_edits
from handrail_core.workers.pool import Workers
from handrail_filesystem.read.documents import refuse_text_as_document
from handrail_filesystem.render import changes as render
from handrail_filesystem.search.replacing import Replacer, files_with_matches
from handrail_filesystem.tools.changing import Changes, Reply, ToolContext
from handrail_filesystem.tools.parameters import EncodingName, GlobList
from handrail_filesystem.write import undo as undoing
from handrail_filesystem.write.batches import edit_files
from handrail_filesystem.write.operations import Writer


def register(server: Server, changes: Changes, workers: Workers) -> None:  # noqa: C901  (a list of tools)
    """Add the tools that change content to the server."""

    @server.tool(annotations=CHANGES_LOCAL)
    async def write_file(
        context: ToolContext,
        path: str,
        content: str,
        append: bool = False,
        encoding: EncodingName = None,
    ) -> Reply:
        """Create a file and its parents, or overwrite or append. Keeps encoding and line ends."""

        def work(writer: Writer) -> str:
            refuse_text_as_document(path, content)
            written = writer.write(path, content, append=append, encoding=encoding)
            return render.written_text(writer.jail, written)

        return await changes.make(context, [path], work)

    @server.tool(annotations=CHANGES_LOCAL)
    async def edit_file(
        context: ToolContext,
        path: str,
        edits: Annotated[list[Edit], Field(min_length=1)],
        dryRun: bool = False,
        replaceAll: bool = False,
        encoding: EncodingName = None,
    ) -> Reply:
        """Replace text and get a diff.

        Each oldText must match exactly once, unless replaceAll. Edits apply in order, all or none.
        """
        if replaceAll:
            edits = [edit.model_copy(update={"replace_all": True}) for edit in edits]

        def work(writer: Writer) -> str:
            for each in edits:
                refuse_cut_content(each.new_text)
            edit = writer.preview_edit if dryRun else writer.edit
            edited_path, edited = edit(path, partial(apply_edits, edits=edits), encoding)
            return render.diff_text(writer.jail, edited_path, edited, dry_run=dryRun)

        return await changes.make(context, [path], work, dry_run=dryRun)

    @server.tool(annotations=CHANGES_LOCAL)
    async def replace_in_files(
        context: ToolContext,
        path: str,
        pattern: str,
        replacement: str,
        glob: GlobList = (),
        literal: bool = False,
        wholeWord: bool = False,
        includeIgnored: bool = False,
        dryRun: bool = False,
    ) -> Reply:
        """Replace an RE2 regex in each text file that grep searches, all or none. $1 is a group."""

        def work(writer: Writer) -> str:
            replacer = Replacer(pattern, replacement, literal=literal, whole_word=wholeWord)
            found = files_with_matches(
                changes.workspace,
                path,
                replacer.matcher,
                glob,
                workers,
                skip_ignored=not includeIgnored,
            )
            edited = edit_files(writer, found.paths, replacer.edit, dry_run=dryRun)
            return render.replaced_text(writer.jail, edited, found, dry_run=dryRun)

        return await changes.make(context, [path], work, dry_run=dryRun)

    @server.tool(annotations=CHANGES_LOCAL)
    async def undo(
        context: ToolContext,
        path: str | None = None,
        id: int | None = None,  # noqa: A002  (the word that a model expects)
        history: bool = False,
        redo: bool = False,
        force: bool = False,
    ) -> Reply:
        """Undo your latest change; repeat to go further back. Older ones go by path or id.

        history only lists them. redo takes back an undo. force replaces a file changed since.
        """

        def work(writer: Writer) -> str:
            if history:
                jobs = undoing.list_jobs(writer, path)
                return render.history_text(writer.jail, jobs, writer.journal.is_own)
            undone = undoing.undo(writer, path, id, redo=redo, force=force)
            return render.undone_text(writer.jail, undone)

        return await changes.make(context, None, work, dry_run=history)
