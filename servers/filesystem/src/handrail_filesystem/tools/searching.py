"""The tools that walk a whole folder: its tree, a search by name, and a search by content."""

from typing import Annotated

import anyio
from anyio.to_thread import run_sync
from pydantic import Field

from handrail_core import READS_LOCAL, InvalidInputError, Server
from handrail_core.files.workspace import Workspace, globs_below
from handrail_filesystem.render import listings, matches, trees
from handrail_filesystem.search.grep import Output, Query, grep_file, grep_folder
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.names import find_names, omissions_of
from handrail_filesystem.search.tree import build_tree
from handrail_filesystem.sizes import walk_room
from handrail_filesystem.tools.parameters import Count, GlobList

MAX_WALKS = 16


def register(server: Server, workspace: Workspace) -> None:
    """Add the tools that walk folders to the server."""
    # Walks have threads of their own, so that many slow walks cannot hold up a read or a write.
    walks = anyio.CapacityLimiter(MAX_WALKS)

    @server.tool(annotations=READS_LOCAL)
    async def directory_tree(
        path: str,
        excludePatterns: GlobList = (),
        depth: Annotated[int, Field(ge=1)] | None = None,
        format: trees.Format = "text",  # noqa: A002  (the word that a model expects)
        includeIgnored: bool = False,
    ) -> list[str]:
        """Show a directory as an indented tree, to depth levels. /… marks an unopened directory.

        Skips .git and what git ignores, unless includeIgnored.
        """
        measure = trees.measure_as_json if format == "json" else trees.measure_as_text

        def work() -> list[str]:
            with workspace.walk(path, excludePatterns, skip_ignored=not includeIgnored) as walker:
                tree = build_tree(walker, depth, walk_room(), measure)
            return trees.tree_blocks(tree, format, omissions_of(walker))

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
                globs = globs_below(walker.path, [pattern])
                if not globs:
                    raise InvalidInputError("pattern is empty.", "Use * for every name.")
                found = find_names(walker, globs, offset, walk_room().bytes)
            return listings.found_names_text(found, offset, omissions_of(walker))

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
            query = Query(matcher, output, context, offset, walk_room().bytes)
            if not workspace.is_folder(path):
                return matches.results_text(grep_file(workspace.jail, path, query), query)
            with workspace.walk(path, excludePatterns, skip_ignored=not includeIgnored) as walker:
                return matches.results_text(grep_folder(walker, glob, query), query)

        return await run_sync(work, limiter=walks)
