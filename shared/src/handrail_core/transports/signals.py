"""The signals that ask a server to leave."""

import asyncio
import os
import signal
from contextlib import suppress

import anyio


def stop_on_signals(serving: anyio.CancelScope) -> None:
    """Cancel `serving` at the first signal. A second means that the clean-up is stuck."""
    loop = asyncio.get_running_loop()
    first: float | None = None

    def stop(number: int) -> None:
        nonlocal first
        # A launcher such as uv passes on a signal that the terminal has already sent to both.
        if first is not None and loop.time() - first > 1:
            os._exit(128 + number)
        first = first or loop.time()
        serving.cancel()

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        with suppress(AttributeError, NotImplementedError):  # Windows has KeyboardInterrupt alone
            number = getattr(signal, name)
            loop.add_signal_handler(number, stop, number)
