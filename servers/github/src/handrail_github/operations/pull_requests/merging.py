"""Merge a pull request, and follow the merge to its outcome."""

from dataclasses import dataclass, field
from typing import Any, Literal

import anyio

from handrail_core import ConflictError, NotFoundError, current_call, path_segment
from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed
from handrail_github.errors import MergeQueueRequiredError
from handrail_github.operations.pull_requests.merge_rules import read_rules
from handrail_github.operations.pull_requests.pulls import verified_head
from handrail_github.records import Record

POLL_SECONDS = 1.0

_CHECK_WITH = "pull_request_read"
_SECONDS_TO_REPLY = 1.0


@dataclass
class MergeResult:
    """What became of a merge. It is `unknown` if GitHub had not finished when the time ran out."""

    state: Literal["merged", "enqueued", "unknown"]
    sha: str = ""
    notes: list[str] = field(default_factory=list)


async def merge(
    repo: Repo, number: int, expected_sha: str | None, fields: dict[str, Any]
) -> MergeResult:
    """Merge the head that the caller saw, or add it to the merge queue. Raise if that fails."""
    pull = await repo.get(f"/pulls/{number}")
    if pull.get("merged"):
        raise ConflictError(f"#{number} is already merged, as {pull.text('merge_commit_sha')}.")
    head = verified_head(repo, pull, expected_sha)

    if pull.get("stack"):  # GitHub merges these only in the background.
        await _check_nothing_is_below(repo, pull)
        rules = await read_rules(repo, pull)
        if any(rule.text("type") == "merge_queue" for rule in rules):
            return await _enqueue(repo, number, head, fields)
        return await _merge_in_background(repo, number, {**fields, "sha": head})

    try:
        body = {**fields, "sha": head}
        answer = await repo.write("PUT", f"/pulls/{number}/merge", body, check_with=_CHECK_WITH)
    except MergeQueueRequiredError as refusal:
        try:
            return await _enqueue(repo, number, head, fields)
        except NotFoundError:  # An older Enterprise Server cannot merge in the background.
            raise ConflictError(refusal.problem, "Add it to the merge queue on GitHub.") from None
    if not answer.get("merged"):
        raise _not_merged(number, answer.text("message"))
    return MergeResult("merged", answer.text("sha"))


async def _check_nothing_is_below(repo: Repo, pull: Record) -> None:
    """Raise ConflictError if merging a stacked pull request would also merge others."""
    number = pull.number("number")
    stack = await repo.get(f"/stacks/{pull.number('stack.number')}")
    below = []
    for member in stack.children("pull_requests"):  # They are listed from the bottom up.
        if member.number("number") == number:
            break
        if member.text("state") != "closed":
            below.append(f"#{member.text('number')}")
    if below:
        raise ConflictError(
            f"#{number} is in a stack, so merging it would also merge {', '.join(below)}.",
            f"Nothing was sent. Read and merge them one by one, starting with {below[0]}.",
        )


async def _enqueue(repo: Repo, number: int, head: str, fields: dict[str, Any]) -> MergeResult:
    """Add a pull request to the merge queue, which refuses a method or a message of its own."""
    result = await _merge_in_background(repo, number, {"sha": head, "merge_action": "merge_queue"})
    if fields:
        result.notes.append(f"The queue has its own settings. Not used: {', '.join(fields)}.")
    return result


async def _merge_in_background(repo: Repo, number: int, body: dict[str, Any]) -> MergeResult:
    """Start a merge, and wait for its outcome. GitHub accepts even one that is going to fail."""
    path = f"/pulls/{number}/merge-async"
    answer = await repo.write("PUT", path, body, check_with=_CHECK_WITH)
    request_id = answer.text("details.uuid")

    notes: list[str] = []
    with anyio.move_on_after(current_call().time_left - _SECONDS_TO_REPLY):
        while request_id and answer.text("status") == "pending" and not notes:
            await anyio.sleep(POLL_SECONDS)
            polling = repo.get(f"{path}/{path_segment(request_id)}")
            answer = await note_if_failed(polling, notes, "Its progress was not read") or answer

    match answer.text("status"):
        case "merged":
            return MergeResult("merged", answer.text("details.sha"))
        case "enqueued":
            return MergeResult("enqueued")
        case "failed":
            raise _not_merged(number, answer.text("details.message"))
    return MergeResult("unknown", notes=notes)


def _not_merged(number: int, reason: str) -> ConflictError:
    """Return the error for a merge that GitHub accepted and then did not make."""
    return ConflictError(
        f"#{number} was not merged. GitHub says: {reason!r}", f"{_CHECK_WITH} shows what blocks it."
    )
