"""The socket: where the server may listen, and how it stops without losing a call."""

import asyncio
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from ipaddress import ip_address
from typing import Any

import anyio
import uvicorn
from mcp.server import MCPServer
from sse_starlette.sse import AppStatus

from handrail_core.errors import DeniedError
from handrail_core.options import Options
from handrail_core.transports.http.app import PATHS, build_app
from handrail_core.transports.http.connection import Connection
from handrail_core.transports.signals import stop_on_signals

_BACKLOG = 2048
# Longer than a load balancer keeps an idle connection, so that it is the one to close it.
_KEEP_ALIVE_SECONDS = 75
_LINGER_SECONDS = 1.0
"""Seconds for which open connections are still served, once no new ones are taken."""


class _Uvicorn(uvicorn.Server):
    """A uvicorn server that can stop listening while it finishes its calls."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Leave the signals to `serve_http`, whose drain starts before uvicorn's."""
        yield

    async def stop_listening(self, listener: socket.socket) -> None:
        """Close the port, first taking the connections that the kernel has already accepted.

        A balancer tries another replica after a refused connection, but not after a reset one.
        """
        # From now on each answer tells its client to close the connection.
        self.server_state.lame_duck = True
        for connection in self.server_state.connections:
            connection.retire(within=0)
        for server in self.servers:
            server.close()
        waiting = []
        with listener, suppress(OSError):
            while True:
                accepted, _ = listener.accept()
                waiting.append(accepted)

        for accepted in waiting:
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: Connection(self.config, self.server_state, app_state={}), accepted
            )


async def serve_http(server: MCPServer[Any], options: Options, is_busy: Callable[[], bool]) -> None:
    """Serve until a signal comes, then finish the running calls and clean up.

    `is_busy` says whether any call is still running.
    """
    # By default sse-starlette cuts every stream at the signal, answers in flight included.
    AppStatus.disable_automatic_graceful_drain()  # type: ignore[no-untyped-call]
    stopping = anyio.CancelScope()
    stop_on_signals(stopping)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(_bind(options))
        app = await build_app(server, options, stack)
        config = uvicorn.Config(
            app,
            http=Connection,
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            backlog=_BACKLOG,
            timeout_keep_alive=_KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=2,
        )
        web = _Uvicorn(config)
        serving = asyncio.create_task(web.serve([listener.dup()]))
        while not (web.started or serving.done()):  # noqa: ASYNC110  (uvicorn has no event for it)
            await anyio.sleep(0.001)
        sys.stderr.write(f"Listening on {_url_of(listener)}{PATHS[options.transport]}\n")

        with stopping:
            await asyncio.shield(serving)
        app.draining = True
        await web.stop_listening(listener)
        await _drain(web, lambda: app.in_flight > 0 or is_busy(), options.timeout)
        AppStatus.should_exit = web.should_exit = True
        await serving


def _url_of(listener: socket.socket) -> str:
    """Return the URL of a listening socket."""
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _bind(options: Options) -> socket.socket:
    """Open the listening socket.

    Refuse an address beyond loopback if there is no authentication.
    """
    host = options.host.strip("[]") or None
    found = socket.getaddrinfo(host, options.port, type=socket.SOCK_STREAM, flags=socket.AI_PASSIVE)
    family, *_, address = min(found)  # IPv4, where a name has both
    if not (ip_address(address[0]).is_loopback or options.authenticates):
        raise DeniedError(
            f"{address[0]} can be reached from other machines, so it needs authentication.",
            "Set MCP_AUTH_TOKEN, or pass --oauth-issuer and --public-url.",
        )
    listener = socket.create_server(address, family=family)
    listener.setblocking(False)  # noqa: FBT003
    return listener


async def _drain(web: _Uvicorn, is_busy: Callable[[], bool], call_timeout: float) -> None:
    """Wait until the running calls have finished. Event streams never end, so they do not count."""
    stop_at = anyio.current_time() + _LINGER_SECONDS
    with anyio.move_on_after(call_timeout + 2 * _LINGER_SECONDS):
        while web.server_state.connections:
            await anyio.sleep(0.02)
            if is_busy():
                stop_at = max(stop_at, anyio.current_time() + 0.1)
            elif anyio.current_time() > stop_at:
                break
