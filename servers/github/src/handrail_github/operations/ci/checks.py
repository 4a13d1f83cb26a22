"""Read everything that CI says about a commit.

GitHub keeps three lists, and none is complete. Actions and other apps create check runs, older
services post statuses, and a workflow run that has not started is only in the list of runs. Check
runs are grouped into suites, and each workflow run has a suite of its own.
"""

from dataclasses import dataclass, field

from handrail_github.access import Repo
from handrail_github.async_helpers import none_if_not_found, note_if_failed, run_together
from handrail_github.errors import ForbiddenError
from handrail_github.operations.ci.outcomes import outcome, verdict
from handrail_github.records import Listing, Record

_ONLY_ACTIONS_NOTE = (
    "This is from the workflow runs and statuses. The token cannot read check runs, so those of"
    " other apps are not included."
)


@dataclass
class Checks:
    """A commit's check runs, statuses and workflow runs in one list. Each item has a `name`."""

    sha: str
    items: list[Record] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """Sentences about what was not read. With any of them, the result cannot be a success."""
    run_ids: dict[int, int] = field(default_factory=dict)
    """The id of each current workflow run, by the id of its suite."""
    sees_other_apps: bool = True
    """False if the token cannot read check runs, so that the jobs of Actions stand in for them."""

    @property
    def state(self) -> str:
        """The overall result. GitHub's own combined status will not do: it has only statuses."""
        verdicts = {verdict(item) for item in self.items}
        if self.gaps:
            verdicts.add("unknown")
        for worst in ("failure", "awaits approval", "unknown", "pending"):
            if worst in verdicts:
                return worst
        if not self.items:
            return "nothing has reported yet"
        if any(outcome(item) == "success" for item in self.items):
            return "success"
        return "inconclusive"  # Every check was skipped or neutral.

    @property
    def notes(self) -> list[str]:
        """What the reader must know about the limits of this result."""
        return self.gaps if self.sees_other_apps else [_ONLY_ACTIONS_NOTE, *self.gaps]


async def read_checks(repo: Repo, sha: str, branch: str) -> Checks:
    """Return a commit's current checks. `branch` is the branch that was asked about, if any."""
    checks = Checks(sha)
    check_runs, statuses, runs = await run_together(
        note_if_failed(_read_check_runs(repo, checks), checks.gaps, "Check runs were not read"),
        note_if_failed(_read_statuses(repo, sha), checks.gaps, "Statuses were not read"),
        note_if_failed(_read_runs(repo, sha), checks.gaps, "Workflow runs were not read"),
    )
    for listing in (check_runs, statuses, runs):
        if listing:
            checks.gaps += listing.notes
    all_runs = runs.items if runs else []
    current_runs = _current_runs(all_runs, branch)
    checks.run_ids = {run.number("check_suite_id"): run.number("id") for run in current_runs}

    if check_runs:
        # GitHub keeps listing the checks of a run that a later one has replaced.
        replaced = {run.number("check_suite_id") for run in all_runs if run not in current_runs}
        replaced.discard(0)
        current = [check for check in check_runs.items if _suite_id(check) not in replaced]
        checks.items += _drop_repeated_runs(current)
    else:
        checks.items += await _jobs_as_check_runs(repo, current_runs, checks.gaps)
    if not checks.sees_other_apps and not current_runs:
        checks.gaps.append("It has no workflow run, and its CI may be another app's.")

    checks.items += _runs_that_say_more(current_runs, checks.items)
    if statuses:
        checks.items += [Record(status, name=status.text("context")) for status in statuses.items]
    checks.gaps.sort()
    return checks


async def read_jobs(repo: Repo, run_id: int) -> list[Record]:
    """Return all the jobs of a workflow run."""
    listing = await repo.get_all(f"/actions/runs/{run_id}/jobs", key="jobs")
    return listing.items


async def read_run_as_checks(repo: Repo, run_id: int) -> Checks:
    """Return the jobs of one workflow run, and the run itself if they do not show its state."""
    run, jobs = await run_together(repo.get(f"/actions/runs/{run_id}"), read_jobs(repo, run_id))
    jobs = _in_suite_of(run, jobs)
    return Checks(run.text("head_sha"), jobs + _runs_that_say_more([run], jobs))


async def _read_check_runs(repo: Repo, checks: Checks) -> Listing | None:
    """Return the commit's check runs. If the token may not read them, record that in `checks`."""
    try:
        return await repo.get_all(f"/commits/{checks.sha}/check-runs", key="check_runs")
    except ForbiddenError:  # A fine-grained token cannot be given this permission.
        checks.sees_other_apps = False
        return None


async def _read_statuses(repo: Repo, sha: str) -> Listing:
    """Return the latest status of each service."""
    return await repo.get_all(f"/commits/{sha}/status", key="statuses")


async def _read_runs(repo: Repo, sha: str) -> Listing | None:
    """Return a commit's workflow runs, or None on an Enterprise Server without Actions."""
    request = repo.get_all("/actions/runs", {"head_sha": sha}, key="workflow_runs")
    return await none_if_not_found(request)


def _current_runs(runs: list[Record], branch: str) -> list[Record]:
    """Return the newest run of each workflow, for each event and branch.

    One commit can be on several branches. Where `branch` has a run of its own, the same workflow's
    runs on other branches say nothing about it.
    """
    newest: dict[tuple[str, str, str], Record] = {}
    # A run that was skipped tested nothing, so it does not replace one that ran.
    for run in sorted(runs, key=lambda run: (outcome(run) != "skipped", run.number("id"))):
        newest[run.text("workflow_id"), run.text("event"), run.text("head_branch")] = run
    return [
        run
        for (workflow, event, run_branch), run in newest.items()
        if run_branch == branch or (workflow, event, branch) not in newest
    ]


async def _jobs_as_check_runs(repo: Repo, runs: list[Record], gaps: list[str]) -> list[Record]:
    """Return the jobs of the runs. Each has the name and the result that its check run has."""

    async def jobs_of(run: Record) -> list[Record]:
        """Return one run's jobs, or none if they cannot be read."""
        jobs = await note_if_failed(read_jobs(repo, run.number("id")), gaps, "Jobs were not read")
        return _drop_repeated_runs(_in_suite_of(run, jobs or []))

    results = await run_together(*(jobs_of(run) for run in runs))
    return [job for jobs in results for job in jobs]


def _in_suite_of(run: Record, jobs: list[Record]) -> list[Record]:
    """Return the jobs with their run's suite, in the field where a check run has it."""
    return [Record(job, check_suite={"id": run.get("check_suite_id")}) for job in jobs]


def _runs_that_say_more(runs: list[Record], check_runs: list[Record]) -> list[Record]:
    """Return the runs whose state none of their own checks shows.

    Such a run could not start, awaits approval, or has jobs that are not created yet.
    """
    shown = {(_suite_id(check), verdict(check)) for check in check_runs}
    return [
        Record(run, name=run.text("name") or run.text("path"))
        for run in runs
        if (run.number("check_suite_id"), verdict(run)) not in shown
    ]


def _suite_id(check: Record) -> int:
    """Return the id of a check run's suite, or 0 if it has none."""
    return check.number("check_suite.id")


def _drop_repeated_runs(check_runs: list[Record]) -> list[Record]:
    """Drop each check run that was later run again within its suite."""
    oldest_first = sorted(check_runs, key=lambda run: run.number("id"))
    newest_by_name = {_identity(run): run for run in oldest_first}
    kept = []
    for run in oldest_first:
        newest = newest_by_name[_identity(run)]
        # A matrix can give one name to jobs that run at the same time. Those are not repeats.
        newest_start = newest.text("started_at")
        ran_at_same_time = newest_start != "" and newest_start < run.text("completed_at")
        is_unfinished = verdict(run) == "pending"
        if run is newest or ran_at_same_time or is_unfinished:
            kept.append(run)
    return kept


def _identity(check: Record) -> tuple[int, int, str]:
    """Return what a check run has in common with its own repeats, and with no other check."""
    return check.number("app.id"), _suite_id(check), check.text("name")
