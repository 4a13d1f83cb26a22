"""A commit's checks. GitHub keeps two separate kinds: statuses and check runs."""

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


async def read_checks(repo: Repo, ref: str) -> Checks:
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
    return Checks(
        combined.text("sha"), _latest(runs.items if runs else []) + statuses, sorted(notes)
    )


async def _combined_status(repo: Repo, commit: str) -> Record:
    combined = await repo.get(f"{commit}/status", {"per_page": FULL_PAGE})
    if combined.number("total_count") > FULL_PAGE:
        combined["statuses"] = (await repo.everything(f"{commit}/status", key="statuses")).items
    return combined


def _latest(runs: list[Record]) -> list[Record]:
    """Within a suite, a check that ran again replaces its earlier result."""
    ordered = sorted(runs, key=lambda run: run.number("id"))
    return list({(run.text("check_suite.id"), run.text("name")): run for run in ordered}.values())
