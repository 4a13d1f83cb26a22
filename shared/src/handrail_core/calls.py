"""The call in progress: who is asking, how much time is left, and how long the reply may be.

The call is kept in a context variable, so tasks and worker threads can reach it without an
argument. Async code is cancelled at its next `await`. Code in a worker thread has to ask, with
`stop_if_cancelled` or a `TimeBudget`.
"""

import asyncio
import math
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

import anyio
import anyio.from_thread
import anyio.to_thread

from handrail_core.errors import TimedOutError
from handrail_core.options import Options

_SECONDS_BETWEEN_CHECKS = 0.01
_MAX_SECONDS_TO_REPLY = 1.0

Result = TypeVar("Result")


@dataclass
class Call:
    """The state of one request."""

    caller: str = ""
    """A stable, opaque name for the caller over authenticated HTTP. Empty for the local user."""
    max_output: int = Options.max_output
    """The most bytes of text that this call's reply may have."""
    max_lines: int = sys.maxsize
    """The most lines that this call's reply may have."""
    status: str | None = None
    """What long work is doing. Any thread may set it, and the host is told once a second."""
    deadline: float = math.inf
    """When the call is cancelled, by the clock of `time.monotonic`."""
    scope: anyio.CancelScope | None = None

    @property
    def time_left(self) -> float:
        """Seconds until the call is cancelled. Stop a little sooner to return a partial result."""
        return self.deadline - time.monotonic()

    def extend(self, seconds: float) -> None:
        """Move the deadline later, for a wait that the caller asked for or a one-time set-up."""
        self.deadline += seconds
        if self.scope is not None:
            self.scope.deadline += seconds


_current_call: ContextVar[Call] = ContextVar("call")


def current_call() -> Call:
    """Return the call that is being served.

    Use its `caller` to keep state apart for each user, `time_left` to stop before the deadline,
    and `status` to report progress. Outside a call, this returns a local call with no deadline.
    """
    return _current_call.get(None) or Call()


@contextmanager
def begin_call(
    timeout: float,
    caller: str = "",
    *,
    max_output: int = Call.max_output,
    max_lines: int = Call.max_lines,
) -> Iterator[Call]:
    """Run a block as one call. After `timeout` seconds, cancel it and raise `TimedOutError`."""
    scope = anyio.move_on_after(timeout)
    call = Call(caller, max_output, max_lines, deadline=time.monotonic() + timeout, scope=scope)
    token = _current_call.set(call)
    try:
        with scope:
            yield call
    finally:
        _current_call.reset(token)
    if scope.cancelled_caught:
        raise TimedOutError(
            f"the call was stopped after {timeout:g} s.",
            "Ask for less at once, or raise --timeout. If it changes something, check first"
            " whether it took effect.",
        )


def stop_if_cancelled() -> None:
    """In a worker thread, raise if the call has been cancelled. Elsewhere, do nothing."""
    with suppress(anyio.NoEventLoopError):
        anyio.from_thread.check_cancelled()


class CallerThreads:
    """Runs blocking work in up to `limit` threads for each caller, so none waits for another."""

    def __init__(self, limit: int) -> None:
        self._limiters: dict[str, anyio.CapacityLimiter] = defaultdict(
            lambda: anyio.CapacityLimiter(limit)
        )

    async def run(self, work: Callable[[], Result]) -> Result:
        """Do `work` in one of the current caller's threads."""
        return await anyio.to_thread.run_sync(work, limiter=self._limiters[current_call().caller])


class TimeBudget:
    """Lets long work in a worker thread stop shortly before the deadline, with a partial result.

    Create it when the work starts, and call `keep_going` at each step.
    """

    def __init__(self) -> None:
        self._call = current_call()
        seconds_to_reply = min(_MAX_SECONDS_TO_REPLY, self._call.time_left / 4)
        self._stop_at = self._call.deadline - seconds_to_reply
        self._next_check = 0.0
        self.ran_out = False

    def keep_going(self, status: str | None = None) -> bool:
        """Return False when it is time to reply. Raise if the call has been cancelled."""
        now = time.monotonic()
        if now >= self._next_check:
            self._next_check = now + _SECONDS_BETWEEN_CHECKS
            self.ran_out = now >= self._stop_at
            if status:
                self._call.status = status
            stop_if_cancelled()
        return not self.ran_out


@contextmanager
def run_if_slow(delay: float, work: Callable[[], Coroutine[None, None, None]]) -> Iterator[None]:
    """Start `work` once the block has lasted `delay` seconds, and cancel it when the block ends.

    This is for side work that only a slow call needs, such as progress notifications.
    """
    task: asyncio.Task[None] | None = None

    def start() -> None:
        nonlocal task
        task = asyncio.create_task(work())

    timer = asyncio.get_running_loop().call_later(delay, start)
    try:
        yield
    finally:
        timer.cancel()
        if task:
            task.cancel()
