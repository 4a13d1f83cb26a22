"""Side work that only a slow call needs, such as progress notifications."""

import asyncio
from collections.abc import Callable, Coroutine


class IfSlow:
    """Starts `work` once a block has lasted `delay` seconds, and cancels it when the block ends.

    A quick call pays for one timer, and for no task.
    """

    def __init__(self, delay: float, work: Callable[[], Coroutine[None, None, None]]) -> None:
        self._delay = delay
        self._work = work
        self._pending: asyncio.TimerHandle | asyncio.Task[None]

    def __enter__(self) -> None:
        self._pending = asyncio.get_running_loop().call_later(self._delay, self._start)

    def __exit__(self, *_: object) -> None:
        self._pending.cancel()

    def _start(self) -> None:
        self._pending = asyncio.create_task(self._work())
