"""MCP over Streamable HTTP."""

import socket
import sys

import uvicorn

from handrail_core.errors import DeniedError
from handrail_core.sandbox.network import Zone, zone_of_host
from handrail_core.server import Server
from handrail_core.transports.framing import MAX_MESSAGE


async def serve_http(server: Server) -> None:
    host, port = server.options.host, server.options.port
    if zone_of_host(host) is not Zone.LOOPBACK:
        raise DeniedError(f"--host {host} is not a loopback address.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as listener:
        app = server.streamable_http_app(stateless_http=True, max_request_body_size=MAX_MESSAGE)
        sys.stderr.write(f"Listening on http://{host}:{listener.getsockname()[1]}/mcp\n")
        await uvicorn.Server(uvicorn.Config(app, log_config=None)).serve([listener])
