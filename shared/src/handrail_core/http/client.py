"""Requests to one web API: reads are cached, merged and retried, and a write is sent once."""

import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import quote, unquote

import anyio
import httpx

from handrail_core import errors
from handrail_core.calls import current_call
from handrail_core.http.cache import Cache, cache_control
from handrail_core.http.connections import Connections
from handrail_core.http.flights import Flights
from handrail_core.http.response import HttpResponse

MAX_BODY = 32 * 1024 * 1024
MAX_REDIRECTS = 5
RETRY_WAITS = (0.2, 0.6)
UNKNOWN_OUTCOME = "It is unknown whether this took effect. Check before sending it again."

Headers = Mapping[str, str]
Query = Mapping[str, str | int | float | bool | None]
_OUTAGES = (errors.UnavailableError, errors.TimedOutError)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


def path_segment(text: str | int) -> str:
    """Users' text as one segment of a path, and nothing more."""
    return quote(str(text), safe="", errors="replace")


class HttpClient:
    """A client that is pinned to `base_url`'s origin: credentials and requests go nowhere else.

    `service` names the API in errors. `credentials` gives the headers that sign each request.
    `check_url` sees every URL at the origin before it is asked for, redirects too, and may raise.
    """

    def __init__(
        self,
        service: str,
        base_url: str,
        *,
        headers: Headers,
        credentials: Callable[[], Awaitable[Headers]] | None = None,
        check_url: Callable[[httpx.URL], Awaitable[None]] | None = None,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._service = service
        self._base = _parse(base_url.strip().rstrip("/"))
        if self._base.scheme not in ("http", "https") or not self._base.host:
            raise errors.InvalidInputError(f"{base_url!r} is not an http or https URL.")
        self._headers = {"accept-encoding": "gzip", **httpx.Headers(headers)}
        self._credentials = credentials
        self._check_url = check_url
        self._clock = clock
        self._connections = Connections(self._base)
        self._cache = Cache(clock)
        self._flights: Flights[HttpResponse] = Flights()
        self._writes = 0

    async def aclose(self) -> None:
        await self._connections.aclose()

    async def get(
        self,
        path: str,
        query: Query | None = None,
        *,
        headers: Headers | None = None,
        revalidate: bool = False,
        stale_if_error: float = 0,
    ) -> HttpResponse:
        """Read `path`, which is relative to the base or a full URL at its origin.

        `revalidate` asks the API even if the cached copy is fresh. In an outage, a copy up to
        `stale_if_error` seconds old is returned, marked with its age.
        """
        url = self._url(path, query)
        shared = (url, *sorted((headers or {}).items()))
        own = (*shared, current_call().caller)
        cached = self._cache.get(own) or self._cache.get(shared)
        if cached and not revalidate and self._clock() < cached.fresh_until:
            return cached.reply

        previous = cached.reply if cached else None

        def stand_in() -> HttpResponse | None:
            if (
                cached
                and stale_if_error
                and (age := self._clock() - cached.made_at) <= stale_if_error
            ):
                return replace(cached.reply, stale_for=age)
            return None

        try:
            # A read that began before a write must not answer for one that began after it.
            reply = await self._flights.join(
                (own, self._writes),
                lambda: self._refresh(url, headers or {}, previous, shared, own),
            )
        except _OUTAGES:
            if old := stand_in():
                return old
            raise
        return (reply.failed_upstream and stand_in()) or reply

    async def _refresh(
        self,
        url: httpx.URL,
        headers: Headers,
        old: HttpResponse | None,
        shared: Hashable,
        own: Hashable,
    ) -> HttpResponse:
        if old and "etag" in old.headers:
            headers = {**headers, "if-none-match": old.headers["etag"]}
        writes = self._writes
        reply = await self._read("GET", url, headers)
        if old and reply.status == HTTPStatus.NOT_MODIFIED:
            renewed = httpx.Headers({**old.headers, "age": "0", **reply.headers})
            reply = replace(old, headers=renewed)
        if not reply.failed_upstream:
            self._cache.drop(shared)
            self._cache.drop(own)
        if reply.status == HTTPStatus.OK and writes == self._writes:
            self._cache.put(shared if "public" in cache_control(reply) else own, reply)
        return reply

    async def post_read(self, path: str, body: Any) -> HttpResponse:
        """A POST that changes nothing, such as a GraphQL query, and so can be retried."""
        return await self._read("POST", self._url(path), {}, body)

    async def write(
        self, method: str, path: str, body: Any = None, *, unsure: str = UNKNOWN_OUTCOME
    ) -> HttpResponse:
        """Send a change exactly once. If no clear answer comes, raise with `unsure` as the hint."""
        try:
            reply = await self._fetch(method, self._url(path), {}, body)
        except _OUTAGES as error:
            if isinstance(error.__cause__, httpx.HTTPError) and not isinstance(
                error.__cause__, _NEVER_SENT
            ):
                error.hint = unsure
            raise
        finally:
            self._writes += 1
            self._cache.expire_all()
        if reply.failed_upstream:
            raise errors.UnavailableError(f"{self._service} answered {reply.status}.", unsure)
        return reply

    @asynccontextmanager
    async def download(
        self,
        path: str,
        query: Query | None = None,
        *,
        headers: Headers | None = None,
        check: Callable[[HttpResponse], object] = HttpResponse.checked,
    ) -> AsyncIterator[AsyncIterator[bytes]]:
        """Lend a body of any size, in chunks. It may come from a host that the API redirects to.

        `check` raises the error that a failed reply stands for.
        """
        url = self._url(path, query)
        for wait in (*RETRY_WAITS, None):
            async with self._follow("GET", url, headers or {}, None, abroad="follow") as response:
                if response.is_success:
                    yield response.aiter_bytes()
                    return
                reply = await self._collect(response)
            if wait is None or not _is_worth_retrying(reply):
                break
            await _pause(wait)
        check(reply)

    async def locate(
        self, path: str, *, check: Callable[[HttpResponse], object] = HttpResponse.checked
    ) -> str:
        """The URL that the API sends a download to, for one that is handed on and not read."""
        async with self._follow("GET", self._url(path), {}, None, abroad="stop") as response:
            if response.has_redirect_location:
                return response.headers["location"]
            if not response.is_success:
                check(await self._collect(response))
            return str(response.url)

    async def _read(
        self, method: str, url: httpx.URL, headers: Headers, body: Any = None
    ) -> HttpResponse:
        for wait in RETRY_WAITS:
            try:
                reply = await self._fetch(method, url, headers, body)
            except errors.UnavailableError:
                pass
            else:
                if not _is_worth_retrying(reply):
                    return reply
            await _pause(wait)
        return await self._fetch(method, url, headers, body)

    async def _fetch(
        self, method: str, url: httpx.URL, headers: Headers, body: Any
    ) -> HttpResponse:
        async with self._follow(method, url, headers, body) as response:
            return await self._collect(response)

    async def _collect(self, response: httpx.Response) -> HttpResponse:
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_BODY:
                problem = f"{self._service}'s answer is over {MAX_BODY >> 20} MiB."
                raise errors.TooLargeError(problem, "Ask for less at once.")
        status = response.status_code
        return HttpResponse(self._service, response.url, status, response.headers, bytes(body))

    @asynccontextmanager
    async def _follow(
        self,
        method: str,
        url: httpx.URL,
        headers: Headers,
        body: Any,
        *,
        abroad: Literal["refuse", "follow", "stop"] = "refuse",
    ) -> AsyncIterator[httpx.Response]:
        """Follow redirects ourselves: httpx would leave the origin, and turn a write into a GET."""
        for _ in range(MAX_REDIRECTS + 1):
            if self._connections.is_home(url):
                sent = await self._sign(url, headers)
            elif abroad == "follow":
                sent = httpx.Headers({"user-agent": self._headers.get("user-agent", "")})
            else:
                raise errors.DeniedError(f"{url.host} is not {self._service}'s address.")
            try:
                request = httpx.Request(method, url, headers=sent, json=body)
                async with self._connections.exchange(request) as response:
                    keeps_method = method == "GET" or response.status_code in (307, 308)
                    if response.has_redirect_location and keeps_method:
                        url = url.join(_parse(response.headers["location"]))
                        if abroad != "stop" or self._connections.is_home(url):
                            continue
                    yield response
                    return
            except httpx.HTTPError as error:
                raise self._explain(error) from error
        raise errors.UnavailableError(f"{self._service} redirects without end.")

    async def _sign(self, url: httpx.URL, extra: Headers) -> httpx.Headers:
        if self._check_url:
            await self._check_url(url)
        headers = httpx.Headers(self._headers)
        headers.update(extra)
        if self._credentials:
            headers.update(await self._credentials())
        return headers

    def _explain(self, error: httpx.HTTPError) -> errors.HandrailError:
        if isinstance(error, httpx.TimeoutException):
            return errors.TimedOutError(f"{self._service} did not answer.", "Try again.")
        reason = str(error).rstrip(".") or type(error).__name__
        return errors.UnavailableError(
            f"the connection to {self._service} ({self._base.host}) failed: {reason}.",
            "Check the network and any proxy, then try again.",
        )

    def _url(self, path: str, query: Query | None = None) -> httpx.URL:
        # httpx resolves dot segments, so that a name such as `..` would reach another resource.
        if {".", ".."} & set(unquote(path.partition("?")[0]).split("/")):
            raise errors.InvalidInputError("a name or path may not have `.` or `..` as a part.")
        url = _parse(f"{self._base}{path}" if path.startswith("/") else path)
        given = {name: value for name, value in (query or {}).items() if value is not None}
        return url.copy_merge_params(given) if given else url


def _is_worth_retrying(reply: HttpResponse) -> bool:
    return reply.failed_upstream and "retry-after" not in reply.headers


async def _pause(wait: float) -> None:
    await anyio.sleep(wait * random.uniform(0.5, 1))  # noqa: S311  (only spreads retries)


def _parse(url: str) -> httpx.URL:
    try:
        return httpx.URL(url)
    except httpx.InvalidURL as error:
        raise errors.InvalidInputError(f"not a usable URL: {error}") from None
