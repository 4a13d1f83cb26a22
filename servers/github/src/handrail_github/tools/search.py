"""Tools that search GitHub, in its own query language."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_core import READS_REMOTE, Server
from handrail_github.access import GitHub
from handrail_github.operations.search import issue_qualifiers, search
from handrail_github.render.tables import (
    code_match_row,
    commit_row,
    detailed_repository_row,
    issue_row,
    issue_with_repo_row,
    render_table,
    repository_row,
    user_row,
)
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    Name,
    Names,
    Number,
    OptionalName,
    Order,
    PerPage,
)

IssueSort = Annotated[OptionalName, Field(description="created, updated, comments, reactions...")]


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def search_code(
        query: Name,
        sort: OptionalName = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        fields: Names = (),
    ) -> str:
        """Search code on default branches. Example: parse_args repo:o/r language:python."""
        listing = await search(github, "code", query, sort, order, page, perPage)
        return render_table(listing, code_match_row, "matches", fields)

    @server.tool(annotations=READS_REMOTE)
    async def search_repositories(
        query: Name,
        sort: Literal["stars", "forks", "help-wanted-issues", "updated"] | None = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        minimal_output: bool = True,
    ) -> str:
        """Search repositories. user:@me lists your own."""
        listing = await search(github, "repositories", query, sort, order, page, perPage)
        to_row = repository_row if minimal_output else detailed_repository_row
        return render_table(listing, to_row, "repositories")

    _register_issue_search(
        server,
        github,
        name="search_issues",
        description="Search issues. Example: is:open label:bug crash",
        kind="issue",
        plural="issues",
    )
    _register_issue_search(
        server,
        github,
        name="search_pull_requests",
        description="Search pull requests. Examples: is:open author:@me, review-requested:@me",
        kind="pr",
        plural="pull requests",
    )

    @server.tool(annotations=READS_REMOTE)
    async def search_commits(
        query: Name,
        sort: Literal["author-date", "committer-date"] | None = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """Search the messages of commits on default branches."""
        listing = await search(github, "commits", query, sort, order, page, perPage)
        return render_table(listing, commit_row, "commits")

    @server.tool(annotations=READS_REMOTE)
    async def search_users(
        query: Name,
        sort: Literal["followers", "repositories", "joined"] | None = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """Search people by login, name or location."""
        terms = query if "type:" in query else f"type:user {query}"
        listing = await search(github, "users", terms, sort, order, page, perPage)
        return render_table(listing, user_row, "users")


def _register_issue_search(
    server: Server, github: GitHub, *, name: str, description: str, kind: str, plural: str
) -> None:
    """Add the search tool for issues or the one for pull requests, as `kind` says."""

    @server.tool(name, description=description, annotations=READS_REMOTE)
    async def search_issues(
        query: Name,
        owner: OptionalName = None,
        repo: OptionalName = None,
        sort: IssueSort = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        fields: Names = (),
    ) -> str:
        qualifiers = issue_qualifiers(github, query, kind, owner, repo)
        listing = await search(github, "issues", query, sort, order, page, perPage, qualifiers)
        # The rows need not name the repository if all are from the one that the caller gave.
        repositories = {item.repository.lower() for item in listing.items}
        is_all_from_given_repo = repositories == {f"{owner}/{repo}".lower()}
        to_row = issue_row if is_all_from_given_repo else issue_with_repo_row
        return render_table(listing, to_row, plural, fields)
