"""Limits on a request's head. uvicorn has none, and no guard sees a request until it is whole."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD = 64 * 1024


class Connection(HttpToolsProtocol):
    """An HTTP connection that closes when the next head is too long, or takes too long to come."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        """Start waiting for the first head."""
        super().connection_made(transport)
        self._pending_bytes = 0  # taken by the parser since it last produced anything
        self._start_head_timer()

    def _start_head_timer(self) -> None:
        self._head_timer = self.loop.call_later(self.timeout_keep_alive, self.transport.close)

    def data_received(self, data: bytes) -> None:
        """Parse the data, and refuse the request if its head has grown too long."""
        self._pending_bytes += len(data)
        super().data_received(data)
        if self._pending_bytes > MAX_HEAD and not self.transport.is_closing():
            self.send_400_response(f"Too large: headers may have {MAX_HEAD >> 10} KiB at most.")

    def on_headers_complete(self) -> None:
        """Stop the timer: the head has arrived."""
        self._pending_bytes = 0
        self._head_timer.cancel()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        """Reset the count, since a body has its own limit."""
        self._pending_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        """Start waiting for the next head."""
        super().on_response_complete()
        if self.cycle.response_complete and not self.transport.is_closing():
            self._start_head_timer()

    def connection_lost(self, exc: Exception | None) -> None:
        """Stop the timer."""
        self._head_timer.cancel()
        super().connection_lost(exc)
