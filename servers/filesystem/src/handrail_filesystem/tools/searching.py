"""The tools that walk a whole folder: its tree, a search by name, and a search by content."""

from typing import Annotated

from pydantic import Field

from handrail_core import READS_LOCAL, InvalidInputError, Server
from handrail_core.documents import DocumentReader
from handrail_core.files.workspace import Workspace, globs_below
from handrail_core.workers.pool import Workers
from handrail_filesystem.render import listings, matches, trees
from handrail_filesystem.search.facts import SortBy, find_duplicates, find_sorted
from handrail_filesystem.search.grep import Output, Query, grep_file, grep_folder
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.names import find_names, omissions_of
from handrail_filesystem.search.tree import build_tree
from handrail_filesystem.sizes import walk_room
from handrail_filesystem.tools.parameters import Count, GlobList
from handrail_filesystem.turns import Turns


def register(  # noqa: C901  (a list of tools)
    server: Server, workspace: Workspace, turns: Turns, workers: Workers, documents: DocumentReader
) -> None:
    """Add the tools that walk folders to the server."""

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

        return await turns.run("walk", [path], work)

    @server.tool(annotations=READS_LOCAL)
    async def search_files(
        path: str,
        pattern: str,
        excludePatterns: GlobList = (),
        includeIgnored: bool = False,
        details: bool = False,
        sortBy: SortBy | None = None,
        duplicates: bool = False,
        offset: Count = 0,
    ) -> str:
        """Find names by glob: *.py at any depth, src/**/*.{ts,tsx} from path.

        Skips what git ignores. details adds bytes, times and totals. duplicates groups equal files.
        """

        def work() -> str:
            with workspace.walk(path, excludePatterns, skip_ignored=not includeIgnored) as walker:
                globs = globs_below(walker, [pattern])
                if not globs:
                    raise InvalidInputError("pattern is empty.", "Use * for every name.")
                if duplicates:
                    groups = find_duplicates(walker, globs)
                    omissions = omissions_of(walker)
                    return listings.duplicates_text(groups, offset, omissions, details=details)
                if details or sortBy:
                    reachable = offset + walk_room().bytes // 2  # a row takes at least two bytes
                    ordered = find_sorted(walker, globs, sortBy or "name", reachable)
                    omissions = omissions_of(walker)
                    return listings.found_facts_text(ordered, offset, omissions, details=details)
                found = find_names(walker, globs, offset, walk_room().bytes)
                return listings.found_names_text(found, offset, omissions_of(walker))

        return await turns.run("walk", [path], work)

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

        Gives numbered lines with context lines around them, or only files, or counts. Reads
        documents too. Skips secrets, binaries and what git ignores.
        """

        def work() -> str:
            matcher = Matcher(pattern, literal=literal, ignore_case=ignoreCase)
            query = Query(matcher, output, context, offset, walk_room().bytes)
            if not workspace.is_folder(path):
                return matches.results_text(
                    grep_file(workspace.jail, path, query, documents), query
                )
            with workspace.walk(path, excludePatterns, skip_ignored=not includeIgnored) as walker:
                results = grep_folder(walker, glob, query, workers, documents)
                return matches.results_text(results, query)

        return await turns.run("walk", [path], work)
