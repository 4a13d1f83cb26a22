"""Tools for discussions."""

from typing import Annotated, Literal

from handrail_core import CHANGES_REMOTE, READS_REMOTE, Server
from handrail_core.output import note
from handrail_github.access import GitHub
from handrail_github.operations import discussions
from handrail_github.operations.discussions import CommentChange
from handrail_github.render.discussions import (
    category_row,
    discussion_row,
    render_discussion,
    render_discussion_comments,
)
from handrail_github.render.tables import render_table
from handrail_github.render.text import join_lines
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    TO_UPPER,
    Name,
    Number,
    OptionalName,
    PerPage,
    required,
)

# As in GitHub's own server, this is where an organization's discussions are looked for.
_ORGANIZATION_REPO = ".github"

_METHODS_WITH_BODY = ("add", "reply", "update")
_RESULTS: dict[CommentChange, str] = {
    "update": "Updated the comment.",
    "delete": "Deleted the comment.",
    "mark_answer": "The comment is now the answer.",
    "unmark_answer": "The comment is no longer the answer.",
}


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def list_discussion_categories(owner: Name, repo: OptionalName = None) -> str:
        """List the categories of a repository's discussions, or of an organization's."""
        listing = await discussions.list_categories(github.repo(owner, repo or _ORGANIZATION_REPO))
        return render_table(listing, category_row, "categories")

    @server.tool(annotations=READS_REMOTE)
    async def list_discussions(
        owner: Name,
        repo: OptionalName = None,
        category: OptionalName = None,
        orderBy: Annotated[Literal["CREATED_AT", "UPDATED_AT"], TO_UPPER] = "UPDATED_AT",
        direction: Annotated[Literal["ASC", "DESC"], TO_UPPER] = "DESC",
        after: OptionalName = None,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """List a repository's discussions, or an organization's. category is a name or an id."""
        repository = github.repo(owner, repo or _ORGANIZATION_REPO)
        order: dict[str, str] = {"field": orderBy, "direction": direction}
        listing = await discussions.list_discussions(repository, category, order, perPage, after)
        return render_table(listing, discussion_row, "discussions")

    @server.tool(annotations=READS_REMOTE)
    async def get_discussion(owner: Name, repo: Name, discussionNumber: Number) -> str:
        """Get a discussion's state and body."""
        return render_discussion(await discussions.read(github.repo(owner, repo), discussionNumber))

    @server.tool(annotations=READS_REMOTE)
    async def get_discussion_comments(
        owner: Name,
        repo: Name,
        discussionNumber: Number,
        includeReplies: bool = False,
        after: OptionalName = None,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """Read a discussion's comments."""
        comments = await discussions.read_comments(
            github.repo(owner, repo), discussionNumber, perPage, after, with_replies=includeReplies
        )
        return render_discussion_comments(comments, with_replies=includeReplies)

    @server.tool(annotations=CHANGES_REMOTE)
    async def discussion_comment_write(
        consent: Consent,
        method: Literal["add", "reply", CommentChange],
        owner: Name,
        repo: Name,
        discussionNumber: Number | None = None,
        commentNodeID: OptionalName = None,
        body: str | None = None,
    ) -> str:
        """Write in a discussion. All methods but add act on commentNodeID."""
        repository = writable_repo(github, owner, repo, consent)
        text = required(body or None, "body", method) if method in _METHODS_WITH_BODY else ""
        comment_id = "" if method == "add" else required(commentNodeID, "commentNodeID", method)
        match method:
            case "add" | "reply":
                number = required(discussionNumber, "discussionNumber", method)
                comment = await discussions.add_comment(
                    repository, number, text, comment_id or None
                )
                return f"Added comment {comment.text('id')}. {comment.text('url')}"
            case _:
                notes = await discussions.change_comment(repository, comment_id, method, text)
                return join_lines(_RESULTS[method], note(*notes))
