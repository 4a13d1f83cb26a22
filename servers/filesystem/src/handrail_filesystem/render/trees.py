"""A folder's tree, opened breadth first for as long as it fits the reply."""

import json
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from handrail_core import inert
from handrail_core.files.walk import Listing, Walker
from handrail_core.output import byte_size
from handrail_filesystem.render.listings import not_folders, walk_notes, walk_room

Format = Literal["text", "json"]

_quoted = json.JSONEncoder(ensure_ascii=False).encode
_FOLDER_NODE = '{"name":%s,"type":"directory","children":%s}'
_UNOPENED = '[],"truncated":true'


@dataclass(slots=True)
class _Branch:
    """A folder, with all but its folders already drawn."""

    folders: list[str]
    leaves: str
    size: int
    """The most bytes that it takes while none of its folders is opened."""
    opened: dict[str, "_Branch"] = field(default_factory=dict)


def tree(walker: Walker, form: Format, depth: int | None, room: int) -> list[str]:
    """The blocks of a reply. JSON has one to itself, so that it parses."""
    draw = _json_branch if form == "json" else _text_branch
    listing, room, notes = walker.top(), walk_room(room), []
    entries = listing.entries
    for names in (listing.folders, listing.files):
        del names[room // 2 :]  # even the shortest would not fit
    while (top := draw(listing)).size > room and listing.entries:
        most = max(listing.folders, listing.files, listing.links, listing.special, key=len)
        del most[len(most) * 7 // 8 :]
    if unlisted := entries - listing.entries:
        notes.append(f"[{unlisted:,} more at the top. list_directory has pages.]")
    elif not _open_folders(walker, (listing, top), draw, depth, room):
        notes.append("[No room to open the marked directories: ask for the tree of one.]")
    notes += walk_notes(walker)
    if form == "json":
        return [_as_json(top), *notes]
    lines: list[str] = []
    _add_lines(top, lines)
    return ["\n".join([*(lines or ["[Nothing to show.]"]), *notes])]


def _open_folders(
    walker: Walker,
    top: tuple[Listing, _Branch],
    draw: Callable[[Listing], _Branch],
    depth: int | None,
    room: int,
) -> bool:
    """False if there was no room for some."""
    waiting, left, all_fit = deque([top]), room - top[1].size, True
    while waiting:
        above, parent = waiting.popleft()
        if len(above.parts) + 1 == depth:
            break
        for name in above.folders:
            if not walker.budget.keep_going():
                return all_fit
            if not (listing := walker.visit(above, name)):
                continue
            branch = draw(listing) if listing.entries < room else None
            if branch and branch.size <= left:
                parent.opened[name] = branch
                left -= branch.size
                if listing.folders:
                    waiting.append((listing, branch))
            elif branch and branch.size < room // 4:
                return False
            else:  # one huge folder is no reason to pass over the others
                all_fit = False
    return all_fit


def _text_branch(listing: Listing) -> _Branch:
    start = "\n" + "  " * len(listing.parts)
    rows = not_folders(listing)
    leaves = start[1:] + start.join(rows) if rows else ""
    size = byte_size(leaves) + 1
    if listing.folders:
        size += byte_size(start + f"/…{start}".join(map(inert, listing.folders)) + "/…")
    return _Branch(listing.folders, leaves, size)


def _add_lines(branch: _Branch, lines: list[str], indent: str = "") -> None:
    for name in branch.folders:
        inner = branch.opened.get(name)
        lines.append(f"{indent}{inert(name)}/{'' if inner else '…'}")
        if inner:
            _add_lines(inner, lines, indent + "  ")
    if branch.leaves:
        lines.append(branch.leaves)


def _json_branch(listing: Listing) -> _Branch:
    others = (*listing.files, *listing.links, *listing.special)
    leaves = ",".join(f'{{"name":{_quoted(name)},"type":"file"}}' for name in others)
    folders = "".join(_FOLDER_NODE % (_quoted(name), _UNOPENED) + "," for name in listing.folders)
    return _Branch(listing.folders, leaves, byte_size(leaves) + byte_size(folders) + 2)


def _as_json(branch: _Branch) -> str:
    """The official server's shape."""
    nodes = []
    for name in branch.folders:
        inner = branch.opened.get(name)
        nodes.append(_FOLDER_NODE % (_quoted(name), _as_json(inner) if inner else _UNOPENED))
    return f"[{','.join([*nodes, branch.leaves] if branch.leaves else nodes)}]"
