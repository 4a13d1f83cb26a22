"""Tools that list, read, create, update and merge pull requests."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_core import ADDS_REMOTE, CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server
from handrail_core.text.editing import Edit
from handrail_github.access import GitHub, Repo
from handrail_github.operations.diffs import Diff
from handrail_github.operations.pull_requests import pulls
from handrail_github.operations.pull_requests.merging import merge
from handrail_github.operations.pull_requests.overview import read_overview, read_pull_checks
from handrail_github.operations.pull_requests.threads import read_threads
from handrail_github.operations.replacing import new_body
from handrail_github.records import without_none
from handrail_github.render.checks import render_checks
from handrail_github.render.diffs import changed_file_line, file_diff
from handrail_github.render.history import commit_line
from handrail_github.render.issues import render_comments, render_write_result
from handrail_github.render.pages import listing_notes, render_page
from handrail_github.render.pulls import render_merge_result, render_overview
from handrail_github.render.reviews import render_reviews, render_threads
from handrail_github.render.tables import issue_row, render_table
from handrail_github.render.text import join_lines, quote
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    TO_LOWER,
    Branch,
    Cursor,
    Name,
    Names,
    Number,
    OptionalName,
    Order,
    PerPage,
)

ReadMethod = Literal[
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


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def list_pull_requests(
        owner: Name,
        repo: Name,
        state: Annotated[Literal["open", "closed", "all"], TO_LOWER] = "open",
        head: OptionalName = None,
        base: OptionalName = None,
        sort: Literal["created", "updated", "popularity", "long-running"] | None = None,
        direction: Order = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        fields: Names = (),
    ) -> str:
        """List pull requests. To filter by author, use search_pull_requests."""
        repository = github.repo(owner, repo)
        if head:
            head = pulls.head_with_owner(repository, head)
        query = {"state": state, "head": head, "base": base, "sort": sort, "direction": direction}
        listing = await repository.get_page("/pulls", page, perPage, query)
        listing = await github.keep_trusted(listing, repository)
        return render_table(listing, issue_row, "pull requests", fields)

    @server.tool(annotations=READS_REMOTE)
    async def pull_request_read(
        owner: Name,
        repo: Name,
        pullNumber: Number,
        method: ReadMethod = "get",
        path: Annotated[
            OptionalName, Field(description="A file, folder or glob of the diff.")
        ] = None,
        page: Number = 1,
        perPage: PerPage | None = None,
        after: Cursor | None = None,
    ) -> str:
        """Read a pull request.

        get gives an overview: what blocks a merge, checks, reviews, unresolved threads and
        files. The other methods give one part in full. Diff lines start with their
        number; on a - line it is the old file's.
        """
        repository = github.repo(owner, repo)
        return await _read(repository, pullNumber, method, path, after or page, perPage)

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
        repository = writable_repo(github, owner, repo, consent)
        fields = without_none(
            title=title,
            head=head,
            base=base,
            body=body,
            draft=draft,
            maintainer_can_modify=maintainer_can_modify,
        )
        pull, notes = await pulls.create(repository, fields, reviewers)
        return render_write_result("Created", pull, notes)

    @server.tool(annotations=CHANGES_REMOTE)
    async def update_pull_request(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        title: str | None = None,
        body: str | None = None,
        edits: tuple[Edit, ...] = (),
        state: Annotated[Literal["open", "closed"] | None, TO_LOWER] = None,
        base: OptionalName = None,
        draft: bool | None = None,
        reviewers: Names = (),
        maintainer_can_modify: bool | None = None,
    ) -> str:
        """Change a pull request, or request reviews.

        edits change the body. draft=false marks it ready.
        """
        repository = writable_repo(github, owner, repo, consent)
        before = await repository.get(f"/pulls/{pullNumber}")
        fields = without_none(
            title=title,
            body=await new_body(repository, before, body, edits),
            state=state,
            base=base,
            maintainer_can_modify=maintainer_can_modify,
        )
        if not fields and draft is None and not reviewers:
            raise InvalidInputError("give something to change.")
        pull, notes = await pulls.update(repository, before, fields, draft, reviewers)
        return render_write_result("Updated", await repository.hide_untrusted_title(pull), notes)

    @server.tool(annotations=CHANGES_REMOTE)
    async def merge_pull_request(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        merge_method: Annotated[Literal["merge", "squash", "rebase"] | None, TO_LOWER] = None,
        commit_title: str | None = None,
        commit_message: str | None = None,
        expectedHeadSha: OptionalName = None,
    ) -> str:
        """Merge a pull request, unless others have pushed since you read it."""
        repository = writable_repo(github, owner, repo, consent)
        fields = without_none(
            merge_method=merge_method, commit_title=commit_title, commit_message=commit_message
        )
        result = await merge(repository, pullNumber, expectedHeadSha, fields)
        return render_merge_result(pullNumber, result)

    @server.tool(annotations=CHANGES_REMOTE)
    async def update_pull_request_branch(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        expectedHeadSha: OptionalName = None,
    ) -> str:
        """Merge the base's new commits into a pull request's branch."""
        repository = writable_repo(github, owner, repo, consent)
        path = f"/pulls/{pullNumber}/update-branch"
        body = without_none(expected_head_sha=await repository.expand_sha(expectedHeadSha))
        await repository.write("PUT", path, body, check_with="pull_request_read")
        return "GitHub is updating the branch in the background. pull_request_read will show it."


async def _read(
    repo: Repo, number: int, method: ReadMethod, path: str | None, page: int, per_page: int | None
) -> str:
    """Fetch and render the part of a pull request that `method` names."""
    match method:
        case "get":
            return render_overview(await read_overview(repo, number))
        case "get_status" | "get_check_runs":
            return render_checks(await read_pull_checks(repo, number), page, per_page)
        case "get_body":
            pull = await repo.get_trusted(f"/pulls/{number}")
            return quote("body", pull.text("body"))
        case "get_review_comments":
            return render_threads(await read_threads(repo, number), page, per_page)
        case "get_reviews":
            reviews = await repo.get_all_trusted(f"/pulls/{number}/reviews")
            return render_reviews(reviews, page, per_page)
        case "get_comments":
            comments = await repo.get_all_trusted(f"/issues/{number}/comments")
            return render_comments(comments, page, per_page)
        case "get_commits":
            _pull, commits = await pulls.read_list(repo, number, "commits")
            blocks = [commit_line(commit) for commit in commits.items]
            return join_lines(render_page(blocks, "commit", page, per_page), listing_notes(commits))
        case "get_files" | "get_diff":
            pull, files = await pulls.read_list(repo, number, "files")
            base, head = pull.text("base.sha"), pull.text("head.sha")
            diff = Diff(repo, files.items, base, head, is_merge_base=False)
            if method == "get_diff":
                chosen = await diff.prepare(path, pages=page)
                blocks = [file_diff(file, numbered=True) for file in chosen]
            else:
                blocks = [changed_file_line(file) for file in await diff.prepare(path, pages=0)]
            return join_lines(render_page(blocks, "file", page, per_page), listing_notes(files))
