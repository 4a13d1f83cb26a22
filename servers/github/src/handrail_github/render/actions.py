"""Render the workflows, runs, jobs and artifacts of GitHub Actions."""

from collections.abc import Callable

from handrail_core import inert
from handrail_core.text.lines import one_line
from handrail_github.operations.ci.outcomes import has_failed, outcome
from handrail_github.records import Record
from handrail_github.render.tables import Row
from handrail_github.render.text import (
    date_of,
    first_line,
    inline,
    join_lines,
    join_phrases,
    short_sha,
)

_MAX_RUN_TITLE_CHARS = 80
_CHARS_UP_TO_MINUTE = len("2027-01-31T12:00")


def workflow_row(workflow: Record) -> Row:
    """Return the cells of a workflow."""
    return {name: one_line(workflow.text(name)) for name in ("id", "name", "path", "state")}


def run_row(run: Record) -> Row:
    """Return the cells of a workflow run."""
    return {
        "id": run.text("id"),
        "workflow": one_line(run.text("name")),
        "result": outcome(run),
        "branch": run.text("head_branch"),
        "sha": short_sha(run.text("head_sha")),
        "event": run.text("event"),
        "started": run.text("created_at")[:_CHARS_UP_TO_MINUTE],
        "title": first_line(run.text("display_title"), _MAX_RUN_TITLE_CHARS),
    }


def job_row(job: Record) -> Row:
    """Return the cells of a job."""
    failed_steps = [step.text("name") for step in job.children("steps") if has_failed(step)]
    return {
        "id": job.text("id"),
        "name": one_line(job.text("name")),
        "result": outcome(job),
        "failed step": one_line(", ".join(failed_steps)),
    }


def artifact_row(artifact: Record) -> Row:
    """Return the cells of an artifact."""
    return {
        "id": artifact.text("id"),
        "name": one_line(artifact.text("name")),
        "bytes": artifact.text("size_in_bytes"),
        "expires": "expired" if artifact.get("expired") else date_of(artifact, "expires_at"),
    }


def render_details(item: Record, to_row: Callable[[Record], Row]) -> str:
    """Return one workflow, run or job on one line. A job's steps follow, a line each."""
    cells = to_row(item)
    for name in ("run_id", "run_attempt", "html_url"):
        cells[name] = item.text(name)
    facts = [f"{name}: {inert(value)}" for name, value in cells.items() if value]
    steps = [
        f"step {step.text('number')}, {outcome(step)}: {inline(step.text('name'))}"
        for step in item.children("steps")
    ]
    return join_lines(join_phrases(*facts), *steps)


def render_download_url(url: str) -> str:
    """Return the link to a download, and say how long it works."""
    return f"A zip file, for one minute: {inert(url)}"
