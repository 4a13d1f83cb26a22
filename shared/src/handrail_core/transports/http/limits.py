"""Limits on rate, concurrency and size. Past one, a request is refused at once and not queued."""

import asyncio
import time
from collections import Counter

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail_core.options import Options
from handrail_core.transports.framing import MAX_MESSAGE, TOO_LARGE
from handrail_core.transports.http.refusal import refusal

BODY_TIMEOUT = 60
"""Seconds in which a request's body must arrive, so that a stalled one gives its place up."""


class Limits:
    """Each caller may make `rate_limit` requests in a second; all share `max_concurrent`.

    What passes has its whole body in `scope["body"]`.
    """

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._options = options
        self._open: set[int] = set()
        self._second = 0
        self._made: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        rate, most = self._options.rate_limit, self._options.max_concurrent
        if self._count_request(scope["user"].username if "user" in scope else "") > rate:
            message = f"Rate limited: {rate} requests a second at most. Try again in a second."
            await refusal(429, message, retry_after="1")(scope, receive, send)
        elif len(self._open) >= most:
            message = f"Unavailable: {most} requests are already open. Try again in a second."
            await refusal(503, message, retry_after="1")(scope, receive, send)
        else:
            await self._hold_a_place(scope, receive, send)

    async def _hold_a_place(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Until the answer is out: the client's next request comes before the SDK has tidied up."""

        async def send_and_release(message: Message) -> None:
            if message["type"] == "http.response.body" and not message.get("more_body"):
                self._open.discard(id(scope))
            await send(message)

        self._open.add(id(scope))
        try:
            await self._serve(scope, receive, send_and_release)
        finally:
            self._open.discard(id(scope))

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            async with asyncio.timeout(BODY_TIMEOUT):
                scope["body"] = await _read_body(scope, receive)
        except TimeoutError:
            app: ASGIApp = refusal(408, "Timed out: the request's body did not arrive.")
        else:
            app = refusal(413, TOO_LARGE) if scope["body"] is None else self._app
            receive = replaying(scope["body"], receive)
        await app(scope, receive, send)

    def _count_request(self, caller: str) -> int:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._made = second, Counter()
        self._made[caller] += 1
        return self._made[caller]


def replaying(body: bytes, receive: Receive) -> Receive:
    """Gives a body that has been read already, and then what `receive` gives."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


async def _read_body(scope: Scope, receive: Receive) -> bytes | None:
    """The body, or None as soon as it is known to be too large. An aborted one is empty."""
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
