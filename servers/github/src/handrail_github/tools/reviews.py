"""Reviewing pull requests, and answering reviews."""

from typing import Annotated, Literal

from handrail_core import ADDS_REMOTE, CHANGES_REMOTE, InvalidInputError, Server, inert
from handrail_github import reviews, threads
from handrail_github.github import GitHub
from handrail_github.render.pulls import review_written
from handrail_github.render.text import lines
from handrail_github.reviews import LineComment, Side
from handrail_github.tools.consent import Consent, writable
from handrail_github.tools.issues import react
from handrail_github.tools.parameters import UPPER, MaybeName, Name, Number, Reaction, needed

Step = Literal["create", "submit_pending", "delete_pending", "resolve_thread", "unresolve_thread"]


def add_tools(server: Server, github: GitHub) -> None:  # noqa: C901  (a list of tools)
    @server.tool(annotations=CHANGES_REMOTE)
    async def pull_request_review_write(
        consent: Consent,
        method: Step,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        event: Annotated[Literal["APPROVE", "REQUEST_CHANGES", "COMMENT"] | None, UPPER] = None,
        body: str | None = None,
        comments: tuple[LineComment, ...] = (),
        commitID: MaybeName = None,
        threadId: MaybeName = None,
    ) -> str:
        """Review a pull request, or resolve a thread.

        create posts a review with all its line comments; with no event it stays pending.
        line is in the new file, or with side=LEFT in the old.
        """
        target = writable(github, owner, repo, consent)
        if comments and method != "create":
            raise InvalidInputError(
                "comments go with create.", "See add_comment_to_pending_review."
            )
        match method:
            case "create":
                review = await reviews.create(target, pullNumber, event, body, commitID, comments)
                return review_written(review, len(comments))
            case "submit_pending":
                verdict = needed(event, "event", method)
                return review_written(
                    await reviews.submit_pending(target, pullNumber, verdict, body), 0
                )
            case "delete_pending":
                await reviews.delete_pending(target, pullNumber)
                return "Deleted your pending review."
            case "resolve_thread" | "unresolve_thread":
                thread, resolved = needed(threadId, "threadId", method), method == "resolve_thread"
                await threads.set_resolved(target, pullNumber, thread, resolved=resolved)
                return f"Thread {inert(thread)} is {'resolved' if resolved else 'unresolved'}."

    @server.tool(annotations=ADDS_REMOTE)
    async def add_comment_to_pending_review(
        consent: Consent,
        owner: Name,
        repo: Name,
        pullNumber: Number,
        path: Name,
        body: str,
        subjectType: Annotated[Literal["FILE", "LINE"], UPPER] = "LINE",
        line: Number | None = None,
        side: Side | None = None,
        startLine: Number | None = None,
        startSide: Side | None = None,
    ) -> str:
        """Add a comment to your pending review."""
        target, comment = writable(github, owner, repo, consent), None
        if subjectType == "LINE":
            comment = LineComment(
                path=path,
                body=body,
                line=needed(line, "line", "subjectType=LINE"),
                side=side,
                startLine=startLine,
                startSide=startSide,
            )
        await reviews.add_to_pending(target, pullNumber, path, body, comment)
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
        target = writable(github, owner, repo, consent)
        if not (body or reaction):
            raise InvalidInputError("give body, reaction or both.")
        reacted = await react(target, f"/pulls/comments/{commentId}", reaction) if reaction else ""
        if not body:
            return reacted
        reply = await threads.reply(target, commentId, pullNumber, body)
        thread = reply.text("in_reply_to_id") or commentId
        return lines(reacted, f"Replied in thread {thread}. {reply.text('html_url')}")
