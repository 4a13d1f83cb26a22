"""Limits on rate, concurrency and size. Past one, a request is refused at once and not queued."""

import time
from collections import Counter
from operator import countOf

import anyio
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail_core.options import Options
from handrail_core.transports.framing import MAX_MESSAGE, TOO_LARGE
from handrail_core.transports.http.refusal import refusal

BODY_TIMEOUT = 60
"""Seconds in which a request's body must arrive, so that a stalled one gives its place up."""


class Limits:
    """Allows `rate_limit` requests a second for each caller, and `max_concurrent` in all.

    The last quarter of those places go only to callers who hold fewer than are free, so that one
    caller cannot shut the others out. A request that passes has its whole body in `scope["body"]`.
    """

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._options = options
        self._open_requests: dict[int, str] = {}  # the caller of each
        self._second = 0
        self._requests_this_second: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse the request if it is past a limit, or else pass it on."""
        rate, max_open = self._options.rate_limit, self._options.max_concurrent
        caller = scope["user"].username if "user" in scope else ""
        if self._count_request(caller) > rate:
            message = f"Rate limited: {rate} requests a second at most. Try again in a second."
            await refusal(429, message, retry_after="1")(scope, receive, send)
        elif len(self._open_requests) >= max_open:
            message = f"Unavailable: {max_open} requests are already open. Try again in a second."
            await refusal(503, message, retry_after="1")(scope, receive, send)
        elif self._holds_too_many(caller):
            message = "Unavailable: you have too many requests open. Try again in a second."
            await refusal(503, message, retry_after="1")(scope, receive, send)
        else:
            await self._hold_a_place(caller, scope, receive, send)

    def _holds_too_many(self, caller: str) -> bool:
        """Return whether the places that are left must be kept for other callers."""
        free = self._options.max_concurrent - len(self._open_requests)
        if not caller or free > self._options.max_concurrent // 4:
            return False
        return countOf(self._open_requests.values(), caller) >= free

    async def _hold_a_place(self, caller: str, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve a request, counting it as open until its answer is sent.

        The place is freed before the SDK has cleaned up, since the client's next request may come
        sooner than that.
        """

        async def send_and_release(message: Message) -> None:
            if message["type"] == "http.response.body" and not message.get("more_body"):
                self._open_requests.pop(id(scope), None)
            await send(message)

        self._open_requests[id(scope)] = caller
        try:
            await self._serve(scope, receive, send_and_release)
        finally:
            self._open_requests.pop(id(scope), None)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Read the body within the limits of time and size, then pass the request on."""
        try:
            with anyio.fail_after(BODY_TIMEOUT):
                scope["body"] = await _read_body(scope, receive)
        except TimeoutError:
            app: ASGIApp = refusal(408, "Timed out: the request's body did not arrive.")
        else:
            app = refusal(413, TOO_LARGE) if scope["body"] is None else self._app
            receive = replaying(scope["body"], receive)
        await app(scope, receive, send)

    def _count_request(self, caller: str) -> int:
        """Count a request, and return how many its caller has made in this second."""
        if (second := int(time.monotonic())) != self._second:
            self._second, self._requests_this_second = second, Counter()
        self._requests_this_second[caller] += 1
        return self._requests_this_second[caller]


def replaying(body: bytes, receive: Receive) -> Receive:
    """Return a `receive` that first gives a body that was already read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


async def _read_body(scope: Scope, receive: Receive) -> bytes | None:
    """Return the body, or None as soon as it is known to be too large. An aborted one is empty."""
    if int(Headers(scope=scope).get("content-length", 0)) > MAX_MESSAGE:
        return None
    body = bytearray()
    while (message := await receive())["type"] == "http.request":
        body += message.get("body", b"")
        if len(body) > MAX_MESSAGE:
            return None
        if not message.get("more_body"):
            return bytes(body)
    return b""
