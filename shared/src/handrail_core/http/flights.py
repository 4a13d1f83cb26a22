"""Merges equal requests that are running at the same time into one."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

Result = TypeVar("Result")


@dataclass
class _Flight(Generic[Result]):
    """A running task, and how many callers are waiting for it."""

    task: asyncio.Task[Result]
    waiting: int = 0


class Flights(Generic[Result]):
    """Work that several callers may wait for. It is cancelled when the last of them is."""

    def __init__(self) -> None:
        self._open: dict[Hashable, _Flight[Result]] = {}

    async def join(self, key: Hashable, start: Callable[[], Coroutine[Any, Any, Result]]) -> Result:
        """Wait for the work that is running under `key`. If there is none, `start` it."""
        flight = self._open.get(key)
        if flight is None or flight.task.done():
            flight = _Flight(asyncio.create_task(start()))
            self._open[key] = flight
        flight.waiting += 1
        try:
            return await asyncio.shield(flight.task)
        finally:
            flight.waiting -= 1
            if not flight.waiting:
                flight.task.cancel()
                if self._open.get(key) is flight:
                    del self._open[key]
