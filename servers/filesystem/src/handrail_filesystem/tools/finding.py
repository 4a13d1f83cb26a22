"""Tools that list and search."""

from typing import Annotated, Literal

import anyio
from anyio.to_thread import run_sync
from pydantic import Field

from handrail_core import READS_LOCAL, InvalidInputError, Server
from handrail_core.calls import TimeBudget
from handrail_core.files.workspace import Workspace, globs_below
from handrail_filesystem.finding import search
from handrail_filesystem.grep import Haystack, Matcher
from handrail_filesystem.reading import open_text
from handrail_filesystem.render import listings, trees
from handrail_filesystem.render.matches import MatchPage, Output, none_found
from handrail_filesystem.sweep import Sweep
from handrail_filesystem.tools.parameters import Count, GlobList

MOST_WALKS = 16
"""Walks have threads of their own, so that no number of them holds up a read or a write."""


def add_listing_tools(server: Server, workspace: Workspace) -> None:
    room = server.options.max_output

    @server.tool(annotations=READS_LOCAL)
    async def list_allowed_directories() -> str:
        """List the directories that can be used. Relative paths start at the first."""
        return listings.roots_text(workspace.jail.roots, read_only=server.options.read_only)

    @server.tool(annotations=READS_LOCAL)
    async def list_directory(path: str, offset: Count = 0) -> str:
        """List a directory. A directory's name ends in /, and a link's in @."""

        def work() -> str:
            with workspace.walk(path) as walker:
                return listings.directory(walker, offset, room)

        return await run_sync(work)

    @server.tool(annotations=READS_LOCAL)
    async def list_directory_with_sizes(
        path: str, sortBy: Literal["name", "size"] = "name", offset: Count = 0
    ) -> str:
        """List a directory, with each file's bytes before its name."""

        def work() -> str:
            with workspace.walk(path) as walker:
                top = walker.top()
                sizes = top.folder.sizes(top.files)
                return listings.directory_with_sizes(
                    walker, top, sizes, offset, room, by_size=sortBy == "size"
                )

        return await run_sync(work)


def add_walking_tools(server: Server, workspace: Workspace) -> None:
    room, walks = server.options.max_output, anyio.CapacityLimiter(MOST_WALKS)

    @server.tool(annotations=READS_LOCAL)
    async def directory_tree(
        path: str,
        excludePatterns: GlobList = (),
        depth: Annotated[int, Field(ge=1)] | None = None,
        format: trees.Format = "text",  # noqa: A002  (the tool's own word)
        includeIgnored: bool = False,
    ) -> list[str]:
        """Show a directory as an indented tree, to depth levels; /… marks one not opened.

        Skips .git and what git ignores, unless includeIgnored.
        """

        def work() -> list[str]:
            with workspace.walk(path, excludePatterns, skip_ignored=not includeIgnored) as walker:
                return trees.tree(walker, format, depth, room)

        return await run_sync(work, limiter=walks)

    @server.tool(annotations=READS_LOCAL)
    async def search_files(
        path: str,
        pattern: str,
        excludePatterns: GlobList = (),
        includeIgnored: bool = False,
        offset: Count = 0,
    ) -> str:
        """Find names by glob: *.py at any depth, src/**/*.{ts,tsx} from path.

        Skips what git ignores.
        """

        def work() -> str:
            with workspace.walk(path, excludePatterns, skip_ignored=not includeIgnored) as walker:
                if not (globs := globs_below(walker.path, [pattern])):
                    raise InvalidInputError("pattern is empty.", "Use * for every name.")
                return listings.found(walker, search(walker, globs), offset, room)

        return await run_sync(work, limiter=walks)

    @server.tool(annotations=READS_LOCAL)
    async def grep(
        pattern: str,
        path: str = ".",
        glob: GlobList = (),
        excludePatterns: GlobList = (),
        literal: bool = False,
        ignoreCase: bool = False,
        context: Annotated[int, Field(ge=0, le=100)] = 0,
        output: Output = "content",
        includeIgnored: bool = False,
        offset: Count = 0,
    ) -> str:
        """Search a file, or a directory's files that match glob, for an RE2 regex.

        Gives numbered lines with context lines around them, or only files, or counts. Skips
        secrets, binaries and what git ignores.
        """

        def work() -> str:
            matcher = Matcher(pattern, literal=literal, ignore_case=ignoreCase)
            page = MatchPage(matcher, output, context, offset, room)
            if not workspace.is_folder(path):
                with open_text(workspace.jail, path) as text:
                    rows = page.rows([Haystack(path, text.blocks, budget := TimeBudget())])
                return "\n".join(
                    [*(rows or [none_found(matcher, 1, 0)]), *listings.time_note(budget)]
                )
            with workspace.walk(path, excludePatterns, skip_ignored=not includeIgnored) as walker:
                sweep = Sweep(walker, matcher, globs_below(walker.path, glob))
                rows = page.rows(sweep, listings.shown_prefix(walker))
            rows = rows or [none_found(matcher, sweep.files, sweep.binary)]
            return "\n".join([*rows, *listings.walk_notes(walker)])

        return await run_sync(work, limiter=walks)
