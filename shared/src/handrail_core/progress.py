"""Progress notifications, which keep a host from giving up on long work."""

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from types import TracebackType

INTERVAL = 1.0


class Heartbeat:
    """Calls `beat` with a rising count, once a second, for as long as a block lasts.

    A quick call pays for one timer, and for no task.
    """

    def __init__(self, beat: Callable[[int], Awaitable[None]]) -> None:
        self._beat = beat
        self._pending: asyncio.TimerHandle | asyncio.Task[None]

    def __enter__(self) -> None:
        self._pending = asyncio.get_running_loop().call_later(INTERVAL, self._start)

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._pending.cancel()

    def _start(self) -> None:
        self._pending = asyncio.create_task(self._run())

    async def _run(self) -> None:
        for count in itertools.count(1):
            await self._beat(count)
            await asyncio.sleep(INTERVAL)
