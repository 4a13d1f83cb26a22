"""The routes, and the order in which a request meets the guards."""

import copy
import re
from contextlib import AsyncExitStack, nullcontext
from typing import Any

from mcp.server import MCPServer
from mcp.server.auth.middleware.auth_context import AuthContextMiddleware
from mcp.server.runner import serve_dual_era_loop
from mcp.server.sse import SseServerTransport
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from handrail_core.options import Options
from handrail_core.protocol.sdk import lowlevel_server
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
        """Answer a health check, or pass the request on and count it as running."""
        if scope["path"] == HEALTH:
            status, code = ("draining", 503) if self.draining else ("ok", 200)
            await JSONResponse({"status": status}, code)(scope, receive, send)
            return
        if scope["method"] != "POST":  # an event stream, which never ends
            await self._guarded(scope, receive, send)
            return
        self.in_flight += 1
        try:
            await self._guarded(scope, receive, send)
        finally:
            self.in_flight -= 1


async def build_app(server: MCPServer[Any], options: Options, stack: AsyncExitStack) -> App:
    """Build the ASGI application. `stack` holds the server's lifespan, across all connections."""
    not_found = refusal(404, f"Not found. MCP is served at {PATHS[options.transport]}.")

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope["path"].rstrip("/")
        if path == PATHS["http"] and path in routes and holds_batch(scope):
            await answer_batch(limited, scope, receive, send)
        else:
            await routes.get(path, not_found)(scope, receive, send)

    # Built from the inside out: a request meets these from the last to the first.
    limited = Limits(AuthContextMiddleware(route), options)
    app: ASGIApp = limited
    if options.authenticates:
        app = Authentication(app, options)
    if options.http_origins:
        exposed = ["mcp-session-id", "www-authenticate"]
        origins = [origin_of(url) for url in options.http_origins]
        app = CORSMiddleware(
            app, origins, allow_methods=["*"], allow_headers=["*"], expose_headers=exposed
        )
    app = OriginCheck(app, options)
    # This comes last, or the SDK's task groups would wrap a guard's complaint about its options.
    make_routes = _sse_routes if options.transport == "sse" else _streamable_routes
    routes = await make_routes(server, stack)
    return App(app)


async def _streamable_routes(server: MCPServer[Any], stack: AsyncExitStack) -> dict[str, ASGIApp]:
    """Return the route of Streamable HTTP. It keeps no sessions, so any replica can answer."""
    server.middleware.append(Cancellation())
    sdk = copy.copy(lowlevel_server(server))
    state = await stack.enter_async_context(sdk.lifespan(sdk))
    sdk.lifespan = lambda _: nullcontext(state)  # one lifespan for both managers
    settings: dict[str, Any] = {"stateless": True, "max_request_body_size": MAX_MESSAGE}
    streaming = StreamableHTTPSessionManager(sdk, json_response=False, **settings)
    plain = StreamableHTTPSessionManager(sdk, json_response=True, **settings)
    await stack.enter_async_context(streaming.run())
    await stack.enter_async_context(plain.run())

    answer_with_json = cancel_on_disconnect(plain.handle_request)

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        """Answer with plain JSON, which is cheaper, unless progress or logs are asked for."""
        accepts_events = Headers(scope=scope).get("accept") != "application/json"
        if accepts_events and _ASKS_FOR_EVENTS.search(scope["body"]):
            await streaming.handle_request(scope, receive, send)
        else:
            await answer_with_json(scope, receive, send)

    return {PATHS["http"]: label_clients(answer)}


async def _sse_routes(server: MCPServer[Any], stack: AsyncExitStack) -> dict[str, ASGIApp]:
    """Return the two routes of the older SSE transport.

    The SDK's own `sse_app` would run the lifespan for each client, and so close the backend.
    """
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
