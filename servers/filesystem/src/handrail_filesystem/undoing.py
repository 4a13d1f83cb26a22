"""Taking a change back, unless that would lose what has happened since."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress

from handrail_core import ConflictError, DeniedError, NotFoundError
from handrail_core.sandbox.location import Location
from handrail_core.sandbox.rules import Access, lies_in
from handrail_filesystem import rewriting, subtrees
from handrail_filesystem.changing import (
    MOVE_EFFORT,
    Claim,
    Writer,
    entry,
    remove_parents,
    with_parents,
)
from handrail_filesystem.journal import Change, Journal, Recorded


def history(writer: Writer, path: str | None = None) -> Iterator[Recorded]:
    """The caller's changes in this jail, or at or under `path`; the latest first."""
    jail = writer.jail
    places = [root.path for root in jail.roots]
    if path:
        with jail.locate(path, Access.SEE, follow=False) as itself:
            places = [itself.path]
        with suppress(DeniedError), jail.locate(path, Access.SEE) as target:
            places.append(target.path)
    for recorded in writer.journal.history():
        paths = recorded.change.paths
        if any(lies_in(each, place) for each in paths for place in places) and all(
            jail.root_of(each) and not jail.rule_against(each, Access.SEE) for each in paths
        ):
            yield recorded


def undo(writer: Writer, path: str | None = None, number: int | None = None) -> Change:
    """Take back the latest change, or the one of that number."""
    while True:
        chosen = (each for each in history(writer, path) if number in (None, each.number))
        if not (recorded := next(chosen, None)):
            if not path and number is None:
                raise NotFoundError("there is nothing to undo.")
            raise NotFoundError(
                "there is no such change to undo.", "history=true lists those that there are."
            )
        change = recorded.change
        claims = [Claim(each, Access.WRITE, follow=False) for each in change.paths]
        with writer.claim(*claims) as locations:
            if recorded not in writer.journal.history():  # another server was at it meanwhile
                continue
            try:
                _take_back(writer, recorded, *locations)
            except _ChangedError:
                raise _refusal(writer.journal, recorded) from None
            writer.journal.forget(recorded.number)
            return change


def _refusal(journal: Journal, recorded: Recorded) -> ConflictError:
    change, (vault, name) = recorded.change, journal.vault(recorded.number)
    if not (recorded.finished or change.in_place or vault.status(name)):
        journal.forget(recorded.number)
        return ConflictError(
            f"a {change.action} of {change.path!r} was interrupted, and left nothing to undo.",
            "Its record is dropped. Call undo again for the change before it.",
        )
    return ConflictError(
        f"{change.path!r} has changed since that {change.action}, so it was left alone.",
        "history=true lists the changes; give an id or a path to undo another.",
    )


class _ChangedError(Exception):
    """What is there is not what the change left."""


def _take_back(
    writer: Writer, recorded: Recorded, at: Location, origin: Location | None = None
) -> None:
    change = recorded.change
    if at.path != change.path or bool(at.status) == (change.action == "delete"):
        raise _ChangedError
    if origin:
        _move_back(writer, change, at, origin)
    elif change.action == "delete":
        kept = writer.journal.vault(recorded.number)
        subtrees.survey(kept, lambda below: writer.jail.check(at.path + below, Access.WRITE))
        with with_parents(at):
            subtrees.move(kept, entry(at))
    elif change.action in ("create", "mkdir", "copy"):
        writer.check_not_a_root(at)
        if subtrees.fingerprint(entry(at)) != change.fingerprint:
            raise _ChangedError
        subtrees.remove(entry(at))
    elif not stat.S_ISREG(at.existing().st_mode):
        raise _ChangedError
    elif change.action == "append":
        _cut_back(recorded, at)
    else:
        _write_back(writer, recorded, at)
    remove_parents(at, change.parents)


def _move_back(writer: Writer, change: Change, at: Location, origin: Location) -> None:
    # Unchanged, it shows nothing that could not be read before the move.
    writer.check_move(at, origin, change.origin, Access.WRITE)
    unchanged = subtrees.fingerprint(entry(at), MOVE_EFFORT) == change.fingerprint
    if origin.path != change.origin or not unchanged:
        raise _ChangedError
    with with_parents(origin):
        subtrees.move(entry(at), entry(origin))


def _cut_back(recorded: Recorded, at: Location) -> None:
    change = recorded.change
    with at.folder.open_file(at.name, os.O_RDWR) as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(0, change.head - rewriting.APPEND_WINDOW))
        whole = size == change.head + change.tail and subtrees.digest(file) == change.fingerprint
        partial = not recorded.finished and change.head <= size < change.head + change.tail
        if not (whole or partial):
            raise _ChangedError
        file.truncate(change.head)


def _write_back(writer: Writer, recorded: Recorded, at: Location) -> None:
    change = recorded.change
    with at.folder.open_file(at.name, os.O_RDWR) as file:
        now = rewriting.read_to_change(file)
    intact = subtrees.fingerprint_of(now) == change.fingerprint
    if not intact and (recorded.finished or not change.in_place):
        raise _ChangedError
    middle = writer.journal.replaced(recorded.number)
    old = now[: change.head] + middle + now[len(now) - change.tail :]
    # What a killed write left may have been mended by hand since, so it is kept in its turn.
    rewriting.rewrite(writer.journal, at, "write", now, old, undoing=intact)
