"""Undoes a recorded change, unless that would lose what has happened to the file since."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from handrail_core import ConflictError, DeniedError, NotFoundError
from handrail_core.sandbox.jail import Location
from handrail_core.sandbox.rules import Access, lies_in
from handrail_filesystem.write import rewriting, subtrees
from handrail_filesystem.write.journal import Change, Journal, Recorded
from handrail_filesystem.write.operations import (
    MAX_HASHED_FOR_MOVE,
    Claim,
    Writer,
    entry_of,
    remove_empty_parents,
    with_parents,
)


class _ChangedSinceError(Exception):
    """What is on the disk now is not what the change left there."""


def list_changes(writer: Writer, path: str | None = None) -> Iterator[Recorded]:
    """Yield the caller's changes in this jail, or only those at or under `path`, latest first."""
    jail = writer.jail
    places = [root.path for root in jail.roots]
    if path:  # if it is a link, take both the link and its target
        with jail.locate(path, Access.SEE, follow=False) as itself:
            places = [itself.path]
        with suppress(DeniedError), jail.locate(path, Access.SEE) as target:
            places.append(target.path)

    def is_wanted(changed: str) -> bool:
        return any(lies_in(changed, place) for place in places)

    def is_visible(changed: str) -> bool:
        return bool(jail.root_of(changed)) and not jail.rule_against(changed, Access.SEE)

    for recorded in writer.journal.history():
        paths = recorded.change.paths
        if any(map(is_wanted, paths)) and all(map(is_visible, paths)):
            yield recorded


def undo_change(writer: Writer, path: str | None = None, number: int | None = None) -> Change:
    """Undo the latest change, the latest at `path`, or the one with this `number`. Return it."""
    while True:
        recorded = _choose(writer, path, number)
        claims = [Claim(changed, Access.WRITE, follow=False) for changed in recorded.change.paths]
        with writer.claim(*claims) as locations:
            if recorded not in writer.journal.history():
                continue  # another server finished or undid it while we waited for the lock
            try:
                _reverse(writer, recorded, *locations)
            except _ChangedSinceError:
                raise _refusal(writer.journal, recorded) from None
            writer.journal.forget(recorded.number)
            return recorded.change


def _choose(writer: Writer, path: str | None, number: int | None) -> Recorded:
    """Return the change to undo, or raise if there is none."""
    for recorded in list_changes(writer, path):
        if number is None or recorded.number == number:
            return recorded
    if not path and number is None:
        raise NotFoundError("there is nothing to undo.")
    raise NotFoundError("there is no such change to undo.", "history=true lists the changes.")


def _refusal(journal: Journal, recorded: Recorded) -> ConflictError:
    """Return why a change cannot be undone. Drop its record if the change was never made."""
    change = recorded.change
    kept = journal.vault(recorded.number)
    may_have_happened = recorded.finished or change.in_place or kept.folder.status(kept.name)
    if not may_have_happened:
        journal.forget(recorded.number)
        return ConflictError(
            f"a {change.action} of {change.path!r} was interrupted, and left nothing to undo.",
            "Its record is dropped. Call undo again for the change before it.",
        )
    return ConflictError(
        f"{change.path!r} has changed since that {change.action}, so it was left alone.",
        "history=true lists the changes; give an id or a path to undo another.",
    )


def _reverse(
    writer: Writer, recorded: Recorded, location: Location, origin: Location | None = None
) -> None:
    """Put back what was there before a change. `origin` is given only for a move."""
    change = recorded.change
    exists = location.status is not None
    should_exist = change.action != "delete"
    if location.path != change.path or exists != should_exist:
        raise _ChangedSinceError
    if origin:
        _undo_move(writer, change, location, origin)
    elif change.action == "delete":
        _undo_delete(writer, recorded, location)
    elif change.action in ("create", "mkdir", "copy"):
        _undo_creation(writer, change, location)
    elif not stat.S_ISREG(location.existing().st_mode):
        raise _ChangedSinceError
    elif change.action == "append":
        _undo_append(recorded, location)
    else:
        _undo_write(writer, recorded, location)
    remove_empty_parents(location, change.parents)


def _undo_move(writer: Writer, change: Change, location: Location, origin: Location) -> None:
    """Move an entry back to where it came from."""
    # No read access is needed: if the entry is unchanged, it was readable before the move.
    writer.check_move(location, origin, change.origin, Access.WRITE)
    fingerprint = subtrees.fingerprint(entry_of(location), MAX_HASHED_FOR_MOVE)
    if origin.path != change.origin or fingerprint != change.fingerprint:
        raise _ChangedSinceError
    with with_parents(origin):
        subtrees.move(entry_of(location), entry_of(origin))


def _undo_delete(writer: Writer, recorded: Recorded, location: Location) -> None:
    """Move a deleted entry back from the vault, if the rules allow writing all of it."""
    kept = writer.journal.vault(recorded.number)
    subtrees.survey(kept, lambda subpath: writer.jail.check(location.path + subpath, Access.WRITE))
    with with_parents(location):
        subtrees.move(kept, entry_of(location))


def _undo_creation(writer: Writer, change: Change, location: Location) -> None:
    """Remove a file or folder that a change created."""
    writer.check_not_a_root(location)
    if subtrees.fingerprint(entry_of(location)) != change.fingerprint:
        raise _ChangedSinceError
    subtrees.remove(entry_of(location))


def _undo_append(recorded: Recorded, location: Location) -> None:
    """Cut a file back to its size before an append, even one that a kill interrupted."""
    change = recorded.change
    old_size = change.head
    new_size = change.head + change.tail
    with location.folder.open_file(location.name, os.O_RDWR) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, old_size - rewriting.APPEND_WINDOW_BYTES))
        is_intact = size == new_size and subtrees.digest(file) == change.fingerprint
        is_partial = not recorded.finished and old_size <= size < new_size
        if not is_intact and not is_partial:
            raise _ChangedSinceError
        file.truncate(old_size)


def _undo_write(writer: Writer, recorded: Recorded, location: Location) -> None:
    """Restore the content that a write or an edit replaced."""
    change = recorded.change
    with location.folder.open_file(location.name, os.O_RDWR) as file:
        current = rewriting.read_to_change(file)
    is_intact = subtrees.fingerprint_of(current) == change.fingerprint
    was_killed_in_place = change.in_place and not recorded.finished
    if not is_intact and not was_killed_in_place:
        raise _ChangedSinceError
    middle = writer.journal.replaced(recorded.number)
    old = current[: change.head] + middle + current[len(current) - change.tail :]
    # Someone may have repaired a half-written file by hand, so replacing that is recorded too.
    rewriting.rewrite(writer.journal, location, "write", current, old, undoing=is_intact)
