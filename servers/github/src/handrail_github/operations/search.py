"""Search GitHub, and keep the results within the allowed repositories."""

import re
from collections.abc import Sequence
from typing import Literal

from handrail_github.access import GitHub
from handrail_github.client.api import JSON_TYPE, has_next_page
from handrail_github.records import Listing, to_record

_MAX_RESULTS = 1_000  # GitHub returns no more than this for one search.
_KIND_QUALIFIER = re.compile(r"(?:^|\s)(?:is|type):(?:issue|pr|pull-request)(?:$|\s)")
_REPO_QUALIFIER = re.compile(r"(?:^|[\s(])repo:")
_TERM = re.compile(r"""(?:"[^"]*"|\S)+""")  # Spaces inside quotes do not end a term.
_PLACES = ("repo:", "org:", "user:")
_TEXT_MATCH_TYPE = "application/vnd.github.text-match+json"  # Adds the matching fragments.


async def search(
    github: GitHub,
    kind: Literal["code", "commits", "issues", "repositories", "users"],
    query: str,
    sort: str | None,
    order: str | None,
    page: int,
    size: int,
    qualifiers: Sequence[str] = (),
) -> Listing:
    """Return one page of search results, with notes about the total and about what is missing.

    Every result must also match the `qualifiers`, whatever operators the query has.
    """
    is_limited = kind != "users" and github.allowed_repos.is_limited
    whole_query = " ".join([query, *qualifiers])
    places = github.allowed_repos.search_qualifiers(whole_query) if is_limited else []
    if kind == "issues":
        parameters = {"q": _advanced_query(query, qualifiers, places), "advanced_search": "true"}
    else:
        parameters = {"q": " ".join([whole_query, *places])}

    response = await github.api.fetch(
        f"/search/{kind}",
        {**parameters, "sort": sort, "order": order, "per_page": size, "page": page},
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


def issue_qualifiers(
    github: GitHub, query: str, kind: str, owner: str | None, name: str | None
) -> list[str]:
    """Return the qualifiers that a query lacks: its kind (`issue` or `pr`), and where to look."""
    repo = github.optional_repo(owner, name)
    qualifiers = []
    if not _KIND_QUALIFIER.search(query):
        qualifiers.append(f"is:{kind}")
    if owner and not _REPO_QUALIFIER.search(query):
        qualifiers.append(f"repo:{repo.full_name}" if repo else f"user:{owner}")
    return qualifiers


def _advanced_query(query: str, qualifiers: Sequence[str], places: list[str]) -> str:
    """Write a query for GitHub's advanced search, in which a space always means AND.

    `places` are qualifiers such as `repo:o/a`, of which a result must match one.
    """
    terms = _TERM.findall(query)
    if "OR" in terms or any(term.startswith("(") for term in terms):
        terms = [f"( {query} )"]  # Otherwise an OR would escape the qualifiers after it.
    else:  # As on GitHub's search page, `repo:a repo:b` means either of them.
        places = [term for term in terms if term.startswith(_PLACES)] or places
        terms = [term for term in terms if term not in places]
    if len(places) > 1:
        places = [f"({' OR '.join(places)})"]
    return " ".join([*terms, *qualifiers, *places])
