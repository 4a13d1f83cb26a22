"""Pull requests: the whole picture of one, and changes to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from handrail_core import ConflictError, InvalidInputError, NotFoundError
from handrail_github.api import FULL_PAGE, or_note, together
from handrail_github.checks import Checks, read_checks
from handrail_github.github import Repo
from handrail_github.records import Listing, Record, given
from handrail_github.threads import Threads, read_threads

_VERIFY = "pull_request_read"
_MARK_READY = """
mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""
_MARK_DRAFT = """
mutation($id: ID!) {
  convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""


@dataclass
class Picture:
    """All that bears on whether a pull request can go in."""

    pull: Record
    checks: Checks
    reviews: Listing
    threads: Threads
    comments: Listing
    files: Listing


async def checks_of(repo: Repo, number: int) -> Checks:
    return await read_checks(repo, (await repo.get(f"/pulls/{number}")).text("head.sha"))


async def picture(repo: Repo, number: int) -> Picture:
    parts = await together(
        repo.authored(f"/pulls/{number}"),
        checks_of(repo, number),  # the two ask for the pull request at once, so it is one request
        repo.screened(f"/pulls/{number}/reviews"),
        read_threads(repo, number),
        repo.screened(f"/issues/{number}/comments"),
        repo.page(f"/pulls/{number}/files", 1, FULL_PAGE),
    )
    whole = Picture(*parts)
    _note_head(repo, whole.pull)
    return whole


async def whole_list(repo: Repo, number: int, part: str, counted_by: str) -> Listing:
    """Its files or its commits. Files carry their patches, at sizes where a diff answers 406."""
    pull, listing = await together(
        repo.authored(f"/pulls/{number}"), repo.everything(f"/pulls/{number}/{part}")
    )
    _note_head(repo, pull)
    total, listed = pull.number(counted_by), len(listing.items)
    notes = [f"GitHub lists only {listed:,} of its {total:,} {part}."] * (listed < total)
    return Listing(listing.items, notes=notes)


def _note_head(repo: Repo, pull: Record) -> None:
    repo.github.sightings.note_head(str(repo), pull.number("number"), pull.text("head.sha"))


def known_head(repo: Repo, pull: Record, expected: str | None = None) -> str:
    """Its head, if that is the one expected or, with none, the one that the caller last saw."""
    number, head = pull.number("number"), pull.text("head.sha")
    if not (
        head.startswith(expected.lower())
        if expected
        else repo.github.sightings.knows_head(str(repo), number, head)
    ):
        raise ConflictError(
            f"#{number} has a newer head, {head}. Nothing was sent.",
            "See what changed with pull_request_read, then repeat the call.",
        )
    return head


async def create(
    repo: Repo, fields: dict[str, Any], reviewers: Sequence[str]
) -> tuple[Record, list[str]]:
    notes: list[str] = []
    try:
        pull = await repo.write("POST", "/pulls", fields, verify="list_pull_requests")
    except InvalidInputError as refusal:
        if "already exists" not in refusal.problem:
            raise
        query = {"head": with_owner(repo, fields["head"]), "base": fields["base"]}
        others = await repo.page("/pulls", 1, 1, query)
        hints = (f"It is #{each.text('number')}: see update_pull_request." for each in others.items)
        raise ConflictError(refusal.problem, next(hints, "")) from None
    _note_head(repo, pull)
    if reviewers:
        asking = _request_reviews(repo, pull.number("number"), reviewers)
        pull = await or_note(asking, notes, "No review was requested") or pull
    return pull, notes


def with_owner(repo: Repo, head: str) -> str:
    """A list ignores a filter by head that has no owner."""
    return head if ":" in head else f"{repo.owner}:{head}"


async def update(
    repo: Repo, number: int, fields: dict[str, Any], draft: bool | None, reviewers: Sequence[str]
) -> tuple[Record, list[str]]:
    """Up to three writes. Once one has been made, the failure of the next is only a note."""
    notes: list[str] = []
    path = f"/pulls/{number}"
    pull = await (repo.write("PATCH", path, fields, verify=_VERIFY) if fields else repo.get(path))
    changed = bool(fields)
    if draft is not None and draft != bool(pull.get("draft")):
        document = _MARK_DRAFT if draft else _MARK_READY
        step = repo.api.mutate(document, id=pull.text("node_id"), verify=_VERIFY)
        if await (or_note(step, notes, "draft was not changed") if changed else step) is not None:
            pull, changed = Record(pull, draft=draft), True
    if reviewers:
        step = _request_reviews(repo, number, reviewers)
        pull = await (or_note(step, notes, "No review was requested") if changed else step) or pull
    return pull, notes


async def _request_reviews(repo: Repo, number: int, reviewers: Sequence[str]) -> Record:
    names = [name.removeprefix("@") for name in reviewers]
    body = given(
        reviewers=[name for name in names if "/" not in name] or None,
        team_reviewers=[name.partition("/")[2] for name in names if "/" in name] or None,
    )
    return await repo.write("POST", f"/pulls/{number}/requested_reviewers", body, verify=_VERIFY)


async def merge(repo: Repo, number: int, expected: str | None, fields: dict[str, Any]) -> Record:
    """Merge the head that was seen, and no later one. A queue's answer has a `status`."""
    path = f"/pulls/{number}"
    pull = await repo.get(path)
    if pull.get("merged"):
        raise ConflictError(f"#{number} is already merged, as {pull.text('merge_commit_sha')}.")
    head = known_head(repo, pull, expected)
    try:
        return await repo.write("PUT", f"{path}/merge", fields | {"sha": head}, verify=_VERIFY)
    except ConflictError as refusal:
        if "merge queue" not in refusal.problem.lower():
            raise
        body = {"sha": head, "merge_action": "merge_queue"}
        try:
            return await repo.write("PUT", f"{path}/merge-async", body, verify=_VERIFY)
        except NotFoundError:  # an older Enterprise Server
            raise ConflictError(refusal.problem, "Add it to the merge queue on GitHub.") from None
