"""Read the checks of a commit.

GitHub has two separate kinds: check runs, which Actions and other apps create, and the older commit
statuses. Check runs are grouped into suites, and each workflow run of Actions has its own suite.
"""

from collections import Counter
from dataclasses import dataclass

from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.client.api import MAX_PAGE_SIZE, quote_path
from handrail_github.records import Record

_PASSING_OUTCOMES = ("success", "neutral", "skipped")


@dataclass
class Checks:
    """A commit's check runs and statuses in one list. Each item has a `name`."""

    sha: str
    items: list[Record]
    notes: list[str]
    """Says which kinds could not be read."""

    @property
    def state(self) -> str:
        """The overall result: failure, unknown, none, success or pending.

        GitHub's own combined status will not do: it ignores check runs, and is pending when empty.
        """
        if any(has_failed(item) for item in self.items):
            return "failure"
        if self.notes:
            return "unknown"
        if not self.items:
            return "none"
        if all(has_passed(item) for item in self.items):
            return "success"
        return "pending"


def outcome(item: Record) -> str:
    """Return the result or progress of a status, check run, job, step or workflow run."""
    return item.text("conclusion") or item.text("status") or item.text("state")


def has_failed(item: Record) -> bool:
    """Return whether the item has finished with any result other than a passing one."""
    result = item.text("conclusion") or item.text("state")
    return result not in ("", "pending", *_PASSING_OUTCOMES)


def has_passed(item: Record) -> bool:
    """Return whether the item has finished with a passing result."""
    return outcome(item) in _PASSING_OUTCOMES


def suite_id(check: Record) -> int:
    """Return the id of a check run's suite, or 0 for a status."""
    return check.number("check_suite.id")


async def read_current_checks(repo: Repo, sha: str) -> Checks:
    """Return the commit's current checks.

    If a failed check shares its name with another, fetch the workflow runs and drop the superseded
    results. Otherwise that request is saved.
    """
    checks = await read_listed_checks(repo, sha)
    name_counts = Counter(check.text("name") for check in checks.items)
    if any(has_failed(check) and name_counts[check.text("name")] > 1 for check in checks.items):
        runs = await read_workflow_runs(repo, sha, notes=[])
        superseded = superseded_suite_ids(runs)
        checks.items = [check for check in checks.items if suite_id(check) not in superseded]
    return checks


async def read_listed_checks(repo: Repo, ref: str) -> Checks:
    """Return the check runs and statuses that GitHub lists, including superseded suites.

    A token can often read only one of the two kinds, so a kind that fails only adds a note.
    """
    commit_path = f"/commits/{quote_path(ref)}"
    notes: list[str] = []
    check_runs_request = repo.get_all(f"{commit_path}/check-runs", key="check_runs")
    status_request = _read_combined_status(repo, commit_path)
    check_runs, combined_status = await run_together(
        note_if_failed(check_runs_request, notes, "Check runs were not read"),
        note_if_failed(status_request, notes, "Statuses were not read"),
    )

    checks = Checks(sha="", items=[], notes=sorted(notes))
    if check_runs:
        checks.items += _drop_repeated_runs(check_runs.items)
    if combined_status:
        checks.sha = combined_status.text("sha")
        for status in combined_status.children("statuses"):
            checks.items.append(Record(status, name=status.text("context")))
    return checks


async def read_workflow_runs(repo: Repo, sha: str, notes: list[str]) -> list[Record]:
    """Return a commit's workflow runs. If they cannot be read, add a note and return none."""
    query = {"head_sha": sha}
    request = repo.get_page("/actions/runs", 1, MAX_PAGE_SIZE, query, key="workflow_runs")
    listing = await note_if_failed(request, notes, "Workflow runs were not read")
    return listing.items if listing else []


def newest_runs(runs: list[Record]) -> list[Record]:
    """Return the newest run of each workflow for each event, such as `push`."""
    newest = {}
    for run in sorted(runs, key=lambda run: run.number("id")):
        newest[run.text("workflow_id"), run.text("event")] = run
    return list(newest.values())


def superseded_suite_ids(runs: list[Record]) -> set[int]:
    """Return the ids of the check suites whose workflow has since run again on the same commit.

    GitHub keeps listing the old suite's checks. Their names cannot identify them, because two
    different workflows can have jobs with the same name.
    """
    newest = newest_runs(runs)
    older = [run for run in runs if run not in newest]
    return {run.number("check_suite_id") for run in older if run.number("check_suite_id")}


async def _read_combined_status(repo: Repo, commit_path: str) -> Record:
    """Return a commit's combined status, with all its statuses even if they fill several pages."""
    path = f"{commit_path}/status"
    combined = await repo.get(path, {"per_page": MAX_PAGE_SIZE})
    if combined.number("total_count") > MAX_PAGE_SIZE:
        statuses = await repo.get_all(path, key="statuses")
        combined["statuses"] = statuses.items
    return combined


def _drop_repeated_runs(check_runs: list[Record]) -> list[Record]:
    """Drop each check run that was later run again within its suite."""
    oldest_first = sorted(check_runs, key=lambda run: run.number("id"))
    newest_by_name = {(suite_id(run), run.text("name")): run for run in oldest_first}
    kept = []
    for run in oldest_first:
        newest = newest_by_name[suite_id(run), run.text("name")]
        # A matrix can give one name to jobs that run at the same time. Those are not repeats.
        newest_start = newest.text("started_at")
        ran_at_same_time = newest_start != "" and newest_start < run.text("completed_at")
        if run is newest or ran_at_same_time:
            kept.append(run)
    return kept
