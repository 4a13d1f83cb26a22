"""Create and update pull requests, and keep track of which head the caller has seen."""

from collections.abc import Awaitable, Sequence
from typing import Any, Literal

from handrail_core import ConflictError
from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.errors import AlreadyExistsError
from handrail_github.operations.replacing import describe_replaced
from handrail_github.records import Listing, Record, without_none

_CHECK_WITH = "pull_request_read"
_MARK_READY = """
mutation($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""
_MARK_DRAFT = """
mutation($id: ID!) {
  convertPullRequestToDraft(input: {pullRequestId: $id}) { pullRequest { isDraft } }
}"""


async def read_list(
    repo: Repo, number: int, kind: Literal["files", "commits"]
) -> tuple[Record, Listing]:
    """Return a pull request and its files or commits, with a note if GitHub left some out.

    Each file comes with its patch. That also works at sizes where GitHub refuses a whole diff.
    """
    pull, listing = await run_together(
        repo.get_trusted(f"/pulls/{number}"), repo.get_all(f"/pulls/{number}/{kind}")
    )
    record_head(repo, pull)
    total = pull.number("changed_files" if kind == "files" else "commits")
    notes = []
    if len(listing.items) < total:
        notes.append(f"GitHub lists only {len(listing.items):,} of its {total:,} {kind}.")
    return pull, Listing(listing.items, notes=notes)


def verified_head(repo: Repo, pull: Record, expected_sha: str | None = None) -> str:
    """Return the pull request's head sha. Raise ConflictError if the caller expects another.

    Without `expected_sha`, the caller is taken to expect the head that it last saw.
    """
    number = pull.number("number")
    head = pull.text("head.sha")
    if expected_sha:
        is_expected = head.startswith(expected_sha.lower())
    else:
        is_expected = repo.github.last_seen.knows_head(repo.full_name, number, head)
    if not is_expected:
        raise ConflictError(
            f"#{number} has a newer head, {head}. Nothing was sent.",
            "See what changed with pull_request_read, then repeat the call.",
        )
    return head


def head_with_owner(repo: Repo, head: str) -> str:
    """Return a branch as `owner:branch`. GitHub ignores a `head` filter that has no owner."""
    return head if ":" in head else f"{repo.owner}:{head}"


async def create(
    repo: Repo, fields: dict[str, Any], reviewers: Sequence[str]
) -> tuple[Record, list[str]]:
    """Open a pull request and request reviews. Return it, with notes about what failed."""
    try:
        pull = await repo.write("POST", "/pulls", fields, check_with="list_pull_requests")
    except AlreadyExistsError as error:
        hint = await _existing_pull_hint(repo, fields["head"], fields["base"])
        raise ConflictError(error.problem, hint) from None
    record_head(repo, pull)

    notes: list[str] = []
    if reviewers:
        request = _request_reviews(repo, pull.number("number"), reviewers)
        pull = await note_if_failed(request, notes, "No review was requested") or pull
    return pull, notes


async def update(
    repo: Repo, before: Record, fields: dict[str, Any], draft: bool | None, reviewers: Sequence[str]
) -> tuple[Record, list[str]]:
    """Change a pull request's fields, draft state and reviewers. Return it, with any notes.

    Each of the three takes its own write.
    """
    notes: list[str] = []
    number = before.number("number")
    has_written = bool(fields)

    async def attempt(write: Awaitable[Record], label: str) -> Record | None:
        """Await a write. After an earlier one succeeded, a failure is a note and not an error."""
        if has_written:
            return await note_if_failed(write, notes, label)
        return await write

    pull = before
    if fields:
        pull = await repo.write("PATCH", f"/pulls/{number}", fields, check_with=_CHECK_WITH)
        notes += await describe_replaced(repo, before, pull)

    if draft is not None and draft != bool(pull.get("draft")):
        document = _MARK_DRAFT if draft else _MARK_READY
        mutation = repo.api.mutate(document, id=pull.text("node_id"), check_with=_CHECK_WITH)
        if await attempt(mutation, "draft was not changed") is not None:
            pull = Record(pull, draft=draft)
            has_written = True

    if reviewers:
        request = _request_reviews(repo, number, reviewers)
        pull = await attempt(request, "No review was requested") or pull
    return pull, notes


def record_head(repo: Repo, pull: Record) -> None:
    """Remember that the caller has seen the pull request at its current head."""
    repo.github.last_seen.record_head(repo.full_name, pull.number("number"), pull.text("head.sha"))


async def _existing_pull_hint(repo: Repo, head: str, base: str) -> str:
    """Return a hint that names the open pull request between two branches, or "" if none is."""
    query = {"head": head_with_owner(repo, head), "base": base}
    existing = await repo.get_page("/pulls", 1, 1, query)
    if not existing.items:
        return ""
    return f"It is #{existing.items[0].text('number')}: see update_pull_request."


async def _request_reviews(repo: Repo, number: int, reviewers: Sequence[str]) -> Record:
    """Request reviews from people (`alice`) and teams (`org/team`). Return the pull request."""
    people = []
    teams = []
    for reviewer in reviewers:
        if "/" in reviewer:
            _organization, _, team = reviewer.partition("/")
            teams.append(team)
        else:
            people.append(reviewer.removeprefix("@"))
    body = without_none(reviewers=people or None, team_reviewers=teams or None)
    path = f"/pulls/{number}/requested_reviewers"
    return await repo.write("POST", path, body, check_with=_CHECK_WITH)
