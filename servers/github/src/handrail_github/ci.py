"""Why CI is red: the failed jobs, each with its steps, annotations and log."""

import re
from dataclasses import dataclass, field

from handrail_github import logs
from handrail_github.api import FULL_PAGE, in_path, or_note, together
from handrail_github.checks import (
    Checks,
    has_failed,
    listed_checks,
    newest_runs,
    outcome,
    suite,
    superseded_suites,
    workflow_runs,
)
from handrail_github.github import Repo
from handrail_github.log_scan import Scan
from handrail_github.records import Record

MOST_EXPLAINED = 6
"""Failures that are looked into. A matrix can fail a hundred times for one cause."""
_TAIL = 30
_JOB_URL = re.compile(r"/actions/runs/(\d+)/jobs?/(\d+)")


@dataclass
class Failure:
    """A failed job, check or status. Only a job of GitHub Actions has steps and a log."""

    item: Record
    job_id: int = 0
    run_id: int = 0
    check_id: int = 0
    annotations: list[Record] = field(default_factory=list)
    log: Scan | None = None
    is_looked_into: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass
class Diagnosis:
    """Every check of a commit or job of a run, and what is known of those that failed."""

    checks: Checks
    failures: list[Failure]


async def of_commit(repo: Repo, ref: str) -> Diagnosis:
    """Check runs lead straight to logs, a request sooner than workflow runs and their jobs do."""
    checks = await listed_checks(repo, ref)
    if not checks.sha:  # this also fails plainly if there is no such commit
        checks.sha = (await repo.get(f"/commits/{in_path(ref)}", {"per_page": 1})).text("sha")
    newest_first = sorted(checks.items, key=suite, reverse=True)
    failures = [_from_check(check) for check in newest_first if has_failed(check)]
    runs, _ = await together(
        workflow_runs(repo, checks.sha, checks.notes), _explain(repo, failures)
    )
    old = superseded_suites(runs)
    checks.items = [check for check in checks.items if suite(check) not in old]
    failures = [failure for failure in failures if suite(failure.item) not in old]
    await _explain(repo, failures)  # any whose turn was taken by one that is superseded
    return await _with_unseen_runs(repo, checks, failures, runs)


async def _with_unseen_runs(
    repo: Repo, checks: Checks, failures: list[Failure], runs: list[Record]
) -> Diagnosis:
    """A run that could not start has no checks, and a token may be unable to read them."""
    known = {failure.run_id for failure in failures}
    unseen = [run for run in newest_runs(runs) if has_failed(run) and run.number("id") not in known]
    for more in await together(*(_of_listed_run(repo, run) for run in unseen[:MOST_EXPLAINED])):
        listed = {failure.job_id for failure in failures}
        new = [each for each in more.failures if not each.job_id or each.job_id not in listed]
        # A check that did not link to its job gives way to the job, which has the log.
        ids = {number for each in new for number in (each.check_id, each.job_id) if number}
        bare = [each for each in failures if each.check_id in ids]
        failures = [each for each in failures if each not in bare] + new
        checks.items = [item for item in checks.items if all(item is not b.item for b in bare)]
        checks.items += (failure.item for failure in new)
    checks.items += unseen[MOST_EXPLAINED:]
    return Diagnosis(checks, failures)


async def of_run(repo: Repo, run_id: int) -> Diagnosis:
    run, jobs = await together(repo.get(f"/actions/runs/{run_id}"), jobs_of(repo, run_id))
    return await _of_jobs(repo, run, jobs)


async def jobs_of(repo: Repo, run_id: int) -> list[Record]:
    return (await repo.everything(f"/actions/runs/{run_id}/jobs", key="jobs")).items


async def _of_listed_run(repo: Repo, run: Record) -> Diagnosis:
    return await _of_jobs(repo, run, await jobs_of(repo, run.number("id")))


async def _of_jobs(repo: Repo, run: Record, jobs: list[Record]) -> Diagnosis:
    run_id = run.number("id")
    failures = [
        Failure(job, job.number("id"), run_id, _number_in(job.text("check_run_url")))
        for job in jobs
        if has_failed(job)
    ]
    await _explain(repo, failures)
    if has_failed(run) and not failures:
        note = f"No job failed, so see the workflow's file, {run.text('path')}, or the run's page."
        failures, jobs = [Failure(run, run_id=run_id, notes=[note])], [*jobs, run]
    return Diagnosis(Checks(run.text("head_sha"), jobs or [run], []), failures)


def _from_check(check: Record) -> Failure:
    if "context" in check:  # a status
        return Failure(check)
    check_id = check.number("id")
    if found := _JOB_URL.search(f"{check.text('details_url')} {check.text('html_url')}"):
        return Failure(check, int(found[2]), int(found[1]), check_id)
    is_job = check.text("app.slug") == "github-actions"
    return Failure(check, check_id if is_job else 0, check_id=check_id)


def _number_in(url: str) -> int:
    last = url.rpartition("/")[2]
    return int(last) if last.isdecimal() else 0


async def _explain(repo: Repo, failures: list[Failure]) -> None:
    """Jobs that were cancelled come last, and have a log only if nothing else failed."""
    failures.sort(key=lambda failure: outcome(failure.item) == "cancelled")
    causes = [failure for failure in failures if outcome(failure.item) != "cancelled"] or failures
    due = (failure for failure in causes[:MOST_EXPLAINED] if not failure.is_looked_into)
    await together(*(_look_into(repo, failure) for failure in due))


async def _look_into(repo: Repo, failure: Failure) -> None:
    async def steps() -> None:
        if failure.job_id and "steps" not in failure.item:
            job = await repo.get(f"/actions/jobs/{failure.job_id}")
            failure.item, failure.run_id = Record(failure.item | job), job.number("run_id")

    async def annotations() -> None:
        if failure.check_id:
            listing = await repo.page(f"/check-runs/{failure.check_id}/annotations", 1, FULL_PAGE)
            failure.annotations = listing.items

    async def log() -> None:
        if failure.job_id:
            failure.log = await logs.scan(repo, failure.job_id, _TAIL)

    failure.is_looked_into = True
    await together(
        or_note(steps(), failure.notes, "Its steps were not read"),
        or_note(annotations(), failure.notes, "Its annotations were not read"),
        or_note(log(), failure.notes, "Its log was not read"),
    )
