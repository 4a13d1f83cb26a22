"""MCP over standard input and output. The SDK does the protocol; this is the wire under it."""

import asyncio
import os
import sys
from collections import deque
from contextlib import AbstractAsyncContextManager
from typing import Any, Self

import anyio
from mcp.server import MCPServer
from mcp.server.runner import serve_dual_era_loop, serve_loop
from mcp.shared.message import SessionMessage
from mcp.types import (
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)

from handrail_core.options import Options
from handrail_core.protocol.sdk import lowlevel_server
from handrail_core.transports import framing, pipes
from handrail_core.transports.batch import Batch, is_batch
from handrail_core.transports.signals import stop_on_signals

_GRACE_SECONDS = 2.0
_SECONDS_BETWEEN_PARENT_CHECKS = 0.5


class _Wire(AbstractAsyncContextManager["_Wire"]):
    """The input and output streams that the SDK's loop runs on, in one object.

    It works around two habits of that loop. The loop cancels its calls as soon as its input ends,
    so the end is held back until they are answered. The loop also keeps to the protocol era of its
    first request, so the input pretends to end before the first `initialize`, and a new loop takes
    over from there.
    """

    def __init__(self, reader: asyncio.StreamReader, writer: pipes.Writer, max_wait: float) -> None:
        self._reader = reader
        self._writer = writer
        self._max_wait = max_wait
        self._received: deque[JSONRPCMessage] = deque()
        self._unanswered: set[str] = set()
        self._batches: dict[str, Batch] = {}
        self._all_answered = anyio.Event()
        self._revision: str | None = None  # the one that the handshake asked for
        self._has_ended = False

    def reopen(self) -> bool:
        """Return whether the input only ended for the handshake. If so, let it go on."""
        self._has_ended = not self._received
        return not self._has_ended

    async def receive(self) -> SessionMessage:
        """Return the next message. At the end of the input, first wait for the calls to finish."""
        while not self._has_ended:
            if self._received:
                return self._track(self._received.popleft())
            try:
                await self._read()
            except framing.RefusedError as refused:
                self._writer.write(framing.encode(refused.reply))
        if self._unanswered:
            self._all_answered = anyio.Event()
            with anyio.move_on_after(self._max_wait):
                await self._all_answered.wait()
        raise anyio.EndOfStream

    async def _read(self) -> None:
        """Read one line, and queue its messages."""
        if not (line := await framing.read_line(self._reader)):
            self._has_ended = True
        elif is_batch(line, self._revision):
            batch = Batch(line)
            self._received += batch.messages
            self._batches |= dict.fromkeys(batch.unanswered, batch)
            self._write_if_complete(batch)
        elif not line.isspace():
            message = framing.as_message(framing.parse(line))
            self._received.append(message)
            match message:
                case JSONRPCRequest(method="initialize") if self._revision is None:
                    self._revision = str((message.params or {}).get("protocolVersion"))
                    self._has_ended = True

    def _track(self, message: JSONRPCMessage) -> SessionMessage:
        """Note which requests still need an answer, and wrap the message for the SDK."""
        match message:
            case JSONRPCRequest() if message.method != "subscriptions/listen":  # it never ends
                self._unanswered.add(str(message.id))
            case JSONRPCNotification(method="notifications/cancelled", params={"requestId": id_}):
                self._answer(str(id_), reply=b"")
        return SessionMessage(message)

    async def send(self, item: SessionMessage, /) -> None:
        """Write a message from the SDK."""
        if isinstance(item.message, JSONRPCResponse | JSONRPCError):
            self._answer(str(item.message.id), framing.encode(item.message))
        else:
            self._writer.write(framing.encode(item.message))

    def _answer(self, request_id: str, reply: bytes) -> None:
        """Write a request's reply, or add it to its batch. A cancelled request has an empty one."""
        if batch := self._batches.pop(request_id, None):
            batch.replies.append(reply)
            batch.unanswered.remove(request_id)
            self._write_if_complete(batch)
        else:
            self._writer.write(reply)
        self._unanswered.discard(request_id)
        if not self._unanswered:
            self._all_answered.set()

    def _write_if_complete(self, batch: Batch) -> None:
        """Write a batch's replies once it has them all."""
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


async def serve_stdio(server: MCPServer[Any], options: Options) -> None:
    """Serve until the input ends, a signal comes or the parent dies; then clean up."""
    source, sink = pipes.claim_standard_streams()
    serving = anyio.CancelScope()
    writer = pipes.Writer(sink, on_broken=serving.cancel)
    reader = pipes.open_reader(source, framing.MAX_MESSAGE)
    wire = _Wire(reader, writer, max_wait=options.timeout + _GRACE_SECONDS)
    stop_on_signals(serving)
    # Windows gives an orphan no new parent, and there the parent is often only a launcher.
    if sys.platform != "win32":
        _stop_with_parent(serving, os.getppid())

    sdk = lowlevel_server(server)
    # The lifespan is outside the cancel scope, so that its clean-up is not cancelled too.
    async with sdk.lifespan(sdk) as state:
        with serving:
            await serve_dual_era_loop(sdk, wire, wire, lifespan_state=state)
            if wire.reopen():
                await serve_loop(sdk, wire, wire, lifespan_state=state)
            await writer.wait_until_flushed()


def _stop_with_parent(serving: anyio.CancelScope, parent: int) -> None:
    """Cancel `serving` when the parent process dies.

    The input does not end with the parent while another process holds the pipe open.
    """
    if os.getppid() != parent:
        serving.cancel()
        return
    loop = asyncio.get_running_loop()
    loop.call_later(_SECONDS_BETWEEN_PARENT_CHECKS, _stop_with_parent, serving, parent)
