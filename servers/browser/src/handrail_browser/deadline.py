"""Time that should not count against a call."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from handrail_core import current_call

_MOST_SECONDS = 900


@contextmanager
def call_not_timed() -> Iterator[None]:
    """For a start-up or a wait that has a limit of its own."""
    call, started = current_call(), time.monotonic()
    call.extend(_MOST_SECONDS)
    try:
        yield
    finally:
        call.extend(time.monotonic() - started - _MOST_SECONDS)
