"""Cancellation on a server that keeps no sessions.

A client of the 2026 revision cancels by hanging up. An older one sends the request's id in a
second request, and ids repeat between clients. So each is given a session id that is only a
label: nothing is stored under it, and every replica accepts it.
"""

import secrets
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import CallNext, HandlerResult, ServerRequestContext
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail_core.calls import run_if_slow
from handrail_core.server import current_caller

_SLOW = 0.25
_LABEL = "mcp-session-id"
_REQUEST_CANCELLED = -32800


def cancel_on_disconnect(app: ASGIApp) -> ASGIApp:
    """As the SDK can, but only a call that lasts pays for the task that watches."""

    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        async def watch() -> None:
            if (await receive())["type"] == "http.disconnect":
                answering.cancel()

        with anyio.CancelScope() as answering, run_if_slow(_SLOW, watch):
            await app(scope, receive, send)

    return watched


def label_clients(app: ASGIApp) -> ASGIApp:
    async def labelling(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_label(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == 200:  # noqa: PLR2004
                label = _LABEL.encode(), secrets.token_hex(16).encode()
                message["headers"] = [*message.get("headers", ()), label]
            await send(message)

        headers = Headers(scope=scope)
        is_modern = headers.get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS
        await app(scope, receive, send if is_modern or _LABEL in headers else send_with_label)

    return labelling


class Cancellation:
    """A server middleware that lets `notifications/cancelled` find its call."""

    def __init__(self) -> None:
        self._running: dict[tuple[str, str, str], anyio.CancelScope] = {}

    async def __call__(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        if not (label := ctx.request.headers.get(_LABEL) if ctx.request else None):
            return await call_next(ctx)
        client = current_caller(), label
        if ctx.request_id is None:
            target = (*client, str((ctx.params or {}).get("requestId")))
            if ctx.method == "notifications/cancelled" and (scope := self._running.get(target)):
                scope.cancel()
            return await call_next(ctx)

        key = (*client, str(ctx.request_id))
        with anyio.CancelScope() as self._running[key]:
            try:
                return await call_next(ctx)
            finally:
                self._running.pop(key, None)
        raise MCPError(_REQUEST_CANCELLED, "The request was cancelled.")
