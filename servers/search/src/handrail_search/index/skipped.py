"""What a search has not looked at, so that every reply can say so."""

from collections import defaultdict
from collections.abc import Iterable

from handrail_core.files.walk import Tally

# Each reason completes "Not searched: 3 ...". The index stores it beside the file.
BINARY = "binary"
GENERATED = "generated"
SECRET = "secret"  # noqa: S105
TOO_LARGE = "too large"
UNREADABLE = "unreadable"
PARTLY = "in part, as with a scan"
IGNORED = "ignored by git"
LINK = "linked"
REFUSED = "kept from this server by the system's privacy settings"

Skipped = dict[str, Tally]
"""The files or folders that were left out, by reason."""


class WalkRecord:
    """What the walks passed over. A later walk may list only some folders, so it goes by folder."""

    def __init__(self) -> None:
        self._by_folder: dict[str, Skipped] = {}

    def clear(self) -> None:
        """Forget everything, before a walk of every folder."""
        self._by_folder = {}

    def set(self, folder: str, skipped: Skipped) -> None:
        """Record what was passed over in one folder."""
        self._by_folder.pop(folder, None)
        if any(tally.count for tally in skipped.values()):
            self._by_folder[folder] = skipped

    def totals(self) -> Skipped:
        """Add up all the folders."""
        return merged(list(self._by_folder.values()))


def merged(parts: Iterable[Skipped]) -> Skipped:
    """Add up several accounts."""
    totals: Skipped = defaultdict(Tally)
    for part in parts:
        for reason, tally in part.items():
            for example in tally.examples:
                totals[reason].add(example)
            totals[reason].count += tally.count - len(tally.examples)
    return {reason: tally for reason, tally in totals.items() if tally.count}


def tally_of(names: Iterable[str]) -> Tally:
    """Count some names."""
    tally = Tally()
    for name in names:
        tally.add(name)
    return tally
