"""The signals that ask a server to stop."""

import asyncio
import os
import signal
from contextlib import suppress

import anyio


def stop_on_signals(serving: anyio.CancelScope) -> None:
    """Cancel `serving` at the first signal. Exit at once at a later one: the clean-up is stuck."""
    loop = asyncio.get_running_loop()
    first_signal_at: float | None = None

    def stop(number: int) -> None:
        nonlocal first_signal_at
        # A launcher such as uv passes on a signal that the terminal has already sent to both,
        # so a repeat within a second does not count.
        if first_signal_at is not None and loop.time() - first_signal_at > 1:
            os._exit(128 + number)
        if first_signal_at is None:
            first_signal_at = loop.time()
        serving.cancel()

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        with suppress(AttributeError, NotImplementedError):  # Windows has KeyboardInterrupt alone
            number = getattr(signal, name)
            loop.add_signal_handler(number, stop, number)
