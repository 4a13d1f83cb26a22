"""The call in progress, as a backend sees it: who asks, how long is left, and how it is going.

It travels in a context variable, so it reaches tasks and worker threads with no argument passed.
Cancellation needs nothing from here: it arrives at the next `await`, and a worker thread asks
for it with `anyio.from_thread.check_cancelled()`.
"""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import anyio

from handrail_core.errors import TimedOutError


@dataclass
class Call:
    """One request's state."""

    caller: str = ""
    """Who asks: a stable, opaque name over authenticated HTTP, and empty for the one local user."""
    status: str | None = None
    """What long work is doing. Set it from any thread; the host hears it once a second."""
    deadline: float = math.inf
    scope: anyio.CancelScope | None = None

    @property
    def time_left(self) -> float:
        """Seconds until the call is cancelled. Stop a little sooner to return a partial result."""
        return self.deadline - time.monotonic()

    def extend(self, seconds: float) -> None:
        """Put off the deadline, for a wait that was asked for or a one-time set-up."""
        self.deadline += seconds
        if self.scope is not None:
            self.scope.deadline += seconds


_current: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    """The call being served; outside one, a local call with no deadline."""
    return _current.get(None) or Call()


@contextmanager
def begin_call(timeout: float, caller: str = "") -> Iterator[Call]:
    """Run a block as one call, cancelling it after `timeout` seconds."""
    scope = anyio.move_on_after(timeout)
    call = Call(caller, deadline=time.monotonic() + timeout, scope=scope)
    token = _current.set(call)
    try:
        with scope:
            yield call
    finally:
        _current.reset(token)
    if scope.cancelled_caught:
        raise TimedOutError(
            f"the call was stopped after {timeout:g} s.",
            "Ask for less at once, or raise --timeout. If it changes something, check first"
            " whether it took effect.",
        )
