"""Tells which folders have changed, so that most searches need not look at every file."""

import os
import sys
import time
from contextlib import suppress

from handrail_core.files.ignores import GIT, IGNORE_FILE
from handrail_core.sandbox.folder import Folder

TRUSTED_FOR = 60
"""Seconds. A write through a memory map or an outside hard link sends no event."""


class Watch:
    """Linux queues an event before the write returns, so none is late. Elsewhere, always look."""

    def __init__(self, *, usable: bool) -> None:
        self._events = None
        self._since: float | None = None
        self._watched: dict[int, str] = {}
        self._changed: set[str] = set()
        if sys.platform == "linux" and usable:
            import inotify_simple  # type: ignore[import-untyped]  # noqa: PLC0415  (Linux only)

            kinds = inotify_simple.flags
            self._of_a_file = (
                inotify_simple.masks.MOVE
                | kinds.MODIFY
                | kinds.ATTRIB
                | kinds.CREATE
                | kinds.DELETE
            )
            self._mask = self._of_a_file | kinds.MOVE_SELF | kinds.DELETE_SELF
            with suppress(OSError):
                self._events = inotify_simple.INotify()

    def add(self, folder: Folder) -> None:
        if self._events:
            try:
                watch = self._events.add_watch(f"/proc/self/fd/{folder.fd}", self._mask)
                self._watched[watch] = folder.path
            except OSError:  # the user's watches are used up
                self.close()

    def is_quiet(self) -> bool:
        return self._knows_all_changes() and not self._changed

    def take_changes(self) -> set[str] | None:
        """The folders whose files need a look, or None for all. Later changes are noticed anew."""
        known = self._knows_all_changes()
        changed, self._changed = self._changed, set()
        if not known and self._events:
            self._since, self._watched = time.monotonic(), {}
        return changed if known else None

    def distrust(self) -> None:
        self._since = None

    def _knows_all_changes(self) -> bool:
        events = self._events.read(timeout=0) if self._events else ()
        for watch, kind, name in {(event.wd, event.mask, event.name) for event in events}:
            folder = self._watched.get(watch)
            # Any other kind is of a folder, or says that the queue has overflowed.
            if folder and not kind & ~self._of_a_file and not _reaches_further(folder, name):
                self._changed.add(folder)
            else:
                self.distrust()
        return self._since is not None and time.monotonic() - self._since < TRUSTED_FOR

    def close(self) -> None:
        if self._events:
            self._events.close()
        self._events = self._since = None


def _reaches_further(folder: str, name: str) -> bool:
    """Ignore rules hold in the folders below, and a file with a second link is in another too."""
    with suppress(OSError):
        if os.lstat(f"{folder}/{name}").st_nlink > 1:
            return True
    return name in (IGNORE_FILE, GIT)
