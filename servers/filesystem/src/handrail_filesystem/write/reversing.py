"""Tells how the disk stands to one recorded step, and makes the opposite change."""

import enum
import hashlib
import math
import os
import stat

from handrail_core import ConflictError
from handrail_core.sandbox.jail import Location
from handrail_core.text.editing import MAX_FILE_BYTES, common_ends
from handrail_filesystem.write import rewriting, subtrees, transfers
from handrail_filesystem.write.journal import Journal
from handrail_filesystem.write.operations import MAX_HASHED_FOR_MOVE, Writer, remove_empty_parents
from handrail_filesystem.write.records import Step
from handrail_filesystem.write.subtrees import entry_of

_CREATIONS = ("create", "mkdir", "copy", "restore")
_REWRITES = ("write", "edit")


class State(enum.Enum):
    """How what is on the disk compares with a step."""

    AFTER = enum.auto()
    """It is as the step left it, or as a kill in the step left it."""
    BEFORE = enum.auto()
    """It is as the step found it, so there is nothing to take back."""
    CHANGED = enum.auto()


def state_of(
    journal: Journal, step: Step, location: Location, origin: Location | None = None
) -> State:
    """Compare the disk with a step. `origin` is given only for a move."""
    action = step.change.action
    if origin:
        return _state_of_move(step, location, origin)
    if action in _CREATIONS:
        return _state_of_creation(step, location)
    if action == "delete":
        return _state_of_deletion(journal, step, location)
    if not _is_file(location):
        return State.CHANGED
    if action in _REWRITES:
        return _state_of_rewrite(journal, step, location)
    return _state_of_ending(journal, step, location)


def _is_file(location: Location) -> bool:
    """Return whether a regular file is at a location."""
    return location.status is not None and stat.S_ISREG(location.status.st_mode)


def _state_of_move(step: Step, location: Location, origin: Location) -> State:
    """Compare the disk with a move."""
    transfers.allow_respelling(location, origin, step.change.origin)
    if bool(location.status) == bool(origin.status):
        return State.CHANGED
    present = location if location.status else origin
    if subtrees.fingerprint(entry_of(present), MAX_HASHED_FOR_MOVE) != step.change.fingerprint:
        return State.CHANGED
    return State.AFTER if location.status else State.BEFORE


def _state_of_creation(step: Step, location: Location) -> State:
    """Compare the disk with a step that put something in a vacant place."""
    if not location.status:
        return State.BEFORE
    max_bytes = MAX_HASHED_FOR_MOVE if step.change.action == "restore" else math.inf
    is_intact = subtrees.fingerprint(entry_of(location), max_bytes) == step.change.fingerprint
    return State.AFTER if is_intact else State.CHANGED


def _state_of_deletion(journal: Journal, step: Step, location: Location) -> State:
    """Compare the disk with a delete. Between disks, a kill can leave the entry in both places."""
    kept = journal.vault(step)
    if not kept.exists():
        return State.BEFORE if location.status or not step.finished else State.CHANGED
    if not location.status:
        return State.AFTER
    is_back = subtrees.fingerprint(kept) == subtrees.fingerprint(entry_of(location))
    return State.BEFORE if is_back else State.CHANGED


def _state_of_rewrite(journal: Journal, step: Step, location: Location) -> State:
    """Compare a file with a write or an edit."""
    current = subtrees.fingerprint(entry_of(location))
    kept = journal.vault(step)
    is_kept = kept.exists() or _bytes_of_format_1(journal, step) is not None
    if not is_kept and not step.finished:  # it was killed before it could touch the file
        return State.BEFORE
    if current == step.change.fingerprint:
        return State.AFTER
    if kept.exists() and current == subtrees.fingerprint(kept):
        return State.BEFORE
    # The kill may have come in this step, or in an undo of it.
    later = [each for job in journal.history() for each in job.steps if each.number >= step.number]
    last = max(
        (each for each in later if each.change.path == location.path),
        key=lambda each: each.number,
        default=step,
    )
    return State.AFTER if _is_half_written(journal, last, location) else State.CHANGED


def _is_half_written(journal: Journal, step: Step, location: Location) -> bool:
    """Return whether a file is as a kill left it, in a step that was writing it in place."""
    if step.finished or not step.change.in_place:
        return False
    if _bytes_of_format_1(journal, step) is not None:
        return True  # that format cannot tell, and what is there now is kept for a redo
    if not journal.vault(step).exists():
        return False
    with location.folder.open_file(location.name) as file:
        current = rewriting.read_to_change(file)
    written, _ = common_ends(journal.stored_bytes(step) or b"", current)
    old = _kept_bytes(journal, step)
    return len(current) == max(len(old), written) and current[written:] == old[written:]


def _bytes_of_format_1(journal: Journal, step: Step) -> bytes | None:
    """Return the old bytes of a write or an edit that format 1 recorded, or None for a newer."""
    return None if step.change.base else journal.stored_bytes(step)


def _state_of_ending(journal: Journal, step: Step, location: Location) -> State:
    """Compare a file with an append or a cut."""
    change = step.change
    size = location.existing().st_size
    if not change.head <= size <= change.head + change.tail:
        return State.CHANGED
    with location.folder.open_file(location.name) as file:
        window = rewriting.read_window(file, change.head)
        ending = file.read()
    is_whole = hashlib.sha256(window + ending).hexdigest() == change.fingerprint
    if is_whole:
        return State.AFTER if change.action == "append" else State.BEFORE
    if hashlib.sha256(window).hexdigest() != change.base:
        return State.CHANGED
    if change.action == "cut":
        return State.AFTER if _kept_bytes(journal, step).startswith(ending) else State.CHANGED
    if not ending:
        return State.BEFORE
    was_killed_here = not step.finished and (journal.stored_bytes(step) or b"").startswith(ending)
    return State.AFTER if was_killed_here else State.CHANGED


def reverse(
    writer: Writer, step: Step, state: State, location: Location, origin: Location | None = None
) -> None:
    """Put back what was there before a step. Whatever is replaced goes into the writer's job."""
    change = step.change
    if location.path != change.path or (origin and origin.path != change.origin):
        raise _cannot_go_back(step, "its path now leads elsewhere")
    if origin and not location.status:
        return  # it is gone, which must not keep the rest of a forced job from going back
    if origin:
        # An entry that is as it was could be read at its origin before, so it is no secret there.
        is_changed = state is State.CHANGED
        transfers.check_transfer(location, origin, is_move=True, guard_secrets=is_changed)
        _make_vacant(writer, origin)
        writer.relocate(location, origin)
    elif change.action in _CREATIONS:
        _make_vacant(writer, location)
    elif change.action == "delete":
        kept = writer.journal.vault(step)
        if not kept.exists():
            raise _cannot_go_back(step, "its copy is no longer in the journal")
        transfers.check_restoring(kept, location)
        _make_vacant(writer, location)
        writer.restore(location, step)
    elif change.action in _REWRITES:
        _reverse_rewrite(writer, step, location)
    else:
        _reverse_ending(writer, step, location)
    remove_empty_parents(location, change.parents)


def _make_vacant(writer: Writer, location: Location) -> None:
    """Move whatever is at a location into the vault."""
    if location.status:
        writer.remove(location, transfers.check_removal(location))


def _reverse_rewrite(writer: Writer, step: Step, location: Location) -> None:
    """Restore the content that a write or an edit replaced."""
    current = None
    if _is_file(location) and location.existing().st_size <= MAX_FILE_BYTES:
        with location.folder.open_file(location.name, os.O_RDWR) as file:
            current = rewriting.read_to_change(file)
    change = step.change
    middle = _bytes_of_format_1(writer.journal, step)
    if middle is None:
        old = _kept_bytes(writer.journal, step)
    elif change.in_place:
        old = middle
    elif current is not None and subtrees.fingerprint_of(current) == change.fingerprint:
        # Format 1 kept only the bytes between the unchanged `head` and `tail`.
        old = current[: change.head] + middle + current[len(current) - change.tail :]
    else:
        raise _cannot_go_back(step, "an earlier release kept only the part that it changed")
    if current is None:
        _make_vacant(writer, location)
        writer.create(location, old)
        return
    with writer.seen.following_change(location):
        rewriting.rewrite(writer.journal, writer.job, location, "write", current, old)


def _reverse_ending(writer: Writer, step: Step, location: Location) -> None:
    """Cut off what was appended, or append again what was cut off."""
    change = step.change
    if not _is_file(location) or location.existing().st_size < change.head:
        raise _cannot_go_back(step, "the start of the file is gone")
    with location.folder.open_file(location.name) as file:
        base = hashlib.sha256(rewriting.read_window(file, change.head)).hexdigest()
        ending = file.read(change.tail)
    if change.base and base != change.base:
        raise _cannot_go_back(step, "the start of the file is gone")
    with writer.seen.following_change(location):
        if change.action == "append":
            rewriting.cut(writer.journal, writer.job, location, change.head)
            return
        missing = _kept_bytes(writer.journal, step)
        if missing.startswith(ending):  # a kill may have left a part of it
            missing = missing.removeprefix(ending)
        rewriting.append(writer.journal, writer.job, location, missing)


def _kept_bytes(journal: Journal, step: Step) -> bytes:
    """Return the bytes that the vault holds for a step."""
    kept = journal.vault(step)
    with kept.folder.open_file(kept.name) as file:
        return file.read()


def _cannot_go_back(step: Step, reason: str) -> ConflictError:
    """Build the error for a step that not even `force` can take back."""
    change = step.change
    return ConflictError(
        f"the {change.action} of {change.path!r} cannot be taken back: {reason}.",
        "Undo the later changes of that path first. history=true lists them.",
    )
