"""List and read issues, and react to them."""

from collections.abc import Sequence

from handrail_core.http.client import Query
from handrail_github.access import Repo
from handrail_github.async_helpers import none_if_not_found, run_together
from handrail_github.client.api import MAX_PAGE_SIZE
from handrail_github.records import Listing, Record

_MAX_SCANNED_PER_CALL = 1_000


async def list_issues(
    repo: Repo, query: Query, labels: Sequence[str], start: int, size: int
) -> Listing:
    """Return up to `size` issues that have any of `labels`, from position `start` in GitHub's list.

    That list also holds pull requests, so several of its pages may be needed to fill one of ours.
    """
    wanted_labels = {label.lower() for label in labels}
    # GitHub's filter requires all the labels, not any. So it is only used for a single label.
    if len(labels) == 1 and "," not in labels[0]:
        query = {**query, "labels": labels[0]}

    issues: list[Record] = []
    position = start
    while position < start + _MAX_SCANNED_PER_CALL:
        pages_before, items_before = divmod(position, MAX_PAGE_SIZE)
        page = await repo.get_page("/issues", pages_before + 1, MAX_PAGE_SIZE, query)
        for item_position, item in enumerate(page.items[items_before:], start=position):
            if not _is_wanted_issue(item, wanted_labels):
                continue
            if len(issues) == size:
                return Listing(issues, _cursor(item_position))
            issues.append(item)
        if not page.next_arguments:
            return Listing(issues)
        position += MAX_PAGE_SIZE - items_before
    return Listing(issues, _cursor(position))


async def read_with_comments(repo: Repo, number: int) -> tuple[Record, Listing]:
    """Return an issue and all its comments."""
    issue, comments = await run_together(
        repo.get_trusted(f"/issues/{number}"), repo.get_all_trusted(f"/issues/{number}/comments")
    )
    return issue, comments


async def read_sub_issues(repo: Repo, number: int, page: int, size: int) -> Listing:
    """Return one page of an issue's sub-issues."""
    listing = await repo.get_page(f"/issues/{number}/sub_issues", page, size)
    return await _keep_visible(repo, listing)


async def read_parent(repo: Repo, number: int) -> Listing:
    """Return an issue's parent as a list of one, or an empty list if it has none."""
    parent = await none_if_not_found(repo.get(f"/issues/{number}/parent"))
    if parent:
        return await _keep_visible(repo, Listing([parent]))
    await repo.get(f"/issues/{number}")  # This raises if the 404 was for the issue itself.
    return Listing([])


async def add_reaction(repo: Repo, subject_path: str, reaction: str) -> None:
    """React to the issue, pull request or comment at `subject_path`. This is safe to repeat."""
    body = {"content": reaction}
    await repo.write("POST", f"{subject_path}/reactions", body, check_with="its page")


def _is_wanted_issue(item: Record, wanted_labels: set[str]) -> bool:
    """Return whether the item is an issue, not a pull request, and has a wanted label if any."""
    if item.get("pull_request") is not None:
        return False
    if not wanted_labels:
        return True
    return any(label.lower() in wanted_labels for label in item.texts("labels", "name"))


def _cursor(position: int) -> dict[str, object]:
    """Return the argument that continues a list. It is quoted because `after` is a string."""
    return {"after": f'"{position}"'}


async def _keep_visible(repo: Repo, listing: Listing) -> Listing:
    """Apply the guards to parents or sub-issues, which can be in other repositories."""
    return await repo.github.keep_trusted(repo.github.keep_allowed(listing))
