"""Requests to GitHub: signed, paged, checked against the scope, and with failures explained."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar
from urllib.parse import quote

import anyio
import httpx

from handrail_core import (
    DeniedError,
    HandrailError,
    HttpClient,
    NotFoundError,
    TimedOutError,
    UnavailableError,
    current_call,
)
from handrail_core.http import HttpResponse
from handrail_core.http.client import Query
from handrail_github.credentials import TokenSource
from handrail_github.failures import SIGN_IN, check, graphql_data
from handrail_github.hosts import Host
from handrail_github.records import Listing, Record, record, records
from handrail_github.scope import Scope

JSON = "application/vnd.github+json"
FULL_PAGE = 100
MOST_PAGES = 30
"""Of a list that is read whole. GitHub itself stops a pull request's files there."""

_MOMENT = 0.1
_REPOSITORY_URL = re.compile(r"(?:/api/v3)?/(?:repos/([^/]+/[^/]+)|repositories/(\d+)/)")
_LAST_PAGE = re.compile(r'[?&]page=(\d+)[^>]*>; *rel="last"')

Result = TypeVar("Result")


def in_path(text: str) -> str:
    """A file's path or a branch's name as part of a URL. The client refuses `..` in it."""
    return quote(text.strip("/"), safe="/")


async def together(*work: Awaitable[Any]) -> list[Any]:
    """Results in order, from work done side by side. Of several failures, the first is raised."""
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results


async def if_found(work: Awaitable[Result]) -> Result | None:
    try:
        return await work
    except NotFoundError:
        return None


async def or_note(work: Awaitable[Result], notes: list[str], what: str) -> Result | None:
    """For a part whose failure should be told, but should not hide the other parts."""
    try:
        return await work
    except HandrailError as error:
        notes.append(f"{what}: {error.problem} {error.hint}".strip())
        return None


class Api:
    """One host's REST and GraphQL."""

    def __init__(self, host: Host, token: TokenSource, scope: Scope, version: str = "0") -> None:
        self.scope = scope
        self._token = token
        self._graphql = host.graphql
        self._http = HttpClient(
            "GitHub",
            host.rest,
            headers={
                "accept": JSON,
                "user-agent": f"handrail-github/{version}",
                "x-github-api-version": "2022-11-28",
            },
            credentials=self._credentials,
            check_url=self._check_url if scope.is_limited else None,
        )

    async def aclose(self) -> None:
        await self._http.aclose()

    async def _credentials(self) -> Mapping[str, str]:
        token = await self._token()
        return {"authorization": f"Bearer {token}"} if token else {}

    async def require_token(self) -> None:
        if not await self._token():
            raise DeniedError("this needs a token, and the server has none.", SIGN_IN)

    async def _check_url(self, url: httpx.URL) -> None:
        """A renamed repository or a moved issue redirects, mostly to a repository's number."""
        if found := _REPOSITORY_URL.match(url.path):
            name = found[1] or (await self.get(f"/repositories/{found[2]}")).repository
            if not self.scope.allows(name):
                raise self.scope.refusal("it has moved to a repository that")

    async def fetch(
        self, path: str, query: Query | None = None, *, accept: str = JSON, stable: bool = False
    ) -> HttpResponse:
        """Always ask, since a 304 is free. Only what is `stable` may be up to a minute old."""
        headers = {"accept": accept}
        return check(await self._http.get(path, query, headers=headers, revalidate=not stable))

    async def get(self, path: str, query: Query | None = None, *, stable: bool = False) -> Record:
        return record((await self.fetch(path, query, stable=stable)).json())

    async def page(
        self, path: str, page: int, size: int, query: Query | None = None, *, key: str = ""
    ) -> Listing:
        """One page of a list, which is the whole reply or stands under `key`."""
        reply = await self.fetch(path, {**(query or {}), "per_page": size, "page": page})
        return Listing(_items(reply, key), f"page={page + 1}" if has_next(reply) else "")

    async def unpaged(self, path: str) -> Listing:
        return Listing(records((await self.fetch(path)).json()))

    async def everything(self, path: str, query: Query | None = None, *, key: str = "") -> Listing:
        """A whole list. Pages are asked for by number: the links name repositories by theirs."""
        items: list[Record] = []
        pages = range(1, 2)
        while pages:
            queries = ({**(query or {}), "per_page": FULL_PAGE, "page": page} for page in pages)
            replies = await together(*(self.fetch(path, each) for each in queries))
            batches = [_items(reply, key) for reply in replies]
            items += (item for batch in batches for item in batch)
            # A full page keeps its ETag, and so its old links, when a further page appears.
            if not has_next(replies[-1]) and len(batches[-1]) != FULL_PAGE:
                return Listing(items)
            last = _LAST_PAGE.search(replies[-1].headers.get("link", ""))
            end = max(pages.stop, int(last[1]) if last else 0)
            pages = range(pages.stop, min(end, MOST_PAGES) + 1)
        return Listing(items, notes=[f"Only the first {len(items):,} were read."])

    def download(
        self, path: str, query: Query | None = None, *, accept: str = JSON
    ) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        return self._http.download(path, query, headers={"accept": accept}, check=check)

    async def link(self, path: str) -> str:
        """The signed URL that a download would be sent to."""
        return await self._http.locate(path, check=check)

    async def write(self, method: str, path: str, body: Any = None, *, verify: str) -> Record:
        """Send a change, once. `verify` says how to find out if its answer is lost."""
        return await self._send_once(method, path, body, verify, _rest_data)

    async def query(self, document: str, **variables: Any) -> Record:
        await self.require_token()
        body = {"query": document, "variables": variables}
        return graphql_data(await self._http.post_read(self._graphql, body))

    async def mutate(self, document: str, *, verify: str, **variables: Any) -> Record:
        body = {"query": document, "variables": variables}
        return await self._send_once("POST", self._graphql, body, verify, graphql_data)

    async def _send_once(
        self,
        method: str,
        path: str,
        body: Any,
        verify: str,
        parse: Callable[[HttpResponse], Record],
    ) -> Record:
        await self.require_token()
        unsure = f"The outcome is unknown, and it was not sent again. Check with {verify} first."
        # Just ahead of the call's own deadline, whose error could not say what to check.
        with anyio.move_on_after(current_call().time_left - _MOMENT):
            reply = await self._http.write(method, path, body, unsure=unsure)
            try:
                return parse(reply)
            except UnavailableError as error:  # such as a proxy's page under status 200
                raise UnavailableError(error.problem, unsure) from None
        raise TimedOutError("GitHub did not answer in time.", unsure)


def _rest_data(reply: HttpResponse) -> Record:
    return record(reply.json()) if check(reply).body.strip() else Record()


def has_next(reply: HttpResponse) -> bool:
    return 'rel="next"' in reply.headers.get("link", "")


def _items(reply: HttpResponse, key: str) -> list[Record]:
    return record(reply.json()).children(key) if key else records(reply.json())
