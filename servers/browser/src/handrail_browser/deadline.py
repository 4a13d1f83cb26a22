"""How long a call may wait for what."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import astuple, dataclass

from handrail_core import current_call

_MAX_PAUSE_SECONDS = 900


@dataclass(frozen=True)
class Timeouts:
    """The waits that the user can set, in seconds."""

    action: float = 1
    """How long an element gets to appear, or to become usable."""
    navigation: float = 30
    """How long a site gets to answer a navigation."""
    settle: float = 0.75
    """How long to wait for a page that is never quiet."""


_current_timeouts: ContextVar[Timeouts] = ContextVar("timeouts")


def current_timeouts() -> Timeouts:
    """Return the timeouts of the call that is being served."""
    return _current_timeouts.get(None) or Timeouts()


@contextmanager
def using_timeouts(timeouts: Timeouts) -> Iterator[None]:
    """Give a call its timeouts. What they add to the default ones is added to its deadline."""
    for chosen, default in zip(astuple(timeouts), astuple(Timeouts()), strict=True):
        current_call().extend(max(chosen - default, 0))
    token = _current_timeouts.set(timeouts)
    try:
        yield
    finally:
        _current_timeouts.reset(token)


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
