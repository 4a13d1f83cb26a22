"""What is where: trees, name searches, sizes, a file's details and path completion."""

import os
import stat
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from handrail_core.errors import HandrailError
from handrail_core.files.globs import Globs
from handrail_core.files.text import TextFile
from handrail_core.files.walk import Listing, Walker
from handrail_core.sandbox.folder import is_link
from handrail_core.sandbox.jail import Jail
from handrail_core.sandbox.rules import Access
from handrail_filesystem.workspace import Workspace


@dataclass(slots=True)
class Branch:
    """A folder of a tree. Those of its folders that are not among `opened` were not looked into."""

    listing: Listing
    opened: dict[str, "Branch"] = field(default_factory=dict)


@dataclass
class Tree:
    """As much of a folder as fits a reply."""

    top: Branch
    cut: bool = False
    unlisted: int = 0
    """Entries of the top folder itself that did not fit."""


def grow_tree(walker: Walker, depth: int, room: int, cost: Callable[[Listing], int]) -> Tree:
    """Open folders breadth first, while the `cost` of showing them fits the `room`.

    A `depth` of 0 is any.
    """
    tree = Tree(Branch(top := walker.top()))
    while (left := room - cost(top)) < 0 and top.entries:
        longest = max(top.folders, top.files, top.links, top.special, key=len)
        keep = len(longest) * 7 // 8
        tree.cut, tree.unlisted = True, tree.unlisted + len(longest) - keep
        del longest[keep:]
    waiting = deque([] if tree.cut else [tree.top])
    while waiting and len((branch := waiting.popleft()).listing.parts) + 1 != depth:
        for name in branch.listing.folders:
            if not walker.pace.keep_going():
                return tree
            if (listing := walker.visit(branch.listing, name)) is None:
                continue
            if (price := cost(listing)) <= left:
                left -= price
                branch.opened[name] = Branch(listing)
                waiting.append(branch.opened[name])
            else:
                tree.cut = True
                if price < room // 4:  # one huge folder is no reason to pass over the others
                    return tree
    return tree


def search(walker: Walker, globs: Globs) -> Iterator[str]:
    """The paths that match, from the top of the walk. A folder's ends in a slash."""
    for listing in walker:
        prefix = listing.prefix
        for name in sorted(globs.select(prefix, listing.folders, folders=True)):
            yield f"{prefix}{name}/"
        for names in (listing.files, listing.links, listing.special):
            for name in sorted(globs.select(prefix, names)):
                yield prefix + name


def file_sizes(listing: Listing) -> list[int]:
    """In the order of its files; 0 for one that has just gone."""
    status = listing.folder.status
    return [found.st_size if (found := status(name)) else 0 for name in listing.files]


@dataclass
class Details:
    """What `get_file_info` tells. `status` is of the target, if the path is a link that has one."""

    status: os.stat_result
    link_target: str | None = None
    text: TextFile | None = None


def details(jail: Jail, path: str) -> Details:
    with jail.locate(path, Access.SEE, follow=False) as entry:
        found = Details(entry.existing())
        if is_link(found.status):
            found.link_target = entry.folder.read_link(entry.name)
    with jail.locate(path, Access.SEE) as target:
        found.status = target.status or found.status
    if stat.S_ISREG(found.status.st_mode):
        with suppress(HandrailError), jail.open(path) as file:
            found.text = TextFile(file)
    return found


def completions(workspace: Workspace, typed: str) -> list[str]:
    """The paths that start with `typed`, spelt as it is: in a URI the first slash is implied."""
    path = typed if os.path.isabs(typed) else "/" + typed
    folder, _, start = path.rpartition("/")
    roots = [root.path.replace(os.sep, "/").strip("/") for root in workspace.roots]
    paths = [f"/{root}/" for root in roots if root and f"/{root}".startswith(path)]
    with suppress(HandrailError), workspace.walk(folder + "/") as walker:
        top = walker.top()
        names = (*(name + "/" for name in top.folders), *top.files, *top.links)
        paths += [f"{folder}/{n}" for n in names if n.startswith(start) and n.isprintable()]
    return [each[len(path) - len(typed) :] for each in dict.fromkeys(paths)]
