"""Search GitHub, and keep the results within the allowed repositories."""

import re
from typing import Literal

from handrail_github.access import GitHub
from handrail_github.client.api import JSON_TYPE, has_next_page
from handrail_github.records import Listing, to_record

_MAX_RESULTS = 1_000  # GitHub returns no more than this for one search.
_KIND_QUALIFIER = re.compile(r"(?:^|\s)(?:is|type):(?:issue|pr|pull-request)(?:$|\s)")
_REPO_QUALIFIER = re.compile(r"(?:^|[\s(])repo:")
_TEXT_MATCH_TYPE = "application/vnd.github.text-match+json"  # Adds the matching fragments.


async def search(
    github: GitHub,
    kind: Literal["code", "commits", "issues", "repositories", "users"],
    query: str,
    sort: str | None,
    order: str | None,
    page: int,
    size: int,
) -> Listing:
    """Return one page of search results, with notes about the total and about what is missing."""
    is_limited = kind != "users" and github.allowed_repos.is_limited
    if is_limited:
        query = github.allowed_repos.narrow_search(query)
    response = await github.api.fetch(
        f"/search/{kind}",
        {"q": query, "sort": sort, "order": order, "per_page": size, "page": page},
        accept=_TEXT_MATCH_TYPE if kind == "code" else JSON_TYPE,
    )
    body = to_record(response.json())
    listing = Listing(body.children("items"))

    total = body.number("total_count")
    results_so_far = page * size
    has_more = has_next_page(response) or total > results_so_far
    if has_more and results_so_far < _MAX_RESULTS:
        listing.next_arguments = {"page": page + 1}
    # Under --allow-repo, the total could count results from other repositories.
    if total > len(listing.items) and not is_limited:
        listing.notes.append(f"{total:,} in all.")
    if total > _MAX_RESULTS:
        listing.notes.append(f"GitHub gives the first {_MAX_RESULTS:,} only: narrow the query.")
    if body.get("incomplete_results"):
        listing.notes.append("The search timed out, so these are incomplete: narrow the query.")

    if kind != "users":
        listing = github.keep_allowed(listing)
    if kind == "issues":
        listing = await github.keep_trusted(listing)
    return listing


def issue_query(github: GitHub, query: str, kind: str, owner: str | None, name: str | None) -> str:
    """Add the kind (`issue` or `pr`) and the repository to a query, unless it has its own."""
    repo = github.optional_repo(owner, name)
    if not _KIND_QUALIFIER.search(query):
        query = f"is:{kind} {query}"
    if owner and not _REPO_QUALIFIER.search(query):
        query += f" repo:{repo.full_name}" if repo else f" user:{owner}"
    return query
