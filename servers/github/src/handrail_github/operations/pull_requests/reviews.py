"""Write reviews. Every line comment is checked against the diff before anything is posted."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from handrail_core import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    ReplyBuilder,
    current_call,
    inert,
)
from handrail_core.errors import suggest
from handrail_core.output import count
from handrail_github.access import Repo
from handrail_github.async_helpers import run_together
from handrail_github.operations.pull_requests.pulls import verified_head
from handrail_github.operations.replacing import describe_replaced
from handrail_github.records import Record, without_none

Side = Annotated[Literal["LEFT", "RIGHT"], BeforeValidator(lambda side: str(side).upper())]
"""The side of a diff: LEFT is the old file, and RIGHT is the new one."""

_CHECK_WITH = "pull_request_read (get_reviews)"
_MAX_SUGGESTED_PATHS = 30
# For example, `@@ -10,4 +10,6 @@`: the first line and the number of lines, for each side.
_HUNK_HEADER = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_ADD_THREAD = """
mutation($input: AddPullRequestReviewThreadInput!) {
  addPullRequestReviewThread(input: $input) { thread { id } }
}"""


# A comment on one line or a range of lines. A docstring here would be sent in the tool's schema.
class LineComment(BaseModel):  # noqa: D101
    path: str
    body: str
    line: int
    side: Side | None = None
    start_line: Annotated[int | None, Field(alias="startLine")] = None
    start_side: Annotated[Side | None, Field(alias="startSide")] = None

    @property
    def last_side(self) -> str:
        """The side of the comment's last line. By default it is the new file."""
        return self.side or "RIGHT"

    @property
    def first_side(self) -> str:
        """The side of the comment's first line. By default it is that of the last line."""
        return self.start_side or self.last_side

    def rest_fields(self) -> dict[str, str | int]:
        """Return the comment as the REST API takes it. A range of one line is sent as that line."""
        fields = without_none(path=self.path, body=self.body, line=self.line, side=self.last_side)
        ends_where_it_starts = self.start_line == self.line and self.first_side == self.last_side
        if self.start_line is not None and not ends_where_it_starts:
            fields["start_line"] = self.start_line
            fields["start_side"] = self.first_side
        return fields


def current_verdicts(pull: Record, reviews: list[Record]) -> list[Record]:
    """Return, for each reviewer, the review that says where they stand.

    That is their latest verdict, because a later comment does not take a verdict back. If they
    gave none, it is their first review. The comments of the pull request's author do not count.
    """
    by_author: dict[str, Record] = {}
    for review in reviews:
        is_verdict = review.text("state") in ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
        is_new_reviewer = review.author not in by_author and review.author != pull.author
        if is_verdict or is_new_reviewer:
            by_author[review.author] = review
    return list(by_author.values())


async def create(
    repo: Repo,
    number: int,
    event: str | None,
    body: str | None,
    commit_sha: str | None,
    comments: Sequence[LineComment],
) -> Record:
    """Post a review with all its comments. Without an `event`, the review stays pending."""
    commit_sha = await _check_against_diff(repo, number, commit_sha, comments)
    review = without_none(event=event, body=body, commit_id=commit_sha)
    if comments:
        review["comments"] = [comment.rest_fields() for comment in comments]
    created = await repo.write("POST", f"/pulls/{number}/reviews", review, check_with=_CHECK_WITH)
    for text in (body or "", *(comment.body for comment in comments)):
        repo.github.last_seen.record_draft(created.number("id"), text)
    return created


async def submit_pending(
    repo: Repo, number: int, event: str, body: str | None
) -> tuple[Record, list[str]]:
    """Submit the user's pending review. Return it, with a note if its draft text was replaced."""
    review = await _find_pending(repo, number)
    path = f"/pulls/{number}/reviews/{review.number('id')}/events"
    fields = without_none(event=event, body=body or review.text("body") or None)
    submitted = await repo.write("POST", path, fields, check_with=_CHECK_WITH)
    return submitted, await describe_replaced(repo, review, submitted)


async def delete_pending(repo: Repo, number: int) -> int:
    """Delete the user's pending review, and return how many comments it had."""
    review = await _find_pending(repo, number)
    path = f"/pulls/{number}/reviews/{review.number('id')}"
    comments = await repo.get_all(f"{path}/comments")
    _check_drafts_were_seen(repo, review, comments.items)
    await repo.write("DELETE", path, check_with=_CHECK_WITH)
    return len(comments.items)


def _check_drafts_were_seen(repo: Repo, review: Record, comments: list[Record]) -> None:
    """Raise ConflictError with the texts of a pending review that the caller has not seen.

    The user may have begun the review in a browser, and GitHub keeps no copy of a deleted one.
    """
    last_seen = repo.github.last_seen
    review_id = review.number("id")
    unseen = [
        draft
        for draft in (review, *comments)
        if draft.text("body") and not last_seen.knows_draft(review_id, draft.text("body"))
    ]
    if not unseen:
        return

    lines = [
        f"{inert(each.text('path')) or 'Summary'}: {inert(each.text('body'))}" for each in unseen
    ]
    shown = ReplyBuilder(current_call().max_output // 2)
    shown_count = shown.add_rows(lines)
    for draft in unseen[:shown_count]:
        last_seen.record_draft(review_id, draft.text("body"))
    raise ConflictError(
        f"the pending review has {count(len(unseen), 'text')} that you did not write here."
        f" Nothing was deleted. The first {shown_count}:\n{shown.text()}\n",
        "submit_pending keeps them. If the user wants them deleted, repeat the call.",
    )


async def add_to_pending(
    repo: Repo, number: int, path: str, body: str, line_comment: LineComment | None
) -> None:
    """Add a comment to the user's pending review. Without `line_comment`, it is on the whole file.

    This uses GraphQL, because REST cannot add to a pending review.
    """
    review = await _find_pending(repo, number)
    thread = without_none(pullRequestReviewId=review.text("node_id"), path=path, body=body)
    if line_comment is None:
        thread["subjectType"] = "FILE"
    else:
        await _check_against_diff(repo, number, review.text("commit_id"), [line_comment])
        fields = line_comment.rest_fields()
        thread |= without_none(
            subjectType="LINE",
            line=fields["line"],
            side=fields["side"],
            startLine=fields.get("start_line"),
            startSide=fields.get("start_side"),
        )
    answer = await repo.api.mutate(_ADD_THREAD, input=thread, check_with="the review on GitHub")
    # If the place is wrong, GitHub reports no error and returns a null thread.
    if not answer.value("addPullRequestReviewThread.thread"):
        raise InvalidInputError("GitHub did not add the comment.", "Check the path in the diff.")
    repo.github.last_seen.record_draft(review.number("id"), body)


async def _find_pending(repo: Repo, number: int) -> Record:
    """Return the user's pending review. GitHub lists a pending review only to its author."""
    reviews = await repo.get_all(f"/pulls/{number}/reviews")
    for review in reviews.items:
        if review.text("state") == "PENDING":
            return review
    raise NotFoundError(
        f"you have no pending review on #{number}.",
        "Start one with pull_request_review_write (create).",
    )


async def _check_against_diff(
    repo: Repo, number: int, commit_sha: str | None, comments: Sequence[LineComment]
) -> str:
    """Check that every comment fits the diff, and return the full sha of the reviewed commit.

    Without `commit_sha`, that is the head, unless it has moved since the caller read it.
    """

    async def files_at_head() -> list[Record]:
        """Return the changed files at the head. With no comments to check, skip the request."""
        if not comments:
            return []
        listing = await repo.get_all(f"/pulls/{number}/files")
        return listing.items

    pull, files, commit_sha = await run_together(
        repo.get(f"/pulls/{number}"), files_at_head(), repo.expand_sha(commit_sha)
    )
    commit_sha = commit_sha or verified_head(repo, pull)
    if comments and commit_sha != pull.text("head.sha"):
        comparison = await repo.get(f"/compare/{pull.text('base.sha')}...{commit_sha}")
        files = comparison.children("files")

    file_by_path = {file.text("filename"): file for file in files}
    findings = [_find_problem(comment, file_by_path) for comment in comments]
    problems = [finding for finding in findings if finding]
    if problems:
        raise InvalidInputError("\n".join(problems), "Nothing was posted.")
    return commit_sha


def _find_problem(comment: LineComment, file_by_path: dict[str, Record]) -> str | None:
    """Return why GitHub would refuse the comment, or None if it looks valid."""
    file = file_by_path.get(comment.path)
    if file is None:
        hint = suggest(comment.path, list(file_by_path)[:_MAX_SUGGESTED_PATHS])
        return f"{comment.path[:200]!r} is not in the diff. {hint}"
    if not comment.body.strip():
        return f"the comment on {comment.path}:{comment.line} is empty."
    if not file.text("patch"):
        return None  # GitHub leaves patches out of a large diff, so only it can judge this one.

    hunks = _parse_hunks(file.text("patch"))
    first_line = comment.line if comment.start_line is None else comment.start_line
    is_in_order = first_line <= comment.line or comment.first_side != comment.last_side
    is_in_one_hunk = any(
        first_line in hunk[comment.first_side] and comment.line in hunk[comment.last_side]
        for hunk in hunks
    )
    if is_in_order and is_in_one_hunk:
        return None

    ranges = [hunk[comment.last_side] for hunk in hunks]
    valid = ", ".join(f"{lines.start}-{lines.stop - 1}" for lines in ranges if lines)
    given = str(comment.line) if first_line == comment.line else f"{first_line}-{comment.line}"
    return (
        f"{comment.path}:{given} is not within one hunk of the diff."
        f" Valid on {comment.last_side}: {valid or 'none'}."
    )


def _parse_hunks(patch: str) -> list[dict[str, range]]:
    """Return, for each hunk of a patch, the line numbers that it shows on each side."""
    return [
        {"LEFT": _line_range(old_start, old_length), "RIGHT": _line_range(new_start, new_length)}
        for old_start, old_length, new_start, new_length in _HUNK_HEADER.findall(patch)
    ]


def _line_range(start: str, length: str) -> range:
    """Return the line numbers of one side of a hunk. A header leaves out a length of 1."""
    return range(int(start), int(start) + int(length or 1))
