"""MCP over standard input and output. The SDK does the protocol; this is the wire under it."""

import asyncio
import os
from collections import deque
from contextlib import AbstractAsyncContextManager
from typing import Self

import anyio
from mcp.server.runner import serve_dual_era_loop, serve_loop
from mcp.shared.message import SessionMessage
from mcp.types import (
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from handrail_core.protocol.sdk import lowlevel_server
from handrail_core.server import Server
from handrail_core.transports import framing, pipes
from handrail_core.transports.batch import Batch, is_batch
from handrail_core.transports.signals import stop_on_signals

_GRACE = 2.0
_PARENT_CHECK_INTERVAL = 0.5


class _Wire(AbstractAsyncContextManager["_Wire"]):
    """Both of the streams that the SDK's loop runs on.

    That loop cancels its calls as soon as its input ends, so the end is held back until they
    are answered. It also keeps to the era of its first request, so the input ends once more
    before the first `initialize`, for a new loop to take over.
    """

    def __init__(self, reader: asyncio.StreamReader, writer: pipes.Writer, patience: float) -> None:
        self._reader = reader
        self._writer = writer
        self._patience = patience
        self._received: deque[JSONRPCMessage] = deque()
        self._unanswered: set[str] = set()
        self._batches: dict[str, Batch] = {}
        self._all_answered = asyncio.Event()
        self._revision: str | None = None  # which the handshake asked for
        self._has_ended = False

    def reopen(self) -> bool:
        """Go on from the handshake, if that is why the input ended."""
        self._has_ended = not self._received
        return not self._has_ended

    async def receive(self) -> SessionMessage:
        while not self._has_ended:
            if self._received:
                return self._admit(self._received.popleft())
            try:
                await self._read()
            except framing.RefusedError as refused:
                self._writer.write(framing.encode(refused.reply))
        if self._unanswered:
            self._all_answered.clear()
            with anyio.move_on_after(self._patience):
                await self._all_answered.wait()
        raise anyio.EndOfStream

    async def _read(self) -> None:
        if not (line := await framing.read_line(self._reader)):
            self._has_ended = True
        elif is_batch(line, self._revision):
            batch = Batch(line)
            self._received += batch.messages
            self._batches |= dict.fromkeys(batch.unanswered, batch)
            self._write_if_whole(batch)
        elif not line.isspace():
            self._received.append(message := framing.as_message(framing.parse(line)))
            match message:
                case JSONRPCRequest(method="initialize") if self._revision is None:
                    self._revision = str((message.params or {}).get("protocolVersion"))
                    self._has_ended = True

    def _admit(self, message: JSONRPCMessage) -> SessionMessage:
        match message:
            case JSONRPCRequest() if message.method != "subscriptions/listen":  # it never ends
                self._unanswered.add(str(message.id))
            case JSONRPCNotification(method="notifications/cancelled", params={"requestId": id_}):
                self._settle(str(id_), reply=b"")
        return SessionMessage(message)

    async def send(self, item: SessionMessage, /) -> None:
        if isinstance(item.message, JSONRPCResponse | JSONRPCError):
            self._settle(str(item.message.id), framing.encode(item.message))
        else:
            self._writer.write(framing.encode(item.message))

    def _settle(self, request_id: str, reply: bytes) -> None:
        if batch := self._batches.pop(request_id, None):
            batch.replies.append(reply)
            batch.unanswered.remove(request_id)
            self._write_if_whole(batch)
        else:
            self._writer.write(reply)
        self._unanswered.discard(request_id)
        if not self._unanswered:
            self._all_answered.set()

    def _write_if_whole(self, batch: Batch) -> None:
        if not batch.unanswered:
            self._writer.write(batch.answer())

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> SessionMessage:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None

    async def aclose(self) -> None:
        """Stay open: the next loop runs on the same wire."""

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


async def serve_stdio(server: Server) -> None:
    """Serve until the input ends, a signal comes or the parent dies; then clean up."""
    source, sink = pipes.claim_standard_streams()
    serving = anyio.CancelScope()
    writer = pipes.Writer(sink, on_broken=serving.cancel)
    reader = pipes.open_reader(source, framing.MAX_MESSAGE)
    wire = _Wire(reader, writer, patience=server.options.timeout + _GRACE)
    stop_on_signals(serving)
    _stop_with_parent(serving, os.getppid())

    sdk = lowlevel_server(server)
    # The lifespan stands outside the scope, so that its clean-up is not cancelled too.
    async with sdk.lifespan(sdk) as state:
        with serving:
            await serve_dual_era_loop(sdk, wire, wire, lifespan_state=state)
            if wire.reopen():
                await serve_loop(sdk, wire, wire, lifespan_state=state)
            await writer.flushed.wait()


def _stop_with_parent(serving: anyio.CancelScope, parent: int) -> None:
    """The input does not end with the parent while another process holds the pipe open."""
    if os.getppid() != parent:
        serving.cancel()
        return
    loop = asyncio.get_running_loop()
    loop.call_later(_PARENT_CHECK_INTERVAL, _stop_with_parent, serving, parent)
