"""Tells whether any folder has changed, so that most searches need not look at every file."""

import sys
import time
from contextlib import suppress

from handrail_core.sandbox.folder import Folder

TRUSTED_FOR = 60
"""Seconds. A write through a memory map or an outside hard link sends no event."""


class Watch:
    """Linux queues an event before the write returns, so none is late. Elsewhere, always look."""

    def __init__(self, *, usable: bool) -> None:
        self._events = None
        self._since: float | None = None
        if sys.platform == "linux" and usable:
            import inotify_simple  # type: ignore[import-untyped]  # noqa: PLC0415  (Linux only)

            kinds = inotify_simple.flags
            self._mask = (
                inotify_simple.masks.MOVE
                | kinds.MODIFY
                | kinds.ATTRIB
                | kinds.CREATE
                | kinds.DELETE
                | kinds.MOVE_SELF
                | kinds.DELETE_SELF
            )
            with suppress(OSError):
                self._events = inotify_simple.INotify()

    def restart(self) -> None:
        """Call before looking at the files: what changes from here on is noticed."""
        if self._events:
            self._events.read(timeout=0)
            self._since = time.monotonic()

    def add(self, folder: Folder) -> None:
        if self._events:
            try:
                self._events.add_watch(f"/proc/self/fd/{folder.fd}", self._mask)
            except OSError:  # the user's watches are used up
                self.close()

    def distrust(self) -> None:
        self._since = None

    def is_quiet(self) -> bool:
        if self._events and self._events.read(timeout=0):
            self.distrust()
        return self._since is not None and time.monotonic() - self._since < TRUSTED_FOR

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = self._since = None
