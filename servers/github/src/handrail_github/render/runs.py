"""GitHub Actions' workflows, runs, jobs and artifacts."""

from handrail_core import inert
from handrail_github.checks import has_failed, outcome
from handrail_github.records import Record
from handrail_github.render.lists import Row
from handrail_github.render.text import SHORT_SHA, first_line, lines, phrases, title
from handrail_github.strangers import one_line


def run_row(item: Record) -> dict[str, str]:
    return {
        "id": item.text("id"),
        "workflow": one_line(item.text("name")),
        "result": outcome(item),
        "branch": item.text("head_branch"),
        "sha": item.text("head_sha")[:SHORT_SHA],
        "event": item.text("event"),
        "started": item.text("created_at")[:16],
        "title": first_line(item.text("display_title"), 80),
    }


def job_row(item: Record) -> dict[str, str]:
    failed = (step.text("name") for step in item.children("steps") if has_failed(step))
    return {
        "id": item.text("id"),
        "name": one_line(item.text("name")),
        "result": outcome(item),
        "failed step": one_line(", ".join(failed)),
    }


def workflow_row(item: Record) -> dict[str, str]:
    return {name: one_line(item.text(name)) for name in ("id", "name", "path", "state")}


def artifact_row(item: Record) -> dict[str, str]:
    return {
        "id": item.text("id"),
        "name": one_line(item.text("name")),
        "bytes": item.text("size_in_bytes"),
        "expires": "expired" if item.get("expired") else item.text("expires_at")[:10],
    }


def details(item: Record, row: Row) -> str:
    """One workflow, run or job."""
    cells = row(item) | {name: item.text(name) for name in ("run_id", "run_attempt", "html_url")}
    return lines(
        phrases(*(f"{name}: {inert(value)}" for name, value in cells.items() if value)),
        *(
            f"step {step.text('number')}, {outcome(step)}: {title(step.text('name'))}"
            for step in item.children("steps")
        ),
    )


def usage(item: Record) -> str:
    billed = item.child("billable")
    return phrases(
        f"ran for {item.number('run_duration_ms') / 1000:g} s",
        *(f"billable on {name}: {billed.number(f'{name}.total_ms') / 1000:g} s" for name in billed),
    )


def link(url: str) -> str:
    return f"A zip file, for one minute: {inert(url)}"
