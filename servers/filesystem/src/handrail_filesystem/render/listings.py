"""Folders and found names. A folder's name ends in `/`, and a link's in `@`."""

import heapq
import itertools
import stat
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from handrail_core import InvalidInputError, Root, inert
from handrail_core.calls import TimeBudget
from handrail_core.files.walk import Listing, Tally, Walker
from handrail_core.output import NOTE_ROOM, byte_size, count, fit, take_lines
from handrail_filesystem.finding import Details

LINE_ENDS = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}
_LONGEST_EXAMPLES = 150
# Visible ASCII, less what starts a quote or a note, and the backslash that spells a broken name.
_ALWAYS_INERT = bytes(range(ord("!"), ord("~") + 1)).translate(None, b'"[\\')
_BATCH = 256


def walk_room(room: int) -> int:
    """What is left of a reply once there is room for a walk's notes."""
    return max(room - 3 * NOTE_ROOM, room // 2)


def walk_notes(walker: Walker) -> list[str]:
    """What a walk left out, and how to get it."""
    notes = []
    if walker.ignored.count:
        notes.append(f"[Skipped {_examples(walker.ignored)}; includeIgnored=true adds them.]")
    if walker.unreadable.count:
        notes.append(f"[Could not read {_examples(walker.unreadable)}.]")
    if walker.hidden:
        notes.append(f"[{count(walker.hidden, 'entry', 'entries')} hidden by the server's rules.]")
    return notes + time_note(walker.budget)


def time_note(budget: TimeBudget) -> list[str]:
    return [
        "[Time ran out, so this is partial. Narrow the path, or exclude more.]"
    ] * budget.ran_out


def _examples(tally: Tally) -> str:
    shown = fit(", ".join(map(inert, tally.examples)), _LONGEST_EXAMPLES)
    return shown if tally.count == len(tally.examples) else f"{tally.count:,} ({shown}, …)"


def paged(rows: Iterable[str], offset: int, room: int, total: int | None = None) -> list[str]:
    """One page of rows, and a note if more follow. With no `total`, the rest are counted."""
    rest, room = iter(rows), walk_room(room)
    seen = sum(1 for _ in itertools.islice(rest, offset))
    shown: list[str] = []
    while batch := list(itertools.islice(rest, _BATCH)):
        seen += len(batch)
        if (size := byte_size("\n".join(batch)) + 1) > room:
            fitting = take_lines(batch, room + NOTE_ROOM)
            shown += [] if shown and byte_size(fitting[0]) > room else fitting
            break
        shown += batch
        room -= size
    total = total or seen + sum(1 for _ in rest)
    if offset and not shown:
        raise past_the_end(offset, total)
    if left := total - offset - len(shown):
        shown.append(f"[{left:,} more. Continue with offset={offset + len(shown)}.]")
    return shown


def past_the_end(offset: int, total: int) -> InvalidInputError:
    return InvalidInputError(f"offset={offset} is past the {count(total, 'result')}.")


def _inert_names(names: list[str]) -> list[str]:
    """Nearly always they all are, and one look at all of them is many times quicker."""
    if "".join(names).encode(errors="backslashreplace").translate(None, _ALWAYS_INERT):
        return [inert(name) for name in names]
    return names


def not_folders(listing: Listing) -> list[str]:
    files = _inert_names(listing.files)
    return files + _neither(listing) if listing.links or listing.special else files


def _neither(listing: Listing) -> list[str]:
    links = [inert(name) + "@" for name in listing.links]
    return links + [inert(name) + " (pipe, socket or device)" for name in listing.special]


def _folders(listing: Listing) -> Iterator[str]:
    return (inert(name) + "/" for name in listing.folders)


def directory(walker: Walker, offset: int, room: int) -> str:
    top = walker.top()
    rows = paged(itertools.chain(_folders(top), not_folders(top)), offset, room, top.entries)
    return "\n".join([*rows, *walk_notes(walker)]) or "[The directory is empty.]"


def directory_with_sizes(
    walker: Walker, top: Listing, sizes: Sequence[int], offset: int, room: int, *, by_size: bool
) -> str:
    order: Iterable[int] = range(len(sizes))
    if by_size:  # no more of a huge folder is sorted than one page can reach
        order = heapq.nlargest(offset + room // 2, order, key=sizes.__getitem__)
    names = _inert_names(top.files)
    files = (f"{sizes[at]} {names[at]}" for at in order)
    groups = (files, _folders(top)) if by_size else (_folders(top), files)
    rows = paged(itertools.chain(*groups, _neither(top)), offset, room, top.entries)
    folders = count(len(top.folders), "directory", "directories")
    total = f"[{count(len(sizes), 'file')} of {count(sum(sizes), 'byte')}; {folders}.]"
    return "\n".join([*rows, total, *walk_notes(walker)])


def shown_prefix(walker: Walker) -> str:
    """What makes a path from the top of a walk one that the other tools take."""
    top = walker.jail.display(walker.path)
    return "" if top == "." else top.rstrip("/") + "/"


def shown_path(prefix: str, path: str) -> str:
    whole = prefix + path
    return inert("./" + whole if whole.startswith(("~/", "file:/", '"')) else whole)


def found(walker: Walker, paths: Iterable[str], offset: int, room: int) -> str:
    prefix = shown_prefix(walker)
    rows = paged((shown_path(prefix, path) for path in paths), offset, room)
    rows = rows or ["[No matches. A glob matches whole names, by case: try *[Pp]art*.]"]
    return "\n".join([*rows, *walk_notes(walker)])


def details_text(details: Details) -> str:
    status, text = details.status, details.text
    kinds = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "broken link"}
    times = {
        "created": getattr(status, "st_birthtime", None),
        "modified": status.st_mtime,
        "accessed": status.st_atime,
    }
    facts = {
        "type": kinds.get(stat.S_IFMT(status.st_mode), "pipe, socket or device"),
        "link to": details.link_target and inert(details.link_target),
        "size": status.st_size,
        **{name: _time(when) for name, when in times.items() if when is not None},
        "permissions": f"{stat.S_IMODE(status.st_mode):03o}",
        "content": text
        and (f"{text.encoding}, {LINE_ENDS[text.line_end]}" if text.encoding else "binary"),
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items() if value is not None)


def _time(seconds: float) -> str:
    try:
        return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
    except (ValueError, OverflowError, OSError):
        return f"{seconds:.0f} s from 1970"


def roots_text(roots: Sequence[Root], *, read_only: bool) -> str:
    lines = (inert(root.path) + " (read-only)" * (read_only or root.read_only) for root in roots)
    return "\n".join(lines)
