"""Searches by name that also look at the files: their sizes and dates, and which are duplicates."""

import hashlib
import heapq
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from handrail_core import HandrailError
from handrail_core.errors import IN_THE_CLOUD
from handrail_core.files.globs import Globs
from handrail_core.files.walk import Walker
from handrail_core.sandbox.folder import is_placeholder
from handrail_filesystem.read.details import sha256_of
from handrail_filesystem.search.names import matching_entries, path_prefix

SortBy = Literal["name", "size", "modified"]

_FIRST_LOOK_BYTES = 4096


class Found(NamedTuple):
    """A path that matches, with its own status. A folder's path ends in a slash."""

    path: str
    status: os.stat_result

    @property
    def size(self) -> int | None:
        """The size in bytes, if it is a regular file."""
        return self.status.st_size if stat.S_ISREG(self.status.st_mode) else None


def _with_status(walker: Walker, globs: Globs) -> Iterator[Found]:
    """Yield each path that matches, in the order of the walk."""
    prefix = path_prefix(walker)
    for listing, name in matching_entries(walker, globs):
        if not walker.budget.keep_going():
            return
        try:
            if status := listing.folder.status(name.removesuffix("/")):
                yield Found(prefix + listing.prefix + name, status)
        except OSError as error:
            walker.unreadable.add(f"{listing.prefix}{name} ({error.strerror})")


@dataclass
class SortedMatches:
    """The first matches in some order, and what all the matches add up to."""

    first: list[Found] = field(default_factory=list)
    total: int = 0
    files: int = 0
    file_bytes: int = 0
    folders: int = 0

    def count(self, found: Found) -> Found:
        """Add a match to the totals, and return it."""
        self.total += 1
        if found.size is not None:
            self.files += 1
            self.file_bytes += found.size
        elif found.path.endswith("/"):
            self.folders += 1
        return found


def find_sorted(walker: Walker, globs: Globs, sort_by: SortBy, keep: int) -> SortedMatches:
    """Return the first `keep` matches by name, or else the largest or the newest."""
    result = SortedMatches()
    matches = map(result.count, _with_status(walker, globs))
    if sort_by == "size":
        result.first = heapq.nlargest(keep, matches, key=lambda found: found.size or 0)
    elif sort_by == "modified":
        result.first = heapq.nlargest(keep, matches, key=lambda found: found.status.st_mtime_ns)
    else:
        result.first = heapq.nsmallest(keep, matches, key=lambda found: found.path)
    return result


def find_duplicates(walker: Walker, globs: Globs) -> list[list[Found]]:
    """Return the groups of files with the same bytes, those that waste the most room first.

    Empty files are left out, and a file with several hard links counts once. Only files of equal
    size are read, and only those that start alike are read to the end.
    """
    files: dict[Hashable, Found] = {}
    for found in _with_status(walker, globs):
        if found.size:
            files.setdefault((found.status.st_dev, found.status.st_ino or found.path), found)

    def digest(found: Found, *, whole: bool) -> Hashable:
        if not walker.budget.keep_going():
            return None
        if is_placeholder(found.status):
            walker.unreadable.add(f"{found.path} ({IN_THE_CLOUD})")
            return None
        try:
            with walker.jail.open(os.path.join(walker.jail.roots[0].path, found.path)) as file:
                if whole:
                    return sha256_of(file, walker.budget)
                return hashlib.sha256(file.read(_FIRST_LOOK_BYTES)).digest()
        except HandrailError as error:  # a secret is not compared, since that would test a guess
            walker.unreadable.add(f"{found.path} ({error.kind.lower()})")
            return None

    groups = _split([list(files.values())], lambda found: found.size)
    groups = _split(groups, lambda found: digest(found, whole=False))
    groups = _split(groups, lambda found: digest(found, whole=True))
    return sorted(groups, key=lambda group: -group[0].status.st_size * (len(group) - 1))


def _split(
    groups: Iterable[list[Found]], key: Callable[[Found], Hashable]
) -> Iterator[list[Found]]:
    """Split each group by a key, and yield the parts with several files. None matches nothing."""
    for group in groups:
        parts: dict[Hashable, list[Found]] = defaultdict(list)
        for found in group:
            parts[key(found)].append(found)
        parts.pop(None, None)
        yield from (part for part in parts.values() if len(part) > 1)
