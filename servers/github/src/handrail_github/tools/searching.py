"""Searches, in GitHub's own query language."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_core import READS_REMOTE, Server
from handrail_github.github import GitHub
from handrail_github.render import lists
from handrail_github.search import issue_query, search
from handrail_github.tools.parameters import MaybeName, Name, Names, Number, Order, PerPage

IssueSort = Annotated[MaybeName, Field(description="created, updated, comments, reactions...")]


def add_tools(server: Server, github: GitHub) -> None:
    @server.tool(annotations=READS_REMOTE)
    async def search_code(
        query: Name,
        sort: MaybeName = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = 30,
        fields: Names = (),
    ) -> str:
        """Search code on default branches: parse_args repo:o/r language:python."""
        listing = await search(github, "code", query, sort, order, page, perPage)
        return lists.listed(listing, lists.code, "matches", fields)

    @server.tool(annotations=READS_REMOTE)
    async def search_repositories(
        query: Name,
        sort: Literal["stars", "forks", "help-wanted-issues", "updated"] | None = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = 30,
        minimal_output: bool = True,
    ) -> str:
        """Search repositories. user:@me lists your own."""
        listing = await search(github, "repositories", query, sort, order, page, perPage)
        row = lists.repository if minimal_output else lists.repository_in_full
        return lists.listed(listing, row, "repositories")

    def add_issue_search(name: str, kind: str, noun: str, description: str) -> None:
        @server.tool(name, description=description, annotations=READS_REMOTE)
        async def search_issues(
            query: Name,
            owner: MaybeName = None,
            repo: MaybeName = None,
            sort: IssueSort = None,
            order: Order = None,
            page: Number = 1,
            perPage: PerPage = 30,
            fields: Names = (),
        ) -> str:
            terms = issue_query(github, query, kind, owner, repo)
            listing = await search(github, "issues", terms, sort, order, page, perPage)
            places = {item.repository.lower() for item in listing.items}
            row = lists.issue if places == {f"{owner}/{repo}".lower()} else lists.issue_anywhere
            return lists.listed(listing, row, noun, fields)

    add_issue_search("search_issues", "issue", "issues", "Search issues: is:open label:bug crash.")
    add_issue_search(
        "search_pull_requests",
        "pr",
        "pull requests",
        "Search pull requests: is:open author:@me, or review-requested:@me.",
    )

    @server.tool(annotations=READS_REMOTE)
    async def search_commits(
        query: Name,
        sort: Literal["author-date", "committer-date"] | None = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = 30,
    ) -> str:
        """Search the messages of commits on default branches."""
        listing = await search(github, "commits", query, sort, order, page, perPage)
        return lists.listed(listing, lists.commit, "commits")

    @server.tool(annotations=READS_REMOTE)
    async def search_users(
        query: Name,
        sort: Literal["followers", "repositories", "joined"] | None = None,
        order: Order = None,
        page: Number = 1,
        perPage: PerPage = 30,
    ) -> str:
        """Search people by login, name or location."""
        terms = query if "type:" in query else f"type:user {query}"
        listing = await search(github, "users", terms, sort, order, page, perPage)
        return lists.listed(listing, lists.user, "users")
