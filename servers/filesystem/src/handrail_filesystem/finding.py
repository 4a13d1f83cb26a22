"""What is where: name searches, sizes, a file's details and path completion."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from handrail_core import HandrailError, Jail
from handrail_core.files.globs import BATCH_SIZE, Globs
from handrail_core.files.walk import Walker
from handrail_core.files.workspace import Workspace
from handrail_core.sandbox.folder import is_link
from handrail_core.sandbox.rules import Access
from handrail_filesystem.textfile import TextFile


def search(walker: Walker, globs: Globs) -> Iterator[str]:
    """The paths that match, from the top of the walk. A folder's ends in a slash."""
    for listing in walker:
        prefix = listing.prefix
        for name in sorted(globs.select(prefix, listing.folders, folders=True)):
            yield f"{prefix}{name}/"
        for names in filter(None, (listing.files, listing.links, listing.special)):
            for at in range(0, len(names), BATCH_SIZE):
                for name in sorted(globs.select(prefix, names[at : at + BATCH_SIZE])):
                    yield prefix + name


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
