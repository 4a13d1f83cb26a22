"""Listing, reading, creating, updating and merging pull requests."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_core import ADDS_REMOTE, CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server
from handrail_github import pulls
from handrail_github.github import GitHub, Repo
from handrail_github.records import given
from handrail_github.render import ci, files, issues, lists
from handrail_github.render import pulls as render
from handrail_github.render.text import lines, noted, paged, said
from handrail_github.threads import read_threads
from handrail_github.tools.consent import Consent, writable
from handrail_github.tools.parameters import (
    LOWER,
    Branch,
    Cursor,
    MaybeName,
    Name,
    Names,
    Number,
    Order,
    PerPage,
)

Part = Literal[
    "get",
    "get_diff",
    "get_status",
    "get_files",
    "get_commits",
    "get_review_comments",
    "get_reviews",
    "get_comments",
    "get_check_runs",
    "get_body",
]


def add_tools(server: Server, github: GitHub) -> None:
    @server.tool(annotations=READS_REMOTE)
    async def list_pull_requests(
        owner: Name,
        repo: Name,
        state: Annotated[Literal["open", "closed", "all"], LOWER] = "open",
        head: MaybeName = None,
        base: MaybeName = None,
        sort: Literal["created", "updated", "popularity", "long-running"] | None = None,
        direction: Order = None,
        page: Number = 1,
        perPage: PerPage = 30,
        fields: Names = (),
    ) -> str:
        """List pull requests. To filter by author, use search_pull_requests."""
        source = github.repo(owner, repo)
        head = head and pulls.with_owner(source, head)
        query = {"state": state, "head": head, "base": base, "sort": sort, "direction": direction}
        listing = await github.screen(await source.page("/pulls", page, perPage, query), source)
        return lists.listed(listing, lists.issue, "pull requests", fields)

    @server.tool(annotations=READS_REMOTE)
    async def pull_request_read(
        owner: Name,
        repo: Name,
        pullNumber: Number,
        method: Part = "get",
        path: Annotated[MaybeName, Field(description="Of the diff: one file or folder.")] = None,
        page: Number = 1,
        perPage: PerPage | None = None,
        after: Cursor | None = None,
    ) -> str:
        """Read a pull request.

        get is the whole picture: state, who approved or wants changes, unresolved threads, checks
        and files. The other methods give one part in full.
        """
        paging = (after or page, server.options.max_output, perPage)
        return await _read(github.repo(owner, repo), pullNumber, method, path, paging)

    @server.tool(annotations=ADDS_REMOTE)
    async def create_pull_request(
        consent: Consent,
        owner: Name,
        repo: Name,
        title: str,
        head: Branch,
        base: Branch,
        body: str | None = None,
        draft: bool | None = None,
        reviewers: Names = (),
        maintainer_can_modify: bool | None = None,
    ) -> str:
        """Open a pull request from head into base."""
        fields = given(title=title, head=head, base=base, body=body, draft=draft)
        fields |= given(maintainer_can_modify=maintainer_can_modify)
        pull, notes = await pulls.create(writable(github, owner, repo, consent), fields, reviewers)
        return issues.written("Created", pull, notes)

    @server.tool(annotations=CHANGES_REMOTE)
    async def update_pull_request(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        title: str | None = None,
        body: str | None = None,
        state: Annotated[Literal["open", "closed"] | None, LOWER] = None,
        base: MaybeName = None,
        draft: bool | None = None,
        reviewers: Names = (),
        maintainer_can_modify: bool | None = None,
    ) -> str:
        """Change a pull request, or request reviews. draft=false marks it ready."""
        target = writable(github, owner, repo, consent)
        fields = given(title=title, body=body, state=state, base=base)
        fields |= given(maintainer_can_modify=maintainer_can_modify)
        if not fields and draft is None and not reviewers:
            raise InvalidInputError("give something to change.")
        pull, notes = await pulls.update(target, pullNumber, fields, draft, reviewers)
        return issues.written("Updated", await target.censored(pull), notes)

    @server.tool(annotations=CHANGES_REMOTE)
    async def merge_pull_request(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        merge_method: Annotated[Literal["merge", "squash", "rebase"] | None, LOWER] = None,
        commit_title: str | None = None,
        commit_message: str | None = None,
        expectedHeadSha: MaybeName = None,
    ) -> str:
        """Merge a pull request, unless others have pushed since you read it."""
        target = writable(github, owner, repo, consent)
        fields = given(
            merge_method=merge_method, commit_title=commit_title, commit_message=commit_message
        )
        answer = await pulls.merge(target, pullNumber, expectedHeadSha, fields)
        return render.merged(pullNumber, answer)

    @server.tool(annotations=CHANGES_REMOTE)
    async def update_pull_request_branch(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        expectedHeadSha: MaybeName = None,
    ) -> str:
        """Merge the base's new commits into a pull request's branch."""
        target = writable(github, owner, repo, consent)
        path = f"/pulls/{pullNumber}/update-branch"
        body = given(expected_head_sha=await target.full_sha(expectedHeadSha))
        await target.write("PUT", path, body, verify="pull_request_read")
        return "GitHub is updating the branch in the background. pull_request_read will show it."


async def _read(
    repo: Repo, number: int, part: Part, path: str | None, paging: tuple[int, int, int | None]
) -> str:
    """`paging` is the page's number, its room, and the most items in it."""
    match part:
        case "get":
            return render.picture(await pulls.picture(repo, number), paging[1])
        case "get_status" | "get_check_runs":
            return ci.all_checks(await pulls.checks_of(repo, number), *paging)
        case "get_body":
            return said("body", (await repo.authored(f"/pulls/{number}")).text("body"))
        case "get_review_comments":
            return render.threads(await read_threads(repo, number), *paging)
        case "get_reviews":
            return render.reviews(await repo.screened(f"/pulls/{number}/reviews"), *paging)
        case "get_comments":
            return issues.comments(await repo.screened(f"/issues/{number}/comments"), *paging)
        case "get_commits":
            listing = await pulls.whole_list(repo, number, "commits", counted_by="commits")
            text = paged([*map(files.commit_line, listing.items)], "commit", *paging)
        case "get_files" | "get_diff":
            listing = await pulls.whole_list(repo, number, "files", counted_by="changed_files")
            shown = files.changes if part == "get_files" else files.diff
            text = shown(files.within(listing.items, path), *paging)
    return lines(text, noted(*listing.notes))
