"""Builds a folder's tree breadth first, for as long as it fits in a reply."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from handrail_core.files.walk import Listing, Walker
from handrail_filesystem.sizes import Size

Measure = Callable[[Listing], Size]
"""Tells how much room a folder's own entries take in the reply."""


@dataclass(slots=True)
class Branch:
    """A folder in the tree."""

    listing: Listing
    opened: dict[str, "Branch"] = field(default_factory=dict)
    """The subfolders that were opened, by name."""


@dataclass
class Tree:
    """As much of a folder's tree as fits."""

    top: Branch
    unlisted: int = 0
    """How many entries of the top folder itself did not fit."""
    is_cut: bool = False
    """Whether some folders were left closed for lack of room."""


def build_tree(walker: Walker, depth: int | None, room: Size, measure: Measure) -> Tree:
    """Return the tree of a walk's top folder, down to `depth` levels and within `room`."""
    listing = walker.top()
    entries = listing.entries
    _trim(listing, room, measure)
    tree = Tree(Branch(listing), unlisted=entries - listing.entries)
    if not tree.unlisted:
        _open_folders(walker, tree, depth, room, measure)
    return tree


def _trim(listing: Listing, room: Size, measure: Measure) -> None:
    """Drop entries from the end of a listing until it fits, from its longest list first."""
    for names in (listing.folders, listing.files):
        del names[room.bytes // 2 :]  # each name takes at least two bytes
    while listing.entries and not measure(listing).fits_in(room):
        longest = max(listing.folders, listing.files, listing.links, listing.special, key=len)
        del longest[len(longest) * 7 // 8 :]


def _open_folders(
    walker: Walker, tree: Tree, depth: int | None, room: Size, measure: Measure
) -> None:
    """Open the tree's folders level by level, until the room or the time runs out."""
    left = room.minus(measure(tree.top.listing))
    small_folder = Size(room.bytes // 4, room.lines // 4)
    waiting = deque([tree.top])
    while waiting:
        parent = waiting.popleft()
        if len(parent.listing.parts) + 1 == depth:
            return
        for name in parent.listing.folders:
            if not walker.budget.keep_going():
                return
            listing = walker.visit(parent.listing, name)
            if listing is None:
                continue
            if listing.entries >= room.bytes:  # far too large, so not worth measuring
                tree.is_cut = True
                continue
            size = measure(listing)
            if size.fits_in(left):
                parent.opened[name] = Branch(listing)
                waiting.append(parent.opened[name])
                left = left.minus(size)
                continue
            tree.is_cut = True
            # If a small folder does not fit, the reply is full. After a large one, others may fit.
            if size.fits_in(small_folder):
                return
