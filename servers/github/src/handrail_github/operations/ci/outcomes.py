"""Judge the state of a status, check run, job, step or workflow run.

Each state that GitHub describes is listed here. Any other is unknown, and so never a success.
"""

from typing import Literal

from handrail_github.records import Record

Verdict = Literal["failure", "awaits approval", "pending", "unknown", "success"]

NOT_REPORTED = "not reported"
"""The state of a check that the base branch requires, and that the commit does not have."""

_VERDICTS: dict[str, Verdict] = {
    "success": "success",
    "neutral": "success",
    "skipped": "success",
    "action_required": "failure",
    "cancelled": "failure",
    "error": "failure",
    "failure": "failure",
    "stale": "failure",
    "startup_failure": "failure",
    "timed_out": "failure",
    "awaits approval": "awaits approval",
    "in_progress": "pending",
    "pending": "pending",
    "queued": "pending",
    "requested": "pending",
    "waiting": "pending",
    NOT_REPORTED: "pending",
}


def outcome(item: Record) -> str:
    """Return the item's result, or its progress if it has not finished."""
    result = item.text("status")
    # An item that runs again may still have its old conclusion, so its progress comes first.
    if result in ("", "completed"):
        result = item.text("conclusion") or item.text("state") or "unknown"
    if result == "action_required" and is_workflow_run(item):
        return "awaits approval"
    return result


def verdict(item: Record) -> Verdict:
    """Return what the item's outcome means for its commit."""
    return _VERDICTS.get(outcome(item), "unknown")


def has_failed(item: Record) -> bool:
    """Return whether the item has finished with a failing result."""
    return verdict(item) == "failure"


def has_passed(item: Record) -> bool:
    """Return whether the item has finished with a result that does not stop a merge."""
    return verdict(item) == "success"


def is_cancelled(item: Record) -> bool:
    """Return whether a job was cancelled. That is usually the effect of another job's failure."""
    return outcome(item) == "cancelled"


def is_workflow_run(item: Record) -> bool:
    """Return whether the item is a whole run of a workflow, and not one of its jobs."""
    return "workflow_id" in item
