"""JSON-RPC batches over HTTP, where one POST holds several messages."""

from http import HTTPStatus

import anyio
from mcp.types import INVALID_REQUEST, JSONRPCMessage, JSONRPCRequest
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail_core.transports import batch, framing
from handrail_core.transports.http.limits import replaying


def holds_batch(scope: Scope) -> bool:
    """Return whether a request is a batch.

    The version header is newer than batches, so a client that leaves it out may send them.
    """
    revision = Headers(scope=scope).get("mcp-protocol-version", batch.REVISION)
    return batch.is_batch(scope["body"], revision)


async def answer_batch(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Give `app` each message as a request of its own, so that each counts against the limits."""
    try:
        members = batch.Batch(scope["body"])
    except framing.RefusedError as refused:
        answer, status = framing.encode(refused.reply), HTTPStatus.BAD_REQUEST
    else:
        posts = (_post(app, scope, receive, message) for message in members.messages)
        members.replies += await anyio.gather(*posts)
        answer = members.answer()
        status = HTTPStatus.OK if answer else HTTPStatus.ACCEPTED
    await Response(answer, status, media_type="application/json")(scope, receive, send)


async def _post(app: ASGIApp, scope: Scope, receive: Receive, message: JSONRPCMessage) -> bytes:
    """Send one message of a batch through `app`, and return its reply, which may be empty."""
    scope = dict(scope)
    headers = MutableHeaders(scope=scope)
    headers["accept"] = "application/json"
    del headers["content-length"]
    sent: list[Message] = []

    async def keep(part: Message) -> None:
        sent.append(part)

    await app(scope, replaying(framing.encode(message), receive), keep)
    if not (sent and isinstance(message, JSONRPCRequest)):
        return b""
    head, *body_parts = sent
    status = HTTPStatus(head["status"])
    if status is HTTPStatus.OK:
        return b"".join(part["body"] for part in body_parts)
    # A guard's refusal has no id, and the client needs one to tell which message was refused.
    return framing.encode(framing.RefusedError(INVALID_REQUEST, status.phrase, message.id).reply)
