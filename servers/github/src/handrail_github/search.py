"""Searches, held within the scope."""

import re
from typing import Literal

from handrail_github.api import JSON, has_next
from handrail_github.github import GitHub
from handrail_github.records import Listing, record

MOST_RESULTS = 1_000
_NAMES_A_KIND = re.compile(r"(?:^|\s)(?:is|type):(?:issue|pr|pull-request)(?:$|\s)")
_WITH_FRAGMENTS = "application/vnd.github.text-match+json"


async def search(
    github: GitHub,
    kind: Literal["code", "commits", "issues", "repositories", "users"],
    query: str,
    sort: str | None,
    order: str | None,
    page: int,
    size: int,
) -> Listing:
    scoped = kind != "users" and github.api.scope.is_limited
    terms = github.api.scope.narrow(query) if scoped else query
    reply = await github.api.fetch(
        f"/search/{kind}",
        {"q": terms, "sort": sort, "order": order, "per_page": size, "page": page},
        accept=_WITH_FRAGMENTS if kind == "code" else JSON,
    )
    found = record(reply.json())
    total = found.number("total_count")
    listing = Listing(found.children("items"))
    if (has_next(reply) or total > page * size) and page * size < MOST_RESULTS:
        listing.rest = f"page={page + 1}"
    if total > len(listing.items) and not scoped:  # it would count what lies outside, too
        listing.notes.append(f"{total:,} in all.")
    if total > MOST_RESULTS:
        listing.notes.append(f"GitHub gives the first {MOST_RESULTS:,} only: narrow the query.")
    if found.get("incomplete_results"):
        listing.notes.append("The search timed out, so these are incomplete: narrow the query.")
    if kind != "users":
        listing = github.admit(listing)
    return await github.screen(listing) if kind == "issues" else listing


def issue_query(github: GitHub, query: str, kind: str, owner: str | None, name: str | None) -> str:
    """`query` for issues or for pull requests alone, and in one repository if it names none."""
    repo = github.optional_repo(owner, name)
    terms = [query] if _NAMES_A_KIND.search(query) else [f"is:{kind}", query]
    if owner and not re.search(r"(?:^|[\s(])repo:", query):
        terms.append(f"repo:{repo}" if repo else f"user:{owner}")
    return " ".join(terms)
