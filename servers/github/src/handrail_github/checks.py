"""A commit's checks. GitHub keeps two separate kinds: statuses and check runs."""

from collections import Counter
from dataclasses import dataclass

from handrail_github.api import FULL_PAGE, in_path, or_note, together
from handrail_github.github import Repo
from handrail_github.records import Record

_PASSED = ("success", "neutral", "skipped")


def outcome(item: Record) -> str:
    """Of a status, a check run, a job, a step or a workflow run."""
    return item.text("conclusion") or item.text("status") or item.text("state")


def has_failed(item: Record) -> bool:
    ended = item.text("conclusion") or item.text("state").replace("pending", "")
    return bool(ended) and ended not in _PASSED


def has_passed(item: Record) -> bool:
    return outcome(item) in _PASSED


def suite(check: Record) -> int:
    return check.number("check_suite.id")


@dataclass
class Checks:
    """Both kinds in one list, each with a `name`. `notes` tell of a kind that was not read."""

    sha: str
    items: list[Record]
    notes: list[str]

    @property
    def state(self) -> str:
        """Worked out here: the combined status ignores check runs, and is pending when empty."""
        if any(map(has_failed, self.items)):
            return "failure"
        if self.notes:
            return "unknown"
        if not self.items:
            return "none"
        return "success" if all(map(has_passed, self.items)) else "pending"


async def read_checks(repo: Repo, sha: str) -> Checks:
    """Those that count now. Only a failure that has a namesake can call for the runs."""
    checks = await listed_checks(repo, sha)
    times = Counter(check.text("name") for check in checks.items)
    if any(has_failed(check) and times[check.text("name")] > 1 for check in checks.items):
        old = superseded_suites(await workflow_runs(repo, sha, []))
        checks.items = [check for check in checks.items if suite(check) not in old]
    return checks


async def listed_checks(repo: Repo, ref: str) -> Checks:
    """A token is often allowed only one kind, so a kind that cannot be read is only a note."""
    commit = f"/commits/{in_path(ref)}"
    notes: list[str] = []
    runs, combined = await together(
        or_note(
            repo.everything(f"{commit}/check-runs", key="check_runs"),
            notes,
            "Check runs were not read",
        ),
        or_note(_combined_status(repo, commit), notes, "Statuses were not read"),
    )
    combined = combined or Record()
    statuses = [Record(each, name=each.text("context")) for each in combined.children("statuses")]
    check_runs = _latest(runs.items if runs else [])
    return Checks(combined.text("sha"), check_runs + statuses, sorted(notes))


async def workflow_runs(repo: Repo, sha: str, notes: list[str]) -> list[Record]:
    asking = repo.page("/actions/runs", 1, FULL_PAGE, {"head_sha": sha}, key="workflow_runs")
    listing = await or_note(asking, notes, "Workflow runs were not read")
    return listing.items if listing else []


def newest_runs(runs: list[Record]) -> list[Record]:
    """The newest run of each workflow for each event."""
    ordered = sorted(runs, key=lambda run: run.number("id"))
    return list({(run.text("workflow_id"), run.text("event")): run for run in ordered}.values())


def superseded_suites(runs: list[Record]) -> set[int]:
    """A workflow that starts again on one commit gets a new suite, and the old one stays listed.

    Two workflows can also share a job's name, so only their runs can tell the cases apart.
    """
    newest = newest_runs(runs)
    return {run.number("check_suite_id") for run in runs if run not in newest} - {0}


async def _combined_status(repo: Repo, commit: str) -> Record:
    combined = await repo.get(f"{commit}/status", {"per_page": FULL_PAGE})
    if combined.number("total_count") > FULL_PAGE:
        combined["statuses"] = (await repo.everything(f"{commit}/status", key="statuses")).items
    return combined


def _latest(runs: list[Record]) -> list[Record]:
    """Within a suite, a check that ran again replaces its earlier result."""
    ordered = sorted(runs, key=lambda run: run.number("id"))
    newest = {(suite(run), run.text("name")): run for run in ordered}

    def counts(run: Record) -> bool:
        last = newest[suite(run), run.text("name")]
        # A matrix can give one name to jobs that run side by side.
        return run is last or "" < last.text("started_at") < run.text("completed_at")

    return list(filter(counts, ordered))
