"""Tools that review pull requests, and answer or resolve review threads."""

from typing import Annotated, Literal

from handrail_core import ADDS_REMOTE, CHANGES_REMOTE, InvalidInputError, Server, inert
from handrail_core.output import count, note
from handrail_github.access import GitHub
from handrail_github.operations.issues import add_reaction
from handrail_github.operations.pull_requests import reviews, threads
from handrail_github.operations.pull_requests.reviews import LineComment, Side
from handrail_github.render.reviews import render_review_result
from handrail_github.render.text import join_lines
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import (
    TO_UPPER,
    Name,
    Number,
    OptionalName,
    Reaction,
    required,
)

ReviewMethod = Literal[
    "create", "submit_pending", "delete_pending", "resolve_thread", "unresolve_thread"
]


def register(server: Server, github: GitHub) -> None:  # noqa: C901  (a flat list of tools)
    """Add this module's tools to the server."""

    @server.tool(annotations=CHANGES_REMOTE)
    async def pull_request_review_write(
        consent: Consent,
        method: ReviewMethod,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        event: Annotated[Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"] | None, TO_UPPER] = None,
        body: str | None = None,
        comments: tuple[LineComment, ...] = (),
        commitID: OptionalName = None,
        threadId: OptionalName = None,
    ) -> str:
        """Review a pull request, or resolve a thread.

        create posts a review with all its line comments; with no event it stays pending.
        line is in the new file, or with side=LEFT in the old.
        """
        repository = writable_repo(github, owner, repo, consent)
        if comments and method != "create":
            raise InvalidInputError(
                "comments go with create.", "See add_comment_to_pending_review."
            )
        match method:
            case "create":
                review = await reviews.create(
                    repository, pullNumber, event, body, commitID, comments
                )
                return render_review_result(review, len(comments))
            case "submit_pending":
                event = required(event, "event", method)
                review, notes = await reviews.submit_pending(repository, pullNumber, event, body)
                return join_lines(render_review_result(review), note(*notes))
            case "delete_pending":
                deleted = await reviews.delete_pending(repository, pullNumber)
                return f"Deleted your pending review, with {count(deleted, 'comment')}."
            case "resolve_thread" | "unresolve_thread":
                thread_id = required(threadId, "threadId", method)
                resolved = method == "resolve_thread"
                await threads.set_resolved(repository, pullNumber, thread_id, resolved=resolved)
                return f"Thread {inert(thread_id)} is {'resolved' if resolved else 'unresolved'}."

    @server.tool(annotations=ADDS_REMOTE)
    async def add_comment_to_pending_review(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        path: Name,
        body: str,
        subjectType: Annotated[Literal["FILE", "LINE"], TO_UPPER] = "LINE",
        line: Number | None = None,
        side: Side | None = None,
        startLine: Number | None = None,
        startSide: Side | None = None,
    ) -> str:
        """Add a comment to your pending review."""
        repository = writable_repo(github, owner, repo, consent)
        comment = None
        if subjectType == "LINE":
            comment = LineComment(
                path=path,
                body=body,
                line=required(line, "line", "subjectType=LINE"),
                side=side,
                startLine=startLine,
                startSide=startSide,
            )
        await reviews.add_to_pending(repository, pullNumber, path, body, comment)
        return "Added. Nobody sees it until submit_pending."

    @server.tool(annotations=ADDS_REMOTE)
    async def add_reply_to_pull_request_comment(
        consent: Consent,
        owner: Name,
        repo: Name,
        commentId: Number,
        pullNumber: Number | None = None,
        body: str | None = None,
        reaction: Reaction | None = None,
    ) -> str:
        """Reply or react in a review thread. commentId is the thread's id."""
        repository = writable_repo(github, owner, repo, consent)
        if not (body or reaction):
            raise InvalidInputError("give body, reaction or both.")
        results = []
        # The reaction goes first. If the reply then fails, the whole call is safe to repeat.
        if reaction:
            await add_reaction(repository, f"/pulls/comments/{commentId}", reaction)
            results.append(f"Reacted with {reaction}.")
        if body:
            reply = await threads.add_reply(repository, commentId, pullNumber, body)
            thread_id = reply.text("in_reply_to_id") or commentId
            results.append(f"Replied in thread {thread_id}. {reply.text('html_url')}")
        return join_lines(*results)
