"""Tells which folders have changed, so that most searches need not look at every file."""

import os
import sys
import time
from contextlib import suppress

from handrail_core.files.ignores import GIT, IGNORE_FILE
from handrail_core.sandbox.folder import Folder

TRUSTED_FOR = 60
"""Seconds until every file is looked at again. A write through a memory map or through a hard
link outside the roots sends no event."""


class Watch:
    """Follows changes with inotify. Where there is none, it always says to look at everything.

    Linux queues an event before the write returns, so no event comes late.
    """

    def __init__(self, *, usable: bool) -> None:
        self._events = None
        self._trusted_since: float | None = None
        self._watched: dict[int, str] = {}
        self._changed: set[str] = set()
        if sys.platform == "linux" and usable:
            import inotify_simple  # type: ignore[import-untyped]  # noqa: PLC0415  (Linux only)

            kinds = inotify_simple.flags
            self._file_events = (
                inotify_simple.masks.MOVE
                | kinds.MODIFY
                | kinds.ATTRIB
                | kinds.CREATE
                | kinds.DELETE
            )
            self._mask = self._file_events | kinds.MOVE_SELF | kinds.DELETE_SELF
            with suppress(OSError):
                self._events = inotify_simple.INotify()

    def add(self, folder: Folder) -> None:
        """Start watching a folder."""
        if self._events:
            try:
                watch = self._events.add_watch(f"/proc/self/fd/{folder.fd}", self._mask)
                self._watched[watch] = folder.path
            except OSError:  # the user's watches are used up
                self.close()

    def is_quiet(self) -> bool:
        """Return whether it is certain that nothing has changed."""
        return self._knows_all_changes() and not self._changed

    def take_changes(self) -> set[str] | None:
        """Return the folders that changed since the last call, or None if any may have."""
        known = self._knows_all_changes()
        changed = self._changed
        self._changed = set()
        if not known and self._events:
            self._trusted_since = time.monotonic()
            self._watched = {}
        return changed if known else None

    def distrust(self) -> None:
        """Make the next scan look at every file."""
        self._trusted_since = None

    def _knows_all_changes(self) -> bool:
        """Read the waiting events, and return whether `_changed` can be trusted to be complete."""
        events = self._events.read(timeout=0) if self._events else ()
        for watch, kind, name in {(event.wd, event.mask, event.name) for event in events}:
            folder = self._watched.get(watch)
            # Any other kind is of a folder, or says that the queue has overflowed.
            is_about_a_file = kind & self._file_events == kind
            if folder and is_about_a_file and not _affects_other_folders(folder, name):
                self._changed.add(folder)
            else:
                self.distrust()
        return (
            self._trusted_since is not None and time.monotonic() - self._trusted_since < TRUSTED_FOR
        )

    def close(self) -> None:
        """Stop watching."""
        if self._events:
            self._events.close()
        self._events = None
        self._trusted_since = None


def _affects_other_folders(folder: str, name: str) -> bool:
    """Return whether a file matters elsewhere too: it has ignore rules, or a hard link."""
    with suppress(OSError):
        if os.lstat(f"{folder}/{name}").st_nlink > 1:
            return True
    return name in (IGNORE_FILE, GIT)
