"""Guards for a write that replaces a whole file, so that it undoes nothing its caller missed."""

from collections import OrderedDict
from collections.abc import Hashable
from threading import Lock
from typing import Generic, TypeVar

from handrail_core.calls import current_call
from handrail_core.errors import InvalidInputError
from handrail_core.output import ends_with_continuation

MAX_ENTRIES = 10_000

Version = TypeVar("Version")


class SeenVersions(Generic[Version]):
    """The version of each thing that each caller saw last. Any thread may use it.

    Past `MAX_ENTRIES` for one caller, that caller's oldest are forgotten.
    """

    def __init__(self) -> None:
        self._by_caller: dict[str, OrderedDict[Hashable, Version]] = {}
        self._lock = Lock()

    def record(self, key: Hashable, version: Version) -> None:
        """Record that the current caller has seen this version of the thing that `key` names."""
        with self._lock:
            versions = self._by_caller.setdefault(current_call().caller, OrderedDict())
            versions[key] = version
            versions.move_to_end(key)
            if len(versions) > MAX_ENTRIES:
                versions.popitem(last=False)

    def get(self, key: Hashable) -> Version | None:
        """Return the version that the current caller saw last, or None if it saw none."""
        with self._lock:
            versions = self._by_caller.get(current_call().caller)
            return versions.get(key) if versions else None


def refuse_cut_content(content: str) -> None:
    """Raise if content ends in the note of a cut reply, and so is only the start of a file."""
    if ends_with_continuation(content):
        raise InvalidInputError(
            "the content ends in the note of a reply that was cut, so it is only part of a file."
            " Nothing was written.",
            "Follow the note to read the rest and leave the notes out, or send edits instead.",
        )
