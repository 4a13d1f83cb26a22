"""Find out why CI fails: collect the failed jobs, each with its steps, annotations and log."""

import re
from dataclasses import dataclass, field

from handrail_github.access import Repo
from handrail_github.async_helpers import note_if_failed, run_together
from handrail_github.client.api import MAX_PAGE_SIZE
from handrail_github.operations.ci.checks import Checks, read_jobs
from handrail_github.operations.ci.error_scanner import ErrorScanner
from handrail_github.operations.ci.job_logs import scan_log
from handrail_github.operations.ci.outcomes import has_failed, is_cancelled, is_workflow_run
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
    notes: list[str] = field(default_factory=list)


@dataclass
class Diagnosis:
    """All the checks of a commit, or all the jobs of a run, with the details of the failures."""

    checks: Checks
    failures: list[Failure]


async def diagnose(repo: Repo, checks: Checks) -> Diagnosis:
    """Investigate the first few failures. Cancelled jobs count only if nothing else failed."""
    failed = [item for item in checks.items if has_failed(item)]
    failed = await run_together(*(_job_if_unlinked(repo, item, checks) for item in failed))
    failures = [_failure_of(item) for item in failed]
    failures.sort(key=lambda failure: is_cancelled(failure.item))
    if not checks.sees_other_apps:  # Annotations need the permission that check runs need.
        for failure in failures:
            failure.check_id = 0

    likely_causes = [failure for failure in failures if not is_cancelled(failure.item)] or failures
    await run_together(*(_investigate(repo, each) for each in likely_causes[:MAX_INVESTIGATED]))
    return Diagnosis(checks, failures)


async def _job_if_unlinked(repo: Repo, item: Record, checks: Checks) -> Record:
    """Return the job of a check run from Actions that has no link to it. Return others as given."""
    run_id = checks.run_ids.get(item.number("check_suite.id"))
    if not run_id or _failure_of(item).job_id:
        return item
    jobs = await note_if_failed(read_jobs(repo, run_id), checks.gaps, "Jobs were not read")
    for job in jobs or []:
        if _failure_of(job).check_id == item.number("id"):
            return job
    return item


def _failure_of(item: Record) -> Failure:
    """Return the failure for a status, workflow run, job or check run, with the ids that it has."""
    item_id = item.number("id")
    if "context" in item:  # Only a status has this field.
        return Failure(item)
    if is_workflow_run(item):
        note = f"No job failed, so see the workflow's file, {item.text('path')}, or the run's page."
        return Failure(item, run_id=item_id, notes=[note])
    if "run_id" in item:  # Only a job has this field.
        check_id = item.text("check_run_url").split("/")[-1]
        return Failure(
            item,
            job_id=item_id,
            run_id=item.number("run_id"),
            check_id=int(check_id) if check_id.isdecimal() else 0,
        )

    match = _JOB_URL.search(item.text("details_url")) or _JOB_URL.search(item.text("html_url"))
    if match:
        job_id, run_id = int(match["job_id"]), int(match["run_id"])
        return Failure(item, job_id=job_id, run_id=run_id, check_id=item_id)
    return Failure(item, check_id=item_id)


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

    await run_together(
        note_if_failed(add_steps(), failure.notes, "Its steps were not read"),
        note_if_failed(add_annotations(), failure.notes, "Its annotations were not read"),
        note_if_failed(add_log(), failure.notes, "Its log was not read"),
    )
