"""`proxy`: sit between a host and an OpenAI-compatible model API."""

import itertools
import os
import socket
import ssl
from collections.abc import AsyncIterator, Iterable
from pathlib import Path

import anyio
import click
import httpx
import truststore
import uvicorn
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from handrail_cli.streams import assemble
from handrail_cli.terminal import say
from handrail_cli.tracelog import TraceLog
from handrail_core import Options
from handrail_core.redaction import names_a_secret
from handrail_core.transports.http.origins import OriginCheck

# These belong to one hop. Compression is undone, so that the log can be read.
_NOT_FORWARDED = frozenset(
    b"host connection keep-alive transfer-encoding content-length accept-encoding".split()
)
_MOST_LOGGED = 64 * 1024 * 1024
_PATIENCE = httpx.Timeout(None, connect=30)  # a model can think for minutes


class Proxy:
    """An ASGI application that sends everything to one upstream, and logs both directions."""

    def __init__(self, upstream: httpx.URL, http: httpx.AsyncClient, log: TraceLog) -> None:
        self._upstream, self._http, self._log = upstream, http, log
        self._link = f"{upstream.host}:{os.getpid()}"
        self._ids = itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._forward(Request(scope, receive))
        await response(scope, receive, send)

    async def _forward(self, request: Request) -> Response:
        for name, value in request.headers.items():
            if names_a_secret(name):
                self._log.secrets.add(value.rpartition(" ")[2])
        body, number = await request.body(), next(self._ids)
        title = self._log.secrets.mask(f"{request.method} {request.url.path}")
        self._log.record(self._link, "host", body, id=number, request=title)

        # A host may be given the base with its `/v1` or without.
        base, path = self._upstream.raw_path.rstrip(b"/"), request.scope["raw_path"]
        path = path if (path + b"/").startswith(base + b"/") else base + path
        query = request.scope["query_string"]
        url = self._upstream.copy_with(raw_path=path + (b"?" + query if query else b""))
        headers = [*_end_to_end(request.headers.raw), (b"accept-encoding", b"identity")]
        try:
            outgoing = httpx.Request(request.method, url, headers=headers, content=body)
            reply = await self._http.send(outgoing, stream=True)
        except httpx.HTTPError as error:
            failure = {"error": {"message": f"{self._upstream.host} could not be reached: {error}"}}
            self._log.record(self._link, "model", failure, id=number, status=502)
            return JSONResponse(failure, 502)
        response = StreamingResponse(self._pass_on(reply, number), reply.status_code)
        response.raw_headers = _end_to_end(reply.headers.raw, b"content-encoding")
        return response

    async def _pass_on(self, reply: httpx.Response, number: int) -> AsyncIterator[bytes]:
        seen = bytearray()
        try:
            async for chunk in reply.aiter_bytes():
                seen += chunk[: max(0, _MOST_LOGGED - len(seen))]
                yield chunk
        finally:
            is_stream = "text/event-stream" in reply.headers.get("content-type", "")
            message = assemble(bytes(seen)) if is_stream else bytes(seen)
            self._log.record(self._link, "model", message, id=number, status=reply.status_code)
            with anyio.CancelScope(shield=True):
                await reply.aclose()


def _end_to_end(headers: Iterable[tuple[bytes, bytes]], *also: bytes) -> list[tuple[bytes, bytes]]:
    return [pair for pair in headers if pair[0].lower() not in _NOT_FORWARDED.union(also)]


def _parse_upstream(_: click.Context, __: click.Parameter, text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL as error:
        raise click.BadParameter(str(error)) from None
    if url.scheme not in ("http", "https") or not url.host or url.query:
        raise click.BadParameter("it must be an http or https URL, with no query.")
    return url


@click.command()
@click.option(
    "--upstream", required=True, metavar="URL", callback=_parse_upstream, help="The API's base."
)
@click.option(
    "--log",
    "path",
    default="model.jsonl",
    show_default=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to append to.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8787,
    show_default=True,
    help="On loopback; 0 takes a free one.",
)
def proxy(upstream: httpx.URL, path: Path, port: int) -> None:
    """Log all that passes between a host and a model's API. Give the host the URL that is printed.

    Example: handrail proxy --upstream https://api.openai.com/v1 --log model.jsonl
    """
    log = TraceLog(path)

    async def serve(listener: socket.socket) -> None:
        trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        async with httpx.AsyncClient(verify=trust, timeout=_PATIENCE) as http:
            config = uvicorn.Config(
                OriginCheck(Proxy(upstream, http, log), Options()),
                lifespan="off",
                ws="none",
                log_level="critical",
                server_header=False,
                date_header=False,
                timeout_graceful_shutdown=2,
            )
            await uvicorn.Server(config).serve([listener])

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise click.BadParameter(f"{error.strerror}. Try 0.", param_hint="--port") from None
    with listener:
        base = f"http://127.0.0.1:{listener.getsockname()[1]}{upstream.path.rstrip('/')}"
        say(f"Listening on {base}\nLogging to {path}", err=True)
        anyio.run(serve, listener)
