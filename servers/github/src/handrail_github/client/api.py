"""Send requests to GitHub's REST and GraphQL APIs, with sign-in, paging and mapped errors."""

import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any
from urllib.parse import quote, unquote

import anyio
import httpx

from handrail_core import DeniedError, HttpClient, TimedOutError, UnavailableError, current_call
from handrail_core.http import HttpResponse
from handrail_core.http.client import Query
from handrail_github.async_helpers import run_together
from handrail_github.client.credentials import TokenSource
from handrail_github.client.hosts import Host
from handrail_github.errors import SIGN_IN_HINT, check_response, graphql_data
from handrail_github.records import Listing, Record, to_record, to_records

JSON_TYPE = "application/vnd.github+json"
MAX_PAGE_SIZE = 100

_MAX_PAGES = 30  # GitHub itself lists no more than this of a pull request's files.
_SECONDS_BEFORE_DEADLINE = 0.1
_REPOSITORY_PATH = re.compile(
    r"(?:/api/v3)?/(?:repos/(?P<name>[^/]+/[^/]+)|repositories/(?P<id>\d+)/)"
)
_NEXT_CURSOR_LINK = re.compile(r'[?&]after=(?P<cursor>[^&>]+)[^>]*>; *rel="next"')
_LAST_PAGE_LINK = re.compile(r'[?&]page=(?P<page>\d+)[^>]*>; *rel="last"')


class Api:
    """The REST and GraphQL APIs of one GitHub host.

    `check_repository` is called with the `owner/name` in every URL before it is requested, also
    after a redirect. It raises to stop the request.
    """

    def __init__(
        self,
        host: Host,
        get_token: TokenSource,
        version: str,
        check_repository: Callable[[str], None] | None,
    ) -> None:
        self._get_token = get_token
        self._graphql_url = host.graphql_url
        self._check_repository = check_repository
        self._http = HttpClient(
            "GitHub",
            host.rest_url,
            headers={
                "accept": JSON_TYPE,
                "user-agent": f"handrail-github/{version}",
                "x-github-api-version": "2022-11-28",
            },
            credentials=self._authorization_headers,
            check_url=self._check_url,
        )

    async def aclose(self) -> None:
        """Close the open connections."""
        await self._http.aclose()

    async def require_token(self) -> None:
        """Raise DeniedError if the server is not signed in."""
        if not await self._get_token():
            raise DeniedError("this needs a token, and the server has none.", SIGN_IN_HINT)

    async def fetch(
        self,
        path: str,
        query: Query | None = None,
        *,
        accept: str = JSON_TYPE,
        use_cache: bool = False,
    ) -> HttpResponse:
        """GET a path and return the successful response.

        By default GitHub is asked every time, because an unchanged answer (304) uses no quota.
        With `use_cache`, a copy up to a minute old is returned without asking.
        """
        response = await self._http.get(
            path, query, headers={"accept": accept}, revalidate=not use_cache
        )
        return check_response(response)

    async def get(
        self, path: str, query: Query | None = None, *, use_cache: bool = False
    ) -> Record:
        """GET one JSON object."""
        response = await self.fetch(path, query, use_cache=use_cache)
        return to_record(response.json())

    async def get_list(self, path: str) -> Listing:
        """GET a list that GitHub does not split into pages."""
        response = await self.fetch(path)
        return Listing(to_records(response.json()))

    async def get_page(
        self, path: str, page: int, size: int, query: Query | None = None, *, key: str = ""
    ) -> Listing:
        """GET one page of a list. If the list is inside an object, `key` names its field."""
        response = await self._fetch_page(path, page, size, query)
        listing = Listing(_items(response, key))
        if has_next_page(response):
            listing.next_arguments = {"page": page + 1}
        return listing

    async def get_all(self, path: str, query: Query | None = None, *, key: str = "") -> Listing:
        """GET every page of a list, up to a limit. If the limit is reached, a note says so.

        The first page tells how many there are, and the others are then fetched side by side.
        Pages are requested by number, because GitHub's own links name a repository by its id.
        """
        items: list[Record] = []
        pages = range(1, 2)
        while pages:
            responses = await run_together(
                *(self._fetch_page(path, page, MAX_PAGE_SIZE, query) for page in pages)
            )
            page_items: list[Record] = []
            for response in responses:
                page_items = _items(response, key)
                items += page_items
            # A full page keeps its ETag, and so its old links, when a page is added after it.
            # So a full page may be followed by another even if it has no link to it.
            last_response = responses[-1]
            if not has_next_page(last_response) and len(page_items) != MAX_PAGE_SIZE:
                return Listing(items)
            next_page = pages.stop
            last_page = min(max(next_page, _last_page_number(last_response)), _MAX_PAGES)
            pages = range(next_page, last_page + 1)
        return Listing(items, notes=[f"Only the first {len(items):,} were read."])

    def download(
        self, path: str, query: Query | None = None, *, accept: str = JSON_TYPE
    ) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        """Open a download of any size. The context manager gives its bytes in chunks."""
        return self._http.download(path, query, headers={"accept": accept}, check=check_response)

    async def download_url(self, path: str) -> str:
        """Return the short-lived, signed URL to which GitHub redirects a download."""
        return await self._http.locate(path, check=check_response)

    async def write(self, method: str, path: str, body: Any = None, *, check_with: str) -> Record:
        """Send a REST change exactly once, and return GitHub's answer.

        `check_with` names the tool that shows whether the change was made, if the answer is lost.
        """
        return await self._send_once(method, path, body, check_with, _rest_data)

    async def query(self, document: str, **variables: Any) -> Record:
        """Run a GraphQL query, and return its data."""
        await self.require_token()
        body = {"query": document, "variables": variables}
        return graphql_data(await self._http.post_read(self._graphql_url, body))

    async def mutate(self, document: str, *, check_with: str, **variables: Any) -> Record:
        """Send a GraphQL mutation exactly once, and return its data. See `write`."""
        body = {"query": document, "variables": variables}
        return await self._send_once("POST", self._graphql_url, body, check_with, graphql_data)

    async def _fetch_page(
        self, path: str, page: int, size: int, query: Query | None
    ) -> HttpResponse:
        """GET one page of a list, and return the response."""
        return await self.fetch(path, {**(query or {}), "per_page": size, "page": page})

    async def _send_once(
        self,
        method: str,
        path: str,
        body: Any,
        check_with: str,
        parse: Callable[[HttpResponse], Record],
    ) -> Record:
        """Send a change and parse the answer. With no clear answer, say how to check the result."""
        await self.require_token()
        hint = f"The outcome is unknown, and it was not sent again. Check with {check_with} first."
        # Stop just before the call's own deadline, whose error could not say what to check.
        with anyio.move_on_after(current_call().time_left - _SECONDS_BEFORE_DEADLINE):
            response = await self._http.write(method, path, body, unsure=hint)
            try:
                return parse(response)
            except UnavailableError as error:  # For example, a proxy's page with status 200.
                raise UnavailableError(error.problem, hint) from None
        raise TimedOutError("GitHub did not answer in time.", hint)

    async def _authorization_headers(self) -> Mapping[str, str]:
        """Return the header that signs a request in, or no header if there is no token."""
        token = await self._get_token()
        return {"authorization": f"Bearer {token}"} if token else {}

    async def _check_url(self, url: httpx.URL) -> None:
        """Pass the name of the repository in a URL to `check_repository`."""
        match = _REPOSITORY_PATH.match(url.path)
        if self._check_repository is None or match is None:
            return
        name = match["name"]
        if name is None:  # A renamed repository or a moved issue usually redirects to an id.
            repository = await self.get(f"/repositories/{match['id']}")
            name = repository.repository
        self._check_repository(name)


def quote_path(text: str) -> str:
    """Escape a file's path or a branch's name for a URL, keeping its slashes.

    The core's HTTP client refuses a path that contains `..`.
    """
    return quote(text.strip("/"), safe="/")


def has_next_page(response: HttpResponse) -> bool:
    """Return whether a page of a list links to another page after it."""
    return 'rel="next"' in response.headers.get("link", "")


def next_cursor(response: HttpResponse) -> str:
    """Return the `after` of the next page, for a list that has no page numbers."""
    match = _NEXT_CURSOR_LINK.search(response.headers.get("link", ""))
    return unquote(match["cursor"]) if match else ""


def _last_page_number(response: HttpResponse) -> int:
    """Return the number of a list's last page, or 0 if the response does not link to it."""
    match = _LAST_PAGE_LINK.search(response.headers.get("link", ""))
    return int(match["page"]) if match else 0


def _items(response: HttpResponse, key: str) -> list[Record]:
    """Return the items of a page, which are either the whole body or in its field `key`."""
    body = response.json()
    return to_record(body).children(key) if key else to_records(body)


def _rest_data(response: HttpResponse) -> Record:
    """Return the object that a successful write answered with. Some writes have an empty body."""
    check_response(response)
    return to_record(response.json()) if response.body.strip() else Record()
