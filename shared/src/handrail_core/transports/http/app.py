"""The routes, and the order in which a request meets the guards."""

import copy
import re
from contextlib import AsyncExitStack, nullcontext

from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.runner import serve_dual_era_loop
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from handrail_core.protocol.sdk import lowlevel_server
from handrail_core.server import Server
from handrail_core.transports.framing import MAX_MESSAGE
from handrail_core.transports.http.auth import Authentication
from handrail_core.transports.http.batches import answer_batch, holds_batch
from handrail_core.transports.http.cancellation import (
    Cancellation,
    cancel_on_disconnect,
    label_clients,
)
from handrail_core.transports.http.limits import Limits
from handrail_core.transports.http.origins import OriginCheck, origin_of
from handrail_core.transports.http.refusal import refusal

PATHS = {"http": "/mcp", "sse": "/sse"}
HEALTH = "/health"
_SSE_MESSAGES = "/messages/"
_ASKS_FOR_EVENTS = re.compile(rb'(?:progressToken|logLevel)"')


class App:
    """Answers health checks, which come with no credentials, and hands on everything else."""

    def __init__(self, guarded: ASGIApp) -> None:
        self._guarded = guarded
        self.draining = False
        self.in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"] == HEALTH:
            status, code = ("draining", 503) if self.draining else ("ok", 200)
            await JSONResponse({"status": status}, code)(scope, receive, send)
            return
        is_call = scope["method"] == "POST"
        self.in_flight += is_call
        try:
            await self._guarded(scope, receive, send)
        finally:
            self.in_flight -= is_call


async def build_app(server: Server, stack: AsyncExitStack) -> App:
    """The ASGI application. `stack` holds the server's lifespan, which spans every connection."""
    options = server.options
    missing = refusal(404, f"Not found. MCP is served at {PATHS[options.transport]}.")

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].rstrip("/")
        if path == PATHS["http"] and path in routes and holds_batch(scope):
            await answer_batch(limited, scope, receive, send)
        else:
            await routes.get(path, missing)(scope, receive, send)

    # Built from the inside out: a request meets these from the last to the first.
    limited = Limits(AuthContextMiddleware(route), options)
    app: ASGIApp = limited
    if options.authenticates:
        app = Authentication(app, options)
    if options.http_origins:
        exposed = ["mcp-session-id", "www-authenticate"]
        origins = [origin_of(url) for url in options.http_origins]
        app = CORSMiddleware(app, origins, ["*"], ["*"], expose_headers=exposed)
    app = OriginCheck(app, options)
    # Last, or a guard's complaint about its options would be wrapped by the SDK's task groups.
    routes = await (_sse if options.transport == "sse" else _streamable)(server, stack)
    return App(app)


async def _streamable(server: Server, stack: AsyncExitStack) -> dict[str, ASGIApp]:
    """No sessions, in any revision, so that any replica can answer any request."""
    server.middleware.append(Cancellation())
    sdk = copy.copy(lowlevel_server(server))
    state = await stack.enter_async_context(sdk.lifespan(sdk))
    sdk.lifespan = lambda _: nullcontext(state)  # one lifespan for both managers
    streaming, plain = (
        StreamableHTTPSessionManager(
            sdk,
            stateless=True,
            json_response=as_json,
            max_request_body_size=MAX_MESSAGE,
        )
        for as_json in (False, True)
    )
    await stack.enter_async_context(streaming.run())
    await stack.enter_async_context(plain.run())

    quick = cancel_on_disconnect(plain.handle_request)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        """An event stream costs much more than plain JSON, so it is for those who want events."""
        asks = _ASKS_FOR_EVENTS.search(scope["body"])
        wants_events = asks and Headers(scope=scope).get("accept") != "application/json"
        await (streaming.handle_request if wants_events else quick)(scope, receive, send)

    return {PATHS["http"]: label_clients(answer)}


async def _sse(server: Server, stack: AsyncExitStack) -> dict[str, ASGIApp]:
    """The SDK's own `sse_app` would run the lifespan, and so close the backend, for each client."""
    sdk = lowlevel_server(server)
    state = await stack.enter_async_context(sdk.lifespan(sdk))
    transport = SseServerTransport(_SSE_MESSAGES, max_request_body_size=MAX_MESSAGE)

    async def stream(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["method"] != "GET":
            await refusal(405, "Open this stream with GET.", allow="GET")(scope, receive, send)
            return
        async with transport.connect_sse(scope, receive, send) as (incoming, outgoing):
            await serve_dual_era_loop(sdk, incoming, outgoing, lifespan_state=state)

    return {PATHS["sse"]: stream, _SSE_MESSAGES.rstrip("/"): transport.handle_post_message}
