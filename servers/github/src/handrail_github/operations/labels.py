"""Create, change and delete a repository's labels. Each returns the label, with any notes."""

from typing import Any

from handrail_core import InvalidInputError, path_segment
from handrail_github.access import Repo
from handrail_github.operations.replacing import describe_replaced
from handrail_github.records import Record

_CHECK_WITH = "list_label"


async def create(repo: Repo, name: str, fields: dict[str, Any]) -> tuple[Record, list[str]]:
    """Create a label."""
    label = await repo.write("POST", "/labels", {"name": name, **fields}, check_with=_CHECK_WITH)
    return label, []


async def update(repo: Repo, name: str, fields: dict[str, Any]) -> tuple[Record, list[str]]:
    """Change a label, and name its former values."""
    if not fields:
        raise InvalidInputError("give new_name, color or description.")
    path = f"/labels/{path_segment(name)}"
    before = await repo.get(path)
    label = await repo.write("PATCH", path, fields, check_with=_CHECK_WITH)
    return label, await describe_replaced(repo, before, label)


async def delete(repo: Repo, name: str) -> tuple[Record, list[str]]:
    """Delete a label, and name the issues and pull requests that lose it."""
    path = f"/labels/{path_segment(name)}"
    label = await repo.get(path)
    query = {"state": "all"}
    if "," not in name:  # GitHub would read it as a list of labels.
        query["labels"] = name
    listing = await repo.get_all("/issues", query)
    numbers = [
        f"#{issue.text('number')}"
        for issue in listing.items
        if label.text("name") in issue.texts("labels", "name")
    ]
    await repo.write("DELETE", path, check_with=_CHECK_WITH)
    return label, [f"It was on {', '.join(numbers) or 'no issue'}.", *listing.notes]
