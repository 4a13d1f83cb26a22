"""Find out why CI fails: collect the failed jobs, each with its steps, annotations and log."""

import re
from dataclasses import dataclass, field

from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.client.api import MAX_PAGE_SIZE
from handrail_github.operations.ci.checks import (
    Checks,
    has_failed,
    newest_runs,
    outcome,
    read_listed_checks,
    read_workflow_runs,
    suite_id,
    superseded_suite_ids,
)
from handrail_github.operations.ci.error_scanner import ErrorScanner
from handrail_github.operations.ci.job_logs import scan_log
from handrail_github.records import Record

MAX_INVESTIGATED = 6
"""How many failures get their log read. A matrix can fail a hundred times for one cause."""

_TAIL_LINES = 30
_JOB_URL = re.compile(r"/actions/runs/(?P<run_id>\d+)/jobs?/(?P<job_id>\d+)")


@dataclass
class Failure:
    """A failed job, check run, status or workflow run. An id of 0 means that it has none.

    Only a job of GitHub Actions has steps and a log.
    """

    item: Record
    job_id: int = 0
    run_id: int = 0
    check_id: int = 0
    annotations: list[Record] = field(default_factory=list)
    log: ErrorScanner | None = None
    is_investigated: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass
class Diagnosis:
    """All the checks of a commit, or all the jobs of a run, with the details of the failures."""

    checks: Checks
    failures: list[Failure]


async def diagnose_commit(repo: Repo, ref: str) -> Diagnosis:
    """Diagnose the commit that a branch, tag or sha names.

    This starts from the check runs, which link straight to their logs. Starting from the workflow
    runs would take one more round trip.
    """
    checks = await read_listed_checks(repo, ref)
    if not checks.sha:  # This also gives a clear error if there is no such commit.
        checks.sha = await repo.commit_sha(ref)
    newest_first = sorted(checks.items, key=suite_id, reverse=True)
    failures = [_failure_from_check(check) for check in newest_first if has_failed(check)]
    runs, _ = await run_together(
        read_workflow_runs(repo, checks.sha, checks.notes), _investigate_first(repo, failures)
    )

    superseded = superseded_suite_ids(runs)
    checks.items = [check for check in checks.items if suite_id(check) not in superseded]
    failures = [failure for failure in failures if suite_id(failure.item) not in superseded]
    # Dropping superseded failures may have moved others up into the first few.
    await _investigate_first(repo, failures)

    diagnosis = Diagnosis(checks, failures)
    await _add_runs_without_checks(repo, diagnosis, runs)
    return diagnosis


async def diagnose_run(repo: Repo, run_id: int) -> Diagnosis:
    """Diagnose one workflow run."""
    run, jobs = await run_together(repo.get(f"/actions/runs/{run_id}"), read_jobs(repo, run_id))
    return await _diagnose_jobs(repo, run, jobs)


async def read_jobs(repo: Repo, run_id: int) -> list[Record]:
    """Return all the jobs of a workflow run."""
    listing = await repo.get_all(f"/actions/runs/{run_id}/jobs", key="jobs")
    return listing.items


def is_cancelled(item: Record) -> bool:
    """Return whether a job was cancelled. That is usually the effect of another job's failure."""
    return outcome(item) == "cancelled"


async def _add_runs_without_checks(repo: Repo, diagnosis: Diagnosis, runs: list[Record]) -> None:
    """Add the failed workflow runs that no failed check has pointed to.

    A run that could not start has no checks, and some tokens cannot read checks at all.
    """

    async def diagnose(run: Record) -> Diagnosis:
        """Fetch a run's jobs, and investigate those that failed."""
        jobs = await read_jobs(repo, run.number("id"))
        return await _diagnose_jobs(repo, run, jobs)

    known_run_ids = {failure.run_id for failure in diagnosis.failures}
    missed_runs = [
        run
        for run in newest_runs(runs)
        if has_failed(run) and run.number("id") not in known_run_ids
    ]
    run_diagnoses = await run_together(*(diagnose(run) for run in missed_runs[:MAX_INVESTIGATED]))
    for run_diagnosis in run_diagnoses:
        _merge_failures(diagnosis, run_diagnosis.failures)
    diagnosis.checks.items += missed_runs[MAX_INVESTIGATED:]


def _merge_failures(diagnosis: Diagnosis, failures: list[Failure]) -> None:
    """Add the failures that the diagnosis does not have yet.

    A check that did not link to its job is replaced by that job, which has the log.
    """
    known_job_ids = {failure.job_id for failure in diagnosis.failures if failure.job_id}
    new_failures = [failure for failure in failures if failure.job_id not in known_job_ids]
    new_ids: set[int] = set()
    for failure in new_failures:
        new_ids.update((failure.check_id, failure.job_id))

    for old in list(diagnosis.failures):
        if old.check_id and old.check_id in new_ids:
            diagnosis.failures.remove(old)
            checks = diagnosis.checks
            checks.items = [item for item in checks.items if item is not old.item]
    diagnosis.failures += new_failures
    diagnosis.checks.items += [failure.item for failure in new_failures]


async def _diagnose_jobs(repo: Repo, run: Record, jobs: list[Record]) -> Diagnosis:
    """Investigate a run's failed jobs. If the run failed and no job did, report the run itself."""
    run_id = run.number("id")
    failures = [
        Failure(job, job_id=job.number("id"), run_id=run_id, check_id=_check_id_of(job))
        for job in jobs
        if has_failed(job)
    ]
    await _investigate_first(repo, failures)

    items = list(jobs)
    if has_failed(run) and not failures:
        note = f"No job failed, so see the workflow's file, {run.text('path')}, or the run's page."
        failures.append(Failure(run, run_id=run_id, notes=[note]))
        items.append(run)
    return Diagnosis(Checks(run.text("head_sha"), items or [run], notes=[]), failures)


def _failure_from_check(check: Record) -> Failure:
    """Return the failure for a status or check run, with its job's id if it is from Actions."""
    is_status = "context" in check
    if is_status:
        return Failure(check)
    check_id = check.number("id")
    match = _JOB_URL.search(check.text("details_url")) or _JOB_URL.search(check.text("html_url"))
    if match:
        job_id, run_id = int(match["job_id"]), int(match["run_id"])
        return Failure(check, job_id=job_id, run_id=run_id, check_id=check_id)
    if check.text("app.slug") == "github-actions":  # A job has the same id as its check run.
        return Failure(check, job_id=check_id, check_id=check_id)
    return Failure(check, check_id=check_id)


def _check_id_of(job: Record) -> int:
    """Return the id of a job's check run, or 0 if the job does not name one."""
    last_part = job.text("check_run_url").split("/")[-1]
    return int(last_part) if last_part.isdecimal() else 0


async def _investigate_first(repo: Repo, failures: list[Failure]) -> None:
    """Move cancelled jobs to the end of `failures`, and investigate the first few failures.

    Cancelled jobs are investigated only if nothing else failed.
    """
    failures.sort(key=lambda failure: is_cancelled(failure.item))
    likely_causes = [failure for failure in failures if not is_cancelled(failure.item)] or failures
    pending = [each for each in likely_causes[:MAX_INVESTIGATED] if not each.is_investigated]
    await run_together(*(_investigate(repo, failure) for failure in pending))


async def _investigate(repo: Repo, failure: Failure) -> None:
    """Fetch a failure's steps, annotations and log into it. A part that fails adds a note."""

    async def add_steps() -> None:
        if failure.job_id and "steps" not in failure.item:
            job = await repo.get(f"/actions/jobs/{failure.job_id}")
            failure.item = Record(failure.item | job)
            failure.run_id = job.number("run_id")

    async def add_annotations() -> None:
        if failure.check_id:
            path = f"/check-runs/{failure.check_id}/annotations"
            listing = await repo.get_page(path, 1, MAX_PAGE_SIZE)
            failure.annotations = listing.items

    async def add_log() -> None:
        if failure.job_id:
            failure.log = await scan_log(repo, failure.job_id, _TAIL_LINES)

    failure.is_investigated = True
    await run_together(
        note_if_failed(add_steps(), failure.notes, "Its steps were not read"),
        note_if_failed(add_annotations(), failure.notes, "Its annotations were not read"),
        note_if_failed(add_log(), failure.notes, "Its log was not read"),
    )
