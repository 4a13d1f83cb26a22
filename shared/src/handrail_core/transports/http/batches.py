"""A batch in one POST."""

import asyncio
from http import HTTPStatus

from mcp.types import INVALID_REQUEST, JSONRPCMessage, JSONRPCRequest
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from handrail_core.transports import batch, framing
from handrail_core.transports.http.limits import replaying


def holds_batch(scope: Scope) -> bool:
    """The header came after batches, so a client that sends none may send them."""
    revision = Headers(scope=scope).get("mcp-protocol-version", batch.REVISION)
    return batch.is_batch(scope["body"], revision)


async def answer_batch(app: ASGIApp, scope: Scope, receive: Receive, send: Send) -> None:
    """Give `app` each member as a request of its own, so that each counts against the limits."""
    try:
        members = batch.Batch(scope["body"])
    except framing.RefusedError as refused:
        answer, status = framing.encode(refused.reply), HTTPStatus.BAD_REQUEST
    else:
        posts = (_post(app, scope, receive, message) for message in members.messages)
        members.replies += await asyncio.gather(*posts)
        answer = members.answer()
        status = HTTPStatus.OK if answer else HTTPStatus.ACCEPTED
    await Response(answer, status, media_type="application/json")(scope, receive, send)


async def _post(app: ASGIApp, scope: Scope, receive: Receive, message: JSONRPCMessage) -> bytes:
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
    if (status := HTTPStatus(sent[0]["status"])) is HTTPStatus.OK:
        return b"".join(part["body"] for part in sent[1:])
    # A guard's refusal has no id, by which the client could tell which member it is for.
    return framing.encode(framing.RefusedError(INVALID_REQUEST, status.phrase, message.id).reply)
