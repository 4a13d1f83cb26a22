"""Lets long work in a worker thread stop when it is cancelled, or just short of its deadline."""

import time
from contextlib import suppress

import anyio
import anyio.from_thread

from handrail_core.calls import current_call

_INTERVAL = 0.01
_LONGEST_MARGIN = 1.0


class Pace:
    """Made at the start of the work, and asked at each step of it."""

    def __init__(self) -> None:
        self._call = current_call()
        self._stop_at = self._call.deadline - min(_LONGEST_MARGIN, self._call.time_left / 4)
        self._next_look = 0.0
        self.ran_out = False

    def keep_going(self, status: str | None = None) -> bool:
        """False once it is time to reply with what there is. Raises if the call is cancelled."""
        if (now := time.monotonic()) >= self._next_look:
            self._next_look = now + _INTERVAL
            self._call.status = status or self._call.status
            self.ran_out = now >= self._stop_at
            stop_if_cancelled()
        return not self.ran_out


def stop_if_cancelled() -> None:
    with suppress(anyio.NoEventLoopError):  # only a worker thread can be
        anyio.from_thread.check_cancelled()
