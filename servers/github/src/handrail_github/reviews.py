"""Writing reviews. Each line comment is checked against the diff before anything is posted."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field

from handrail_core import InvalidInputError, NotFoundError
from handrail_core.errors import suggest
from handrail_github.api import together
from handrail_github.github import Repo
from handrail_github.pulls import known_head
from handrail_github.records import Record, given

Side = Annotated[Literal["LEFT", "RIGHT"], BeforeValidator(lambda side: str(side).upper())]

_HUNK = re.compile(r"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_VERIFY = "pull_request_read (get_reviews)"
_ADD_THREAD = """
mutation($input: AddPullRequestReviewThreadInput!) {
  addPullRequestReviewThread(input: $input) { thread { id } }
}"""


class LineComment(BaseModel):  # noqa: D101  (a docstring would be sent in the schema)
    path: str
    body: str
    line: int
    side: Side | None = None
    start_line: Annotated[int | None, Field(alias="startLine")] = None
    start_side: Annotated[Side | None, Field(alias="startSide")] = None

    def placed(self) -> dict[str, str | int]:
        """Its fields as REST takes them. A range of one line is no range."""
        side = self.side or "RIGHT"
        start_side = self.start_side or side
        fields = given(path=self.path, body=self.body, line=self.line, side=side)
        if self.start_line is None or (self.start_line, start_side) == (self.line, side):
            return fields
        return fields | {"start_line": self.start_line, "start_side": start_side}


def hunks(patch: str) -> list[dict[str, range]]:
    """The lines of the old and of the new file that each hunk shows."""

    def lines(start: str, length: str) -> range:
        return range(int(start), int(start) + int(length or 1))

    return [{"LEFT": lines(*m[:2]), "RIGHT": lines(*m[2:])} for m in _HUNK.findall(patch)]


def _fault(comment: LineComment, files: dict[str, Record]) -> str | None:
    if (file := files.get(comment.path)) is None:
        return (
            f"{comment.path[:200]!r} is not in the diff. {suggest(comment.path, list(files)[:30])}"
        )
    if not comment.body.strip():
        return f"the comment on {comment.path}:{comment.line} is empty."
    if not file.text("patch") and file.number("changes"):
        return None  # too large for GitHub to show, so only it can tell
    side = comment.side or "RIGHT"
    start_side = comment.start_side or side
    start = comment.line if comment.start_line is None else comment.start_line
    shown = hunks(file.text("patch"))
    in_order = start <= comment.line or start_side != side
    if in_order and any(start in h[start_side] and comment.line in h[side] for h in shown):
        return None
    valid = ", ".join(f"{h[side].start}-{h[side].stop - 1}" for h in shown if h[side]) or "none"
    where = f"{comment.line}" if start == comment.line else f"{start}-{comment.line}"
    return f"{comment.path}:{where} is not within one hunk of the diff. Valid on {side}: {valid}."


async def _checked_commit(
    repo: Repo, number: int, commit: str | None, comments: Sequence[LineComment]
) -> str:
    """The commit under review, once the comments are known to fit its diff."""

    async def changed_files() -> list[Record]:
        return (await repo.everything(f"/pulls/{number}/files")).items if comments else []

    pull, files, commit = await together(
        repo.get(f"/pulls/{number}"), changed_files(), repo.full_sha(commit)
    )
    commit = commit or known_head(repo, pull)
    if comments and commit != pull.text("head.sha"):
        files = (await repo.get(f"/compare/{pull.text('base.sha')}...{commit}")).children("files")
    by_path = {file.text("filename"): file for file in files}
    if faults := [fault for comment in comments if (fault := _fault(comment, by_path))]:
        raise InvalidInputError("\n".join(faults), "Nothing was posted.")
    return commit


async def create(
    repo: Repo,
    number: int,
    event: str | None,
    body: str | None,
    commit: str | None,
    comments: Sequence[LineComment],
) -> Record:
    commit = await _checked_commit(repo, number, commit, comments)
    placed = [comment.placed() for comment in comments] or None
    review = given(event=event, body=body, commit_id=commit, comments=placed)
    return await repo.write("POST", f"/pulls/{number}/reviews", review, verify=_VERIFY)


async def _pending(repo: Repo, number: int) -> Record:
    """A pending review is listed to its author alone."""
    for review in (await repo.everything(f"/pulls/{number}/reviews")).items:
        if review.text("state") == "PENDING":
            return review
    problem = f"you have no pending review on #{number}."
    raise NotFoundError(problem, "Start one with pull_request_review_write (create).")


async def submit_pending(repo: Repo, number: int, event: str, body: str | None) -> Record:
    path = f"/pulls/{number}/reviews/{(await _pending(repo, number)).number('id')}/events"
    return await repo.write("POST", path, given(event=event, body=body), verify=_VERIFY)


async def delete_pending(repo: Repo, number: int) -> None:
    path = f"/pulls/{number}/reviews/{(await _pending(repo, number)).number('id')}"
    await repo.write("DELETE", path, verify=_VERIFY)


async def add_to_pending(
    repo: Repo, number: int, path: str, body: str, comment: LineComment | None
) -> None:
    """With no line `comment`, it is on the whole file. REST cannot add to a pending review."""
    review = await _pending(repo, number)
    thread = given(pullRequestReviewId=review.text("node_id"), path=path, body=body)
    if comment:
        await _checked_commit(repo, number, review.text("commit_id"), [comment])
        placed = comment.placed()
        thread |= given(line=placed["line"], side=placed["side"])
        thread |= given(startLine=placed.get("start_line"), startSide=placed.get("start_side"))
    thread["subjectType"] = "LINE" if comment else "FILE"
    added = await repo.api.mutate(_ADD_THREAD, input=thread, verify="the review on GitHub")
    if not added.at("addPullRequestReviewThread.thread"):  # its only sign of a wrong place
        raise InvalidInputError("GitHub did not add the comment.", "Check the path in the diff.")
