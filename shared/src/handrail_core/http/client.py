"""Requests to one web API: reads are cached, merged and retried, and a write is sent once."""

import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from http import HTTPStatus
from typing import Any, Literal, NamedTuple, Self
from urllib.parse import quote, unquote

import anyio
import httpx

from handrail_core import errors
from handrail_core.calls import current_call
from handrail_core.http.cache import Cache, Entry, cache_control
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
_KEEP_THE_METHOD = (HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.PERMANENT_REDIRECT)
_NEVER_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError)


def path_segment(text: str | int) -> str:
    """Escape outside text so that it is exactly one segment of a URL's path.

    `f"/users/{path_segment(name)}"` cannot be made to reach another resource, whatever `name` is.
    """
    return quote(str(text), safe="", errors="replace")


class _CacheKeys(NamedTuple):
    """The two keys under which the response to a request may be cached."""

    public: Hashable
    """For a response that says that anyone may see it."""
    private: Hashable
    """For any other, which only the same caller gets again."""

    @classmethod
    def of(cls, url: httpx.URL, headers: Headers) -> Self:
        request = (url, *sorted(headers.items()))
        return cls(public=request, private=(*request, current_call().caller))


class HttpClient:
    """A client for one web API. Credentials and requests never leave `base_url`'s origin.

    Reads are cached as the API allows, merged with equal ones and retried. A write is sent once.
    It connects at first use. Close it with `aclose`, usually in the server's `lifespan`.

    Args:
        service: What errors call the API.
        base_url: Where the API is. Paths that start with a slash are added to it.
        headers: Sent with every request.
        credentials: Returns the headers that sign a request. It is asked for each one.
        check_url: Sees each URL at the origin before it is requested, also after a redirect. It may
            raise an error.
        clock: Tells the time, for the cache.
    """

    def __init__(
        self,
        service: str,
        base_url: str,
        *,
        headers: Headers | None = None,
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
        """Close the open connections."""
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
        keys = _CacheKeys.of(url, headers or {})
        cached = self._cache.get(keys.private) or self._cache.get(keys.public)
        if cached and not revalidate and self._clock() < cached.fresh_until:
            return cached.response

        previous = cached.response if cached else None
        # The count of writes is in the key, so a read that began before a write cannot answer for
        # one that began after it.
        flight = (keys.private, self._writes)
        try:
            response = await self._flights.join(
                flight, lambda: self._refresh(url, headers or {}, previous, keys)
            )
        except _OUTAGES:
            if stale := self._stale_copy(cached, stale_if_error):
                return stale
            raise
        if response.failed_upstream:
            return self._stale_copy(cached, stale_if_error) or response
        return response

    def _stale_copy(self, cached: Entry | None, max_age: float) -> HttpResponse | None:
        """Return a cached response marked with its age, unless it is older than `max_age`."""
        if cached is None or not max_age:
            return None
        age = self._clock() - cached.made_at
        return replace(cached.response, stale_for=age) if age <= max_age else None

    async def _refresh(
        self, url: httpx.URL, headers: Headers, old: HttpResponse | None, keys: _CacheKeys
    ) -> HttpResponse:
        """Fetch a URL and update the cache. With an `old` response, ask only if it has changed."""
        if old and "etag" in old.headers:
            headers = {**headers, "if-none-match": old.headers["etag"]}
        writes_before = self._writes
        response = await self._read("GET", url, headers)
        if old and response.status == HTTPStatus.NOT_MODIFIED:
            renewed = httpx.Headers({**old.headers, "age": "0", **response.headers})
            response = replace(old, headers=renewed)
        if not response.failed_upstream:
            self._cache.drop(keys.public)
            self._cache.drop(keys.private)
        if response.status == HTTPStatus.OK and writes_before == self._writes:
            is_public = "public" in cache_control(response)
            self._cache.put(keys.public if is_public else keys.private, response)
        return response

    async def post_read(self, path: str, body: Any) -> HttpResponse:
        """Send a POST that changes nothing, such as a GraphQL query. It may be retried."""
        return await self._read("POST", self._url(path), {}, body)

    async def write(
        self, method: str, path: str, body: Any = None, *, unsure: str = UNKNOWN_OUTCOME
    ) -> HttpResponse:
        """Send a change exactly once. If no clear answer comes, raise with `unsure` as the hint."""
        try:
            reply = await self._fetch(method, self._url(path), {}, body)
        except _OUTAGES as error:
            cause = error.__cause__
            if isinstance(cause, httpx.HTTPError) and not isinstance(cause, _NEVER_SENT):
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
        """Yield a body of any size, in chunks. It may come from a host that the API redirects to.

        `check` raises the error that a failed response stands for.
        """
        url = self._url(path, query)
        for wait in (*RETRY_WAITS, None):
            async with self._follow(
                "GET", url, headers or {}, None, other_hosts="follow"
            ) as response:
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
        """Return the URL that the API redirects a download to, without reading it."""
        async with self._follow("GET", self._url(path), {}, None, other_hosts="stop") as response:
            if response.has_redirect_location:
                return response.headers["location"]
            if not response.is_success:
                check(await self._collect(response))
            return str(response.url)

    async def _read(
        self, method: str, url: httpx.URL, headers: Headers, body: Any = None
    ) -> HttpResponse:
        """Send a request that changes nothing, and retry it if the service is down."""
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
        """Send a request once, and read its whole response."""
        async with self._follow(method, url, headers, body) as response:
            return await self._collect(response)

    async def _collect(self, response: httpx.Response) -> HttpResponse:
        """Read a response's body, up to `MAX_BODY` bytes."""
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
        other_hosts: Literal["refuse", "follow", "stop"] = "refuse",
    ) -> AsyncIterator[httpx.Response]:
        """Send a request, follow its redirects, and yield the last response.

        httpx would follow them out of the origin, and would turn a write into a GET. `other_hosts`
        says what to do about a redirect to another host, which never gets the credentials.
        """
        for _ in range(MAX_REDIRECTS + 1):
            if self._connections.is_home(url):
                sent = await self._sign(url, headers)
            elif other_hosts == "follow":
                sent = httpx.Headers({"user-agent": self._headers.get("user-agent", "")})
            else:
                raise errors.DeniedError(f"{url.host} is not {self._service}'s address.")
            try:
                request = httpx.Request(method, url, headers=sent, json=body)
                async with self._connections.exchange(request) as response:
                    keeps_method = method == "GET" or response.status_code in _KEEP_THE_METHOD
                    if response.has_redirect_location and keeps_method:
                        url = url.join(_parse(response.headers["location"]))
                        if other_hosts != "stop" or self._connections.is_home(url):
                            continue
                    yield response
                    return
            except httpx.HTTPError as error:
                raise self._translate(error) from error
        raise errors.UnavailableError(f"{self._service} redirects without end.")

    async def _sign(self, url: httpx.URL, extra: Headers) -> httpx.Headers:
        """Return the headers for a request to the API's own origin, with the credentials."""
        if self._check_url:
            await self._check_url(url)
        headers = httpx.Headers(self._headers)
        headers.update(extra)
        if self._credentials:
            headers.update(await self._credentials())
        return headers

    def _translate(self, error: httpx.HTTPError) -> errors.HandrailError:
        """Turn one of httpx's errors into ours."""
        if isinstance(error, httpx.TimeoutException):
            return errors.TimedOutError(f"{self._service} did not answer.", "Try again.")
        reason = str(error).rstrip(".") or type(error).__name__
        return errors.UnavailableError(
            f"the connection to {self._service} ({self._base.host}) failed: {reason}.",
            "Check the network and any proxy, then try again.",
        )

    def _url(self, path: str, query: Query | None = None) -> httpx.URL:
        """Build the URL for a path and a query. Query values that are None are left out."""
        # httpx resolves dot segments, so that a name such as `..` would reach another resource.
        if {".", ".."} & set(unquote(path.partition("?")[0]).split("/")):
            raise errors.InvalidInputError("a name or path may not have `.` or `..` as a part.")
        url = _parse(f"{self._base}{path}" if path.startswith("/") else path)
        given = {name: value for name, value in (query or {}).items() if value is not None}
        return url.copy_merge_params(given) if given else url


def _is_worth_retrying(reply: HttpResponse) -> bool:
    """Return whether the service failed without saying how long to wait."""
    return reply.failed_upstream and "retry-after" not in reply.headers


async def _pause(wait: float) -> None:
    """Sleep for about `wait` seconds. The time varies, so that clients do not retry together."""
    await anyio.sleep(wait * random.uniform(0.5, 1))  # noqa: S311  (only spreads retries)


def _parse(url: str) -> httpx.URL:
    """Parse a URL, or raise `InvalidInputError`."""
    try:
        return httpx.URL(url)
    except httpx.InvalidURL as error:
        raise errors.InvalidInputError(f"not a usable URL: {error}") from None
