"""Writes directory listings and found names. A folder's name ends in `/`, and a link's in `@`."""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence

from handrail_core import InvalidInputError, Jail, ReplyBuilder, inert
from handrail_core.files.walk import Listing, Tally
from handrail_core.output import NOTE_ROOM, count, fit, note
from handrail_filesystem.render.files import time_text
from handrail_filesystem.search.facts import Found, SortedMatches
from handrail_filesystem.search.names import Directory, FoundNames, Omissions
from handrail_filesystem.sizes import walk_room

_MAX_EXAMPLES_BYTES = 150
_NO_MATCHES = note("No matches. A glob matches whole names, and case matters: try *[Pp]art*.")


def directory_text(directory: Directory, offset: int) -> str:
    """Return one page of a directory's entries, the folders first."""
    listing = directory.listing
    rows = itertools.chain(_folder_rows(listing), map(inert, listing.files), other_rows(listing))
    page = _page(itertools.islice(rows, offset, None), offset, listing.entries)
    lines = [*page, *omission_notes(directory.omissions)]
    return "\n".join(lines) or note("The directory is empty.")


def directory_with_sizes_text(directory: Directory, offset: int, *, by_size: bool) -> str:
    """Return one page of a directory's entries with each file's size, and then the totals."""
    listing, sizes = directory.listing, directory.file_sizes
    order: Iterable[int] = range(len(sizes))
    if by_size:
        # Sort no more of a huge folder than this page can reach. A row takes at least two bytes.
        reachable = offset + walk_room().bytes // 2
        order = heapq.nlargest(reachable, order, key=lambda index: sizes[index])
    files = (f"{sizes[index]} {inert(listing.files[index])}" for index in order)
    if by_size:
        rows = itertools.chain(files, _folder_rows(listing), other_rows(listing))
    else:
        rows = itertools.chain(_folder_rows(listing), files, other_rows(listing))
    page = _page(itertools.islice(rows, offset, None), offset, listing.entries)
    totals = _totals_note(len(sizes), sum(sizes), len(listing.folders))
    return "\n".join([*page, totals, *omission_notes(directory.omissions)])


def _totals_note(files: int, size: int, folders: int) -> str:
    """Add up every page for the reader, since a model adds many numbers badly."""
    directories = count(folders, "directory", "directories")
    return note(f"{count(files, 'file')} of {count(size, 'byte')}; {directories}.")


def found_names_text(found: FoundNames, offset: int, omissions: Omissions) -> str:
    """Return one page of the paths that a name search found."""
    page = _page(map(path_text, found.paths), offset, found.total) or [_NO_MATCHES]
    return "\n".join([*page, *omission_notes(omissions)])


def found_facts_text(
    matches: SortedMatches, offset: int, omissions: Omissions, *, details: bool
) -> str:
    """Return one page of a sorted search. With `details`, the totals of all its pages follow."""
    shown = matches.first[offset:]
    rows = (_facts_row(found) if details else path_text(found.path) for found in shown)
    lines = _page(rows, offset, matches.total) or [_NO_MATCHES]
    if details and matches.total > 1:
        lines.append(_totals_note(matches.files, matches.file_bytes, matches.folders))
    return "\n".join([*lines, *omission_notes(omissions)])


def duplicates_text(
    groups: Sequence[Sequence[Found]], offset: int, omissions: Omissions, *, details: bool
) -> str:
    """Return one page of the groups of identical files, each under a heading."""
    rows = []
    for group in groups:
        heading = note(
            f"{len(group):,} identical files of {count(group[0].status.st_size, 'byte')}"
        )
        names = [_facts_row(found) if details else path_text(found.path) for found in group]
        rows += [f"{heading}\n{names[0]}", *names[1:]]
    page = _page(rows[offset:], offset, len(rows))
    nothing = note("No duplicates. Empty files and hard links do not count.")
    return "\n".join([*(page or [nothing]), *omission_notes(omissions)])


def _facts_row(found: Found) -> str:
    """Return a path after its size in bytes and the local time of its last change."""
    modified = time_text(found.status.st_mtime)[: len("2027-01-04T10:15")]
    return f"{'-' if found.size is None else found.size} {modified} {path_text(found.path)}"


def roots_text(jail: Jail, *, read_only: bool) -> str:
    """Return the allowed directories, one on each line."""
    lines = []
    for root in jail.roots:
        suffix = " (read-only)" if read_only or root.read_only else ""
        lines.append(inert(root.path) + suffix)
    lines += [note(str(refusal)) for refusal in jail.refused_roots.values()]
    return "\n".join(lines)


def path_text(path: str) -> str:
    """Write a path so that, given back to a tool, it names the same file."""
    if path.startswith(("~/", "file:/", '"')):  # these would be read as a home, a URI or a quote
        path = "./" + path
    return inert(path)


def other_rows(listing: Listing) -> list[str]:
    """Return the rows of the entries that are neither folders nor regular files."""
    links = [inert(name) + "@" for name in listing.links]
    return links + [inert(name) + " (pipe, socket or device)" for name in listing.special]


def _folder_rows(listing: Listing) -> Iterator[str]:
    """Return a row for each folder of a listing."""
    return (inert(name) + "/" for name in listing.folders)


def walk_reply() -> ReplyBuilder:
    """Return a reply builder that leaves room for the notes on what a walk left out."""
    room = walk_room()
    reply = ReplyBuilder(room.bytes + NOTE_ROOM)
    reply.lines_left = room.lines
    return reply


def _page(rows: Iterable[str], offset: int, total: int) -> list[str]:
    """Return the rows that fit, with a note if more follow. `rows` start after `offset`."""
    reply = walk_reply()
    shown = reply.add_rows(rows)
    if not shown:
        if offset:
            raise past_the_end(offset, total)
        return []
    if left := total - offset - shown:
        reply.add_continuation(count(left, "more result"), offset=offset + shown)
    return [reply.text()]


def past_the_end(offset: int, total: int) -> InvalidInputError:
    """Return the error for an offset that skips every result."""
    return InvalidInputError(f"offset={offset} is past the {count(total, 'result')}.")


def omission_notes(omissions: Omissions) -> list[str]:
    """Return notes on what a walk left out, and how to get it."""
    notes = []
    if omissions.ignored.count:
        notes.append(f"Skipped {examples(omissions.ignored)}; includeIgnored=true adds them.")
    if omissions.unreadable.count:
        notes.append(f"Could not read {examples(omissions.unreadable)}.")
    if omissions.guessed and omissions.guessed.count:
        guessed = examples(omissions.guessed)
        notes.append(f"A match may be missed where the encoding is a guess: {guessed}.")
    if omissions.hidden:
        notes.append(f"{count(omissions.hidden, 'entry', 'entries')} hidden by the server's rules.")
    if omissions.ran_out_of_time:
        notes.append("Time ran out, so this is partial. Narrow the path, or exclude more.")
    return [note(text) for text in notes]


def examples(tally: Tally) -> str:
    """Return all the names of a tally, or their number and the first few."""
    shown = fit(", ".join(map(inert, tally.examples)), _MAX_EXAMPLES_BYTES)
    return shown if tally.count == len(tally.examples) else f"{tally.count:,} ({shown}, …)"
