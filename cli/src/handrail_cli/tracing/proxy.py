"""A web application that forwards requests to a model's API, and logs both directions."""

import itertools
import os
from collections.abc import AsyncIterator, Iterable

import anyio
import httpx
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from handrail_cli.tracing.log import TraceLog
from handrail_cli.tracing.streams import assemble
from handrail_core.redaction import names_a_secret

# These belong to one hop. Compression is undone, so that the log can be read.
_NOT_FORWARDED = frozenset(
    b"host connection keep-alive transfer-encoding content-length accept-encoding".split()
)
_MAX_LOGGED_BYTES = 64 * 1024 * 1024


class Proxy:
    """An ASGI application that sends everything to one upstream, and logs both directions."""

    def __init__(self, upstream: httpx.URL, http: httpx.AsyncClient, log: TraceLog) -> None:
        self._upstream = upstream
        self._http = http
        self._log = log
        self._link = f"{upstream.host}:{os.getpid()}"
        self._ids = itertools.count(1)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one request."""
        response = await self._forward(Request(scope, receive))
        await response(scope, receive, send)

    async def _forward(self, request: Request) -> Response:
        """Log a request, send it upstream, and return the response that streams the answer back."""
        for name, value in request.headers.items():
            if names_a_secret(name):
                self._log.secrets.add(value.rpartition(" ")[2])
        body = await request.body()
        number = next(self._ids)
        title = self._log.secrets.mask(f"{request.method} {request.url.path}")
        self._log.record(self._link, "host", body, id=number, request=title)

        url = self._upstream_url(request)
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

    def _upstream_url(self, request: Request) -> httpx.URL:
        """Return where a request goes.

        A host may have been given the base with `/v1` or without.
        """
        base = self._upstream.raw_path.rstrip(b"/")
        path = request.scope["raw_path"]
        if not (path + b"/").startswith(base + b"/"):
            path = base + path
        if query := request.scope["query_string"]:
            path += b"?" + query
        return self._upstream.copy_with(raw_path=path)

    async def _pass_on(self, reply: httpx.Response, number: int) -> AsyncIterator[bytes]:
        """Yield the chunks of an answer as they come, and log it whole at the end."""
        seen = bytearray()
        try:
            async for chunk in reply.aiter_bytes():
                seen += chunk[: max(0, _MAX_LOGGED_BYTES - len(seen))]
                yield chunk
        finally:
            is_stream = "text/event-stream" in reply.headers.get("content-type", "")
            message = assemble(bytes(seen)) if is_stream else bytes(seen)
            self._log.record(self._link, "model", message, id=number, status=reply.status_code)
            with anyio.CancelScope(shield=True):
                await reply.aclose()


def _end_to_end(headers: Iterable[tuple[bytes, bytes]], *also: bytes) -> list[tuple[bytes, bytes]]:
    """Return the headers that are forwarded. `also` names more to drop."""
    dropped = _NOT_FORWARDED.union(also)
    return [(name, value) for name, value in headers if name.lower() not in dropped]
