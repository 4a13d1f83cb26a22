"""Writes a folder's tree as indented text, or as JSON in the official server's shape."""

import json
import re
from typing import Literal

from handrail_core import inert
from handrail_core.files.walk import Listing
from handrail_core.output import byte_size, note
from handrail_filesystem.render.listings import omission_notes, other_rows
from handrail_filesystem.search.names import Omissions
from handrail_filesystem.search.tree import Branch, Tree
from handrail_filesystem.sizes import Size

Format = Literal["text", "json"]

_INDENT = "  "
_CLOSED_MARK = "/…"
_CLOSED_CHILDREN = '[],"truncated":true'
# Visible ASCII, except the two characters that start a quoted name or a note.
_PLAIN_TEXT = re.compile(r"[!#-Z\\-~]*")
_json_string = json.JSONEncoder(ensure_ascii=False).encode


def tree_blocks(tree: Tree, form: Format, omissions: Omissions) -> list[str]:
    """Return the text blocks of the reply. JSON gets a block of its own, so that it parses."""
    notes = []
    if tree.unlisted:
        notes.append(note(f"{tree.unlisted:,} more at the top. list_directory has pages."))
    if tree.is_cut:
        notes.append(note("No room to open the marked directories: ask for the tree of one."))
    notes += omission_notes(omissions)
    if form == "json":
        return [_as_json(tree.top), *notes]
    lines = _as_lines(tree.top) or [note("Nothing to show.")]
    return ["\n".join([*lines, *notes])]


def measure_as_text(listing: Listing) -> Size:
    """Return the room that a folder's own entries take as text, with every subfolder closed."""
    rows = [inert(name) + _CLOSED_MARK for name in listing.folders] + _leaf_rows(listing)
    indent_and_line_end = len(_INDENT) * len(listing.parts) + 1
    return Size(byte_size("".join(rows)) + len(rows) * indent_and_line_end, len(rows))


def measure_as_json(listing: Listing) -> Size:
    """Return the room that a folder's own entries take as JSON, with every subfolder closed."""
    return Size(byte_size(_as_json(Branch(listing))), lines=0)


def _as_lines(branch: Branch) -> list[str]:
    """Return the lines of a folder's entries, each opened subfolder followed by its own."""
    indent = _INDENT * len(branch.listing.parts)
    lines = []
    for name in branch.listing.folders:
        if name in branch.opened:
            lines.append(f"{indent}{inert(name)}/")
            lines += _as_lines(branch.opened[name])
        else:
            lines.append(f"{indent}{inert(name)}{_CLOSED_MARK}")
    return lines + [indent + row for row in _leaf_rows(branch.listing)]


def _leaf_rows(listing: Listing) -> list[str]:
    """Return a row for each entry that is not a folder."""
    rows = listing.files
    # Nearly all names are plain, and checking a whole folder at once is many times quicker.
    if not _PLAIN_TEXT.fullmatch("".join(rows)):
        rows = [inert(name) for name in rows]
    return rows + other_rows(listing)


def _as_json(branch: Branch) -> str:
    """Return a JSON array of a folder's entries, with the children of the opened subfolders."""
    listing = branch.listing
    nodes = []
    for name in listing.folders:
        children = _as_json(branch.opened[name]) if name in branch.opened else _CLOSED_CHILDREN
        nodes.append(f'{{"name":{_json_string(name)},"type":"directory","children":{children}}}')
    leaves = [*listing.files, *listing.links, *listing.special]
    nodes += [f'{{"name":{_json_string(name)},"type":"file"}}' for name in leaves]
    return f"[{','.join(nodes)}]"
