"""Keeps the rows of a result in memory between the calls that page through it."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from handrail_core import current_call
from handrail_postgres.operations.rows import Run

KEEP_SECONDS = 15 * 60
_MAX_BYTES = 32 * 2**20
_MAX_RUNS = 256


@dataclass
class _Entry:
    caller: str
    request: str
    """What was run: the statement, its parameters and its settings."""
    run: Run
    next_offset: int
    expiry: asyncio.TimerHandle


class KeptRuns:
    """The runs that have pages left. Each can be read only by the caller that started it."""

    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        """By cursor, the least recently used first."""

    def find(self, request: str, cursor: str, offset: int) -> Run | None:
        """Return the run that a call continues. With no cursor, the offset identifies it."""
        caller = current_call().caller
        for entry in reversed(self._entries.values()):
            is_meant = entry.run.cursor == cursor if cursor else entry.next_offset == offset
            if is_meant and entry.caller == caller and entry.request == request:
                return entry.run if offset >= entry.run.start else None
        return None

    def keep(self, request: str, run: Run, next_offset: int) -> None:
        """Keep a run until it has gone unread for a while, or until its room is needed."""
        self._drop(run.cursor)
        self._make_room(len(run.data))
        expiry = asyncio.get_running_loop().call_later(KEEP_SECONDS, self._drop, run.cursor)
        self._entries[run.cursor] = _Entry(current_call().caller, request, run, next_offset, expiry)

    def _make_room(self, size: int) -> None:
        """Drop the oldest runs of whichever caller holds the most, until `size` more bytes fit."""
        while self._entries:
            held: Counter[str] = Counter()
            for entry in self._entries.values():
                # A small run counts as a share of the room, which also limits their number.
                held[entry.caller] += max(len(entry.run.data), _MAX_BYTES // _MAX_RUNS)
            if held.total() + size <= _MAX_BYTES:
                return
            [(caller, _)] = held.most_common(1)
            self._drop(next(key for key, one in self._entries.items() if one.caller == caller))

    def _drop(self, cursor: str) -> None:
        """Forget a run, if it is kept."""
        if entry := self._entries.pop(cursor, None):
            entry.expiry.cancel()
