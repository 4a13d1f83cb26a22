"""Cancellation on a server that keeps no sessions.

A client of the 2026 revision cancels by hanging up. An older one sends the request's id in a
second request, and ids repeat between clients. So each is given a session id that is only a
label: nothing is stored under it, and every replica accepts it.
"""

import secrets
from http import HTTPStatus
from typing import Any

import anyio
from mcp import MCPError
from mcp.server import CallNext, HandlerResult, ServerRequestContext
from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail_core.calls import run_if_slow
from handrail_core.protocol.hosts import LABEL_HEADER, label_suffix

_SECONDS_BEFORE_WATCHING = 0.25
_REQUEST_CANCELLED = -32800


def cancel_on_disconnect(app: ASGIApp) -> ASGIApp:
    """Wrap `app` so that a slow request is cancelled when its client hangs up."""

    async def watched(scope: Scope, receive: Receive, send: Send) -> None:
        async def watch() -> None:
            if (await receive())["type"] == "http.disconnect":
                answering.cancel()

        with anyio.CancelScope() as answering, run_if_slow(_SECONDS_BEFORE_WATCHING, watch):
            await app(scope, receive, send)

    return watched


def label_clients(app: ASGIApp) -> ASGIApp:
    """Wrap `app` so that an older client with no session id is given one as its label."""

    async def labelling(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_label(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] == HTTPStatus.OK:
                label = secrets.token_hex(16) + label_suffix(scope["body"])
                header = LABEL_HEADER.encode(), label.encode()
                message["headers"] = [*message.get("headers", ()), header]
            await send(message)

        headers = Headers(scope=scope)
        is_modern = headers.get("mcp-protocol-version") in MODERN_PROTOCOL_VERSIONS
        await app(scope, receive, send if is_modern or LABEL_HEADER in headers else send_with_label)

    return labelling


class Cancellation:
    """A server middleware that lets `notifications/cancelled` find its call."""

    def __init__(self) -> None:
        self._running: dict[tuple[str, str, str], anyio.CancelScope] = {}

    async def __call__(
        self, ctx: ServerRequestContext[Any, Any], call_next: CallNext
    ) -> HandlerResult:
        """Run a request so that it can be cancelled, or cancel the one that is named."""
        label = ctx.request.headers.get(LABEL_HEADER) if ctx.request else None
        if not label:
            return await call_next(ctx)
        token = get_access_token()
        caller = token.client_id if token else ""

        if ctx.method == "notifications/cancelled":
            request_id = str((ctx.params or {}).get("requestId"))
            if running := self._running.get((caller, label, request_id)):
                running.cancel()
        if ctx.request_id is None:
            return await call_next(ctx)

        key = (caller, label, str(ctx.request_id))
        with anyio.CancelScope() as scope:
            self._running[key] = scope
            try:
                return await call_next(ctx)
            finally:
                self._running.pop(key, None)
        raise MCPError(_REQUEST_CANCELLED, "The request was cancelled.")
