"""Keeps some waits from counting against a call's deadline."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from handrail_core import current_call

_MAX_PAUSE_SECONDS = 900


@contextmanager
def deadline_paused() -> Iterator[None]:
    """Stop the call's clock during a start-up, or during a wait that has its own limit."""
    call = current_call()
    started = time.monotonic()
    call.extend(_MAX_PAUSE_SECONDS)
    try:
        yield
    finally:
        unused_seconds = _MAX_PAUSE_SECONDS - (time.monotonic() - started)
        call.extend(-unused_seconds)
