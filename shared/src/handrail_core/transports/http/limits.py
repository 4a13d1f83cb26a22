"""Limits on rate and concurrency. Past one, a request is refused at once and not queued."""

import time
from collections import Counter

import anyio
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail_core.options import Options
from handrail_core.transports.http.refusal import refusal

BODY_TIMEOUT = 60
"""Seconds in which a request's body must arrive, so that a stalled one gives its place up."""


class Limits:
    """Each caller may make `rate_limit` requests in a second; all share `max_concurrent`."""

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._options = options
        self._open = 0
        self._second = 0
        self._made: Counter[str] = Counter()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        rate, most = self._options.rate_limit, self._options.max_concurrent
        if self._count_request(scope["user"].username if "user" in scope else "") > rate:
            message = f"Rate limited: {rate} requests a second at most. Try again in a second."
            await refusal(429, message, retry_after="1")(scope, receive, send)
        elif self._open >= most:
            message = f"Unavailable: {most} requests are already open. Try again in a second."
            await refusal(503, message, retry_after="1")(scope, receive, send)
        else:
            self._open += 1
            try:
                await self._app(scope, _with_deadline(receive), send)
            finally:
                self._open -= 1

    def _count_request(self, caller: str) -> int:
        if (second := int(time.monotonic())) != self._second:
            self._second, self._made = second, Counter()
        self._made[caller] += 1
        return self._made[caller]


def _with_deadline(receive: Receive) -> Receive:
    deadline: float | None = time.monotonic() + BODY_TIMEOUT

    async def receive_in_time() -> Message:
        nonlocal deadline
        if deadline is None:  # the body is in: what is left to wait for is the disconnect
            return await receive()
        with anyio.move_on_after(deadline - time.monotonic()):
            message = await receive()
            if not message.get("more_body"):
                deadline = None
            return message
        return {"type": "http.disconnect"}

    return receive_in_time
