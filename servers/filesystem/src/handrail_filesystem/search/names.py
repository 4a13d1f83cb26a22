"""Lists a directory, finds names by glob, and completes a path that is being typed."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from handrail_core import HandrailError
from handrail_core.files.globs import BATCH_SIZE, Globs
from handrail_core.files.walk import Listing, Tally, Walker
from handrail_core.files.workspace import Workspace


class Omissions(NamedTuple):
    """What a walk left out, which its reply must mention."""

    ignored: Tally
    unreadable: Tally
    hidden: int
    ran_out_of_time: bool
    guessed: Tally | None = None
    """The files that were searched for letters beyond ASCII in an encoding that may be wrong."""


class Directory(NamedTuple):
    """The entries of one directory."""

    listing: Listing
    file_sizes: Sequence[int]
    """The size of each of the listing's files, if sizes were asked for."""
    omissions: Omissions


class FoundNames(NamedTuple):
    """One page of the paths that match a glob."""

    paths: list[str]
    total: int
    """How many match in all, including those before and after this page."""


def omissions_of(walker: Walker) -> Omissions:
    """Return what a walk has left out so far."""
    return Omissions(walker.ignored, walker.unreadable, walker.hidden, walker.budget.ran_out)


def path_prefix(walker: Walker) -> str:
    """Return the prefix that turns a path inside a walk into one that the other tools accept."""
    top = walker.jail.display(walker.path)
    return "" if top == "." else top.rstrip("/") + "/"


def read_directory(workspace: Workspace, path: str, *, with_sizes: bool = False) -> Directory:
    """Return the entries of a directory, except those that the server's rules hide."""
    with workspace.walk(path) as walker:
        listing = walker.top()
        sizes = listing.folder.sizes(listing.files) if with_sizes else []
        return Directory(listing, sizes, omissions_of(walker))


def find_names(walker: Walker, globs: Globs, offset: int, max_bytes: int) -> FoundNames:
    """Return enough matching paths after the first `offset` to fill `max_bytes`, and count all."""
    matches = (listing.prefix + name for listing, name in matching_entries(walker, globs))
    skipped = sum(1 for _ in itertools.islice(matches, offset))
    prefix = path_prefix(walker)
    paths = []
    bytes_left = max_bytes
    for path in matches:
        paths.append(prefix + path)
        bytes_left -= len(prefix) + len(path) + 1
        if bytes_left < 0:
            break
    remaining = sum(1 for _ in matches)
    return FoundNames(paths, skipped + len(paths) + remaining)


def matching_entries(walker: Walker, globs: Globs) -> Iterator[tuple[Listing, str]]:
    """Yield each name that matches, with its folder's listing. A folder's ends in a slash."""
    for listing in walker:
        prefix = listing.prefix
        for name in sorted(globs.select(prefix, listing.folders, folders=True)):
            yield listing, f"{name}/"
        for names in filter(None, (listing.files, listing.links, listing.special)):
            for start in range(0, len(names), BATCH_SIZE):
                for name in sorted(globs.select(prefix, names[start : start + BATCH_SIZE])):
                    yield listing, name


def complete_path(workspace: Workspace, typed: str) -> list[str]:
    """Return the roots and entries whose paths start with `typed`.

    A path in a `file:///` URI lacks its first slash. If `typed` lacks it, so do the results.
    """
    implied = "" if typed.startswith("/") else "/"
    path = implied + typed
    roots = [root.path.strip("/") for root in workspace.roots]
    paths = [f"/{root}/" for root in roots if root and f"/{root}".startswith(path)]

    folder, _, name_start = path.rpartition("/")
    with suppress(HandrailError), workspace.walk(folder + "/") as walker:
        top = walker.top()
        names = [*(name + "/" for name in top.folders), *top.files, *top.links]
        paths += [
            f"{folder}/{name}"
            for name in names
            if name.startswith(name_start) and name.isprintable()
        ]
    return [one.removeprefix(implied) for one in dict.fromkeys(paths)]
