"""Limits on a request's head. uvicorn has none, and no guard sees a request until it is whole."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_HEAD = 64 * 1024


class Connection(HttpToolsProtocol):
    """Closes when the next head is too long, or does not come within the keep-alive time."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._held = 0  # bytes that the parser has taken since it last gave anything back
        self._await_head()

    def _await_head(self) -> None:
        self._patience = self.loop.call_later(self.timeout_keep_alive, self.transport.close)

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        super().data_received(data)
        if self._held > MAX_HEAD and not self.transport.is_closing():
            self.send_400_response(f"Too large: headers may have {MAX_HEAD >> 10} KiB at most.")

    def on_headers_complete(self) -> None:
        self._held = 0
        self._patience.cancel()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete and not self.transport.is_closing():
            self._await_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._patience.cancel()
        super().connection_lost(exc)
