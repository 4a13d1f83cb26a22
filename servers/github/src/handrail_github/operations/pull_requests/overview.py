"""Read all that bears on whether a pull request can be merged."""

from dataclasses import dataclass, field

import anyio

from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.client.api import MAX_PAGE_SIZE
from handrail_github.operations.ci.checks import Checks, read_checks
from handrail_github.operations.pull_requests import merge_rules
from handrail_github.operations.pull_requests.pulls import record_head
from handrail_github.operations.pull_requests.reviews import current_verdicts
from handrail_github.operations.pull_requests.threads import Threads, read_threads
from handrail_github.records import Listing, Record

MERGE_STATE_WAITS = (0.5, 1.5)
"""GitHub starts to work out the merge state when it is first asked. These are the waits for it."""


@dataclass
class Overview:
    """A pull request, with its checks, its reviews and the rules that block it."""

    pull: Record
    checks: Checks
    reviews: Listing
    threads: Threads
    comments: Listing
    files: Listing
    """Only the first page of the changed files."""
    queue_entry: Record
    """Its place in the merge queue. It is empty if it has none."""
    blockers: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Says which of the rules were not read."""


async def read_overview(repo: Repo, number: int) -> Overview:
    """Fetch all the parts of a pull request's overview side by side."""
    notes: list[str] = []
    reading_facts = merge_rules.read_merge_facts(repo, number)
    (pull, checks, rules), facts, reviews, threads, comments, files = await run_together(
        _read_pull_with_checks(repo, number),
        note_if_failed(reading_facts, notes, "Branch protection was not read"),
        repo.get_all_trusted(f"/pulls/{number}/reviews"),
        read_threads(repo, number),
        repo.get_all_trusted(f"/issues/{number}/comments"),
        repo.get_page(f"/pulls/{number}/files", 1, MAX_PAGE_SIZE),
    )
    record_head(repo, pull)
    facts = facts or Record()
    queue_entry = facts.child("mergeQueueEntry")
    overview = Overview(pull, checks, reviews, threads, comments, files, queue_entry)

    if pull.text("mergeable_state") in ("blocked", "behind"):
        states = [review.text("state") for review in current_verdicts(pull, reviews.items)]
        finding = merge_rules.find_blockers(
            repo,
            number,
            rules,
            facts,
            checks,
            approvals=states.count("APPROVED"),
            unresolved_threads=len([each for each in threads.items if not each.is_resolved]),
        )
        overview.blockers = await note_if_failed(finding, notes, "The rules were not judged") or []
        overview.notes = notes
    return overview


async def read_pull_checks(repo: Repo, number: int) -> Checks:
    """Return the checks of a pull request's head, with those that are required and missing."""
    checks, _rules = await _read_checks_and_rules(repo, await repo.get(f"/pulls/{number}"))
    return checks


async def _read_pull_with_checks(repo: Repo, number: int) -> tuple[Record, Checks, list[Record]]:
    """Return a pull request once its merge state is known, with its checks and its rules."""
    pull = await repo.get_trusted(f"/pulls/{number}")
    for seconds in MERGE_STATE_WAITS:
        if pull.text("state") != "open" or pull.get("mergeable") is not None:
            break
        await anyio.sleep(seconds)
        pull = await repo.get(f"/pulls/{number}")
    checks, rules = await _read_checks_and_rules(repo, pull)
    return pull, checks, rules


async def _read_checks_and_rules(repo: Repo, pull: Record) -> tuple[Checks, list[Record]]:
    """Return the checks of a pull request's head and, while it is open, the rules of its base."""
    reading_checks = read_checks(repo, pull.text("head.sha"), pull.text("head.ref"))
    if pull.text("state") != "open":
        return await reading_checks, []

    gaps: list[str] = []
    checks, rules = await run_together(
        reading_checks,
        note_if_failed(merge_rules.read_rules(repo, pull), gaps, "Required checks were not read"),
    )
    checks.gaps += gaps
    merge_rules.mark_required_checks(checks, rules or [])
    is_unstable = pull.text("mergeable_state") == "unstable"
    if is_unstable and checks.state == "success" and not checks.sees_other_apps:
        checks.gaps.append("GitHub says that one of those has not passed.")
    return checks, rules or []
