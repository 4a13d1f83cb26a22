"""Tells which folders have changed, so that most searches need not look at every file."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress

from handrail_core.files.ignores import GIT, IGNORE_FILE
from handrail_core.files.workspace import Workspace
from handrail_core.sandbox.folder import Folder
from handrail_core.sandbox.rules import with_slashes

TRUSTED_FOR = 60
"""Seconds until every file is looked at again. A write through a memory map or through a hard
link outside the roots sends no event."""

_SETTLE_MILLISECONDS = 50
_MAX_EVENTS = 100  # in a larger burst, Windows and macOS may drop events and not say so


class Watch:
    """Knows of no changes, and so always says to look at everything. The subclasses know more."""

    def __init__(self) -> None:
        self._trusted_since: float | None = None
        self._changed: set[str] = set()

    def add(self, folder: Folder) -> None:
        """Start watching a folder."""

    def is_quiet(self) -> bool:
        """Return, without waiting, whether it is certain that nothing has changed."""
        return False

    def take_changes(self) -> set[str] | None:
        """Return the folders that changed since the last call, or None if any may have."""
        is_watching = self._read_events()
        changed, self._changed = self._changed, set()
        if self._is_trusted():
            return changed
        self._trusted_since = time.monotonic() if is_watching else None
        self._forget_folders()
        return None

    def distrust(self) -> None:
        """Make the next scan look at every file."""
        self._trusted_since = None

    def close(self) -> None:
        """Stop watching."""
        self.distrust()

    def _read_events(self) -> bool:
        """Note the changes that have been reported, and return whether more will be."""
        return False

    def _forget_folders(self) -> None:
        """Forget which folders are watched, since a whole scan is about to add them again."""

    def _is_trusted(self) -> bool:
        since = self._trusted_since
        return since is not None and time.monotonic() - since < TRUSTED_FOR

    def _note_file(self, folder: str, name: str) -> None:
        """Note a change of a file in a watched folder."""
        if _affects_other_folders(folder, name):
            self.distrust()
        else:
            self._changed.add(folder)


class InotifyWatch(Watch):
    """Follows changes on Linux, which queues an event before the write returns."""

    def __init__(self) -> None:
        import inotify_simple  # type: ignore[import-untyped]  # noqa: PLC0415  (Linux only)

        super().__init__()
        kinds = inotify_simple.flags
        self._file_events = (
            inotify_simple.masks.MOVE | kinds.MODIFY | kinds.ATTRIB | kinds.CREATE | kinds.DELETE
        )
        self._mask = self._file_events | kinds.MOVE_SELF | kinds.DELETE_SELF
        self._watched: dict[int, str] = {}
        self._events = inotify_simple.INotify()

    def add(self, folder: Folder) -> None:
        """Start watching a folder."""
        if not self._events.closed:
            try:
                watch = self._events.add_watch(f"/proc/self/fd/{folder.fd}", self._mask)
                self._watched[watch] = folder.path
            except OSError:  # the user's watches are used up
                self.close()

    def is_quiet(self) -> bool:
        """Return whether it is certain that nothing has changed."""
        return self._read_events() and self._is_trusted() and not self._changed

    def close(self) -> None:
        """Stop watching."""
        self._events.close()
        super().close()

    def _read_events(self) -> bool:
        if self._events.closed:
            return False
        events = self._events.read(timeout=0)
        for watch, kind, name in {(event.wd, event.mask, event.name) for event in events}:
            folder = self._watched.get(watch)
            # Any other kind is of a folder, or says that the queue has overflowed.
            if folder and kind & self._file_events == kind:
                self._note_file(folder, name)
            else:
                self.distrust()
        return True

    def _forget_folders(self) -> None:
        self._watched = {}


class NotifyWatch(Watch):
    """Follows changes on macOS and Windows, through `watchfiles`.

    These systems report a change a moment after it is made, so each look waits that moment. Between
    looks the events are collected by the library's own thread.
    """

    def __init__(self, roots: Sequence[str]) -> None:
        import watchfiles  # noqa: PLC0415  (Linux does without it)

        super().__init__()
        self._modified = watchfiles.Change.modified
        self._watched: set[str] = set()
        self._batches: Iterator[set[tuple[watchfiles.Change, str]]] = watchfiles.watch(
            *roots,
            watch_filter=None,
            step=_SETTLE_MILLISECONDS,
            rust_timeout=_SETTLE_MILLISECONDS,
            debounce=4 * _SETTLE_MILLISECONDS,
            yield_on_timeout=True,
            force_polling=False,
        )

    def add(self, folder: Folder) -> None:
        """Take note of a folder. The whole of each root is watched already."""
        self._watched.add(folder.path)

    def close(self) -> None:
        """Stop watching."""
        self._batches = iter(())
        super().close()

    def _read_events(self) -> bool:
        try:
            events = next(self._batches)
        except (StopIteration, OSError, RuntimeError):
            self.close()
            return False
        if len(events) > _MAX_EVENTS:
            self.distrust()
            return True
        for kind, reported in events:
            path = with_slashes(reported)
            folder, name = os.path.split(path)
            if path.endswith(f"/{GIT}/info/exclude"):
                self.distrust()
            elif path in self._watched or (folder in self._watched and os.path.isdir(path)):  # noqa: PTH112
                if kind != self._modified:  # Windows says that of a folder whose file has changed
                    self.distrust()
            elif folder in self._watched:
                self._note_file(folder, name)
        return True

    def _forget_folders(self) -> None:
        self._watched = set()


def watch_for(workspace: Workspace) -> Watch:
    """Return this system's watch. Changes that another machine makes to a disk are not reported."""
    if not workspace.is_local:
        return Watch()
    if sys.platform != "linux":
        return NotifyWatch([root.path for root in workspace.roots])
    try:
        return InotifyWatch()
    except OSError:  # the user has too many already
        return Watch()


def _affects_other_folders(folder: str, name: str) -> bool:
    """Return whether a file matters elsewhere too: it has ignore rules, or a hard link."""
    with suppress(OSError):
        if os.lstat(f"{folder}/{name}").st_nlink > 1:
            return True
    return name in (IGNORE_FILE, GIT)
