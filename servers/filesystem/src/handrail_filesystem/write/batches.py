"""Jobs on many paths. Each is checked whole before it starts, and is made all or none."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath, PurePosixPath
from typing import NamedTuple

from handrail_core import ConflictError, HandrailError, InvalidInputError, TooLargeError
from handrail_core.calls import stop_if_cancelled
from handrail_core.sandbox.rules import Access, folded
from handrail_core.text.editing import Edited
from handrail_filesystem.write import subtrees, transfers
from handrail_filesystem.write.operations import Claim, Editing, Writer, check_move, identities
from handrail_filesystem.write.records import Change, Job
from handrail_filesystem.write.subtrees import Totals, entry_of
from handrail_filesystem.write.undo import all_or_none

MAX_PATHS = 10_000
_SAMPLE_CHARS = 60


class EditedFile(NamedTuple):
    """What an edit of many files did to one of them."""

    path: str
    replacements: int
    sample: str
    """The new text around the first change."""


class Deleted(NamedTuple):
    """One deleted file or folder."""

    path: str
    totals: Totals
    is_permanent: bool = False


def _check_count(paths: Sequence[object]) -> None:
    """Refuse a job with more paths than the limit."""
    if len(paths) > MAX_PATHS:
        raise TooLargeError(f"one call may change {MAX_PATHS:,} paths at most.", "Split the job.")


@contextmanager
def _naming(item: str, hint: str = "") -> Iterator[None]:
    """Say in an error which item of a job it is about. Stop first if the call is cancelled."""
    stop_if_cancelled()
    try:
        yield
    except HandrailError as error:
        error.problem = f"{item}: {error.problem}"
        if "Nothing was changed" not in error.problem:
            error.problem += " Nothing was changed."
        error.hint = f"{error.hint} {hint}".strip()
        raise


def edit_files(
    writer: Writer, paths: Sequence[str], editing: Editing, *, dry_run: bool
) -> list[EditedFile]:
    """Apply one edit to many files. Only one of them is in memory at a time."""
    _check_count(paths)
    planned: dict[str, EditedFile] = {}
    size = 0
    for path in paths:
        with _naming(repr(writer.jail.display(path)), "A glob that starts with ! leaves it out."):
            _, edited = writer.preview_edit(path, editing)
            with writer.jail.locate(path) as location:
                identity = identities(location)[-1]  # two hard links are one file, edited once
                if edited.gaps and identity not in planned:
                    planned[identity] = _describe(path, edited)
                    size += location.existing().st_size
    writer.journal.check_room(size)
    if dry_run:
        return list(planned.values())
    with all_or_none(writer):
        return [_describe(*writer.edit(file.path, editing)) for file in planned.values()]


def _describe(path: str, edited: Edited) -> EditedFile:
    """Return what a reply says about one edited file."""
    start = edited.gaps[0].new_start if edited.gaps else 0
    before = edited.new[max(0, start - _SAMPLE_CHARS) : start].rpartition("\n")[2]
    after = edited.new[start : start + _SAMPLE_CHARS].partition("\n")[0]
    return EditedFile(path, edited.replacements, (before + after).strip())


def move_files(
    writer: Writer, moves: Sequence[tuple[str, str]], *, dry_run: bool
) -> list[tuple[str, str]]:
    """Make moves in order, and return the real paths of each. One may use what another freed."""
    _check_count(moves)
    plan = _MovePlan(writer)
    planned = []
    for index, (source, destination) in enumerate(moves):
        with _naming(f"moves[{index}]"):
            planned.append(plan.add(source, destination))
    if dry_run:
        return planned
    done = []
    with all_or_none(writer):
        for index, (source, destination) in enumerate(moves):
            with _naming(f"moves[{index}]"):
                done.append(writer.move(source, destination))
    return done


class _MovePlan:
    """Checks moves against the disk as the earlier ones will have left it, without making them."""

    def __init__(self, writer: Writer) -> None:
        self._jail = writer.jail
        self._holds: dict[str, str | None] = {}
        """For each path that a move has touched: where its entry is now, or None if it is freed."""
        self._touched: set[PurePosixPath] = set()
        self._folders_above: set[PurePosixPath] = set()

    def add(self, source: str, destination: str) -> tuple[str, str]:
        """Check the next move, and return its real paths."""
        with self._jail.locate(source, Access.WRITE, follow=False) as named:
            old_path = named.path
        present_path = self._holds.get(old_path, old_path)
        if present_path is None:
            raise ConflictError(f"an earlier move takes {old_path!r} away.")
        with (
            self._jail.locate(present_path, Access.WRITE, follow=False) as old,
            self._jail.locate(destination, Access.WRITE, follow=False) as new,
        ):
            self._check_not_nested(old_path)
            self._check_not_nested(new.path)
            check_move(old, new, destination)
            if new.path not in self._holds:
                transfers.check_vacant(new)
            elif self._holds[new.path]:
                raise ConflictError(f"an earlier move also goes to {new.path!r}.")
            self._holds[old_path] = None
            self._holds[new.path] = present_path
            return old_path, new.path

    def _check_not_nested(self, path: str) -> None:
        """Raise if a path lies inside, or around, one that an earlier move has touched."""
        place = PurePosixPath(folded(path))
        if place in self._folders_above or not self._touched.isdisjoint(place.parents):
            raise InvalidInputError(
                f"{path!r} is inside, or holds, a path of another move.",
                "Make those moves in two calls.",
            )
        self._touched.add(place)
        self._folders_above.update(place.parents)


def delete_files(
    writer: Writer,
    paths: Sequence[str],
    *,
    recursive: bool = False,
    permanent: bool = False,
    dry_run: bool = False,
) -> list[Deleted]:
    """Move files, links and folders into the vault.

    With `permanent`, the largest are removed for good, but only as many as do not fit there.
    """
    _check_count(paths)
    planned = _plan_deletions(writer, paths, recursive=recursive)
    size = sum(each.totals.disk_size for each in planned.values())
    if permanent:
        for each in sorted(planned.values(), key=lambda each: -each.totals.disk_size):
            if size > writer.journal.max_job_bytes:
                planned[each.path] = each._replace(is_permanent=True)
                size -= each.totals.disk_size
    writer.journal.check_room(size, "Or, if the user agrees to lose it, set permanent=true.")
    if not dry_run:
        with all_or_none(writer):
            # What cannot be taken back goes last.
            for each in sorted(planned.values(), key=lambda each: each.is_permanent):
                stop_if_cancelled()
                _delete(writer, each, recursive=recursive)
    return list(planned.values())


def _plan_deletions(writer: Writer, paths: Sequence[str], *, recursive: bool) -> dict[str, Deleted]:
    """Check each deletion, and return them by real path, without those that another includes."""
    planned = {}
    for path in paths:
        stop_if_cancelled()
        with writer.jail.locate(path, Access.WRITE, follow=False) as location:
            totals = transfers.check_removal(location, recursive=recursive)
            planned[location.path] = Deleted(location.path, totals)
    places = set(map(PurePath, planned))
    return {
        path: each for path, each in planned.items() if places.isdisjoint(PurePath(path).parents)
    }


def _delete(writer: Writer, planned: Deleted, *, recursive: bool) -> None:
    """Delete one entry, after checking it again with its lock held."""
    with writer.claim(Claim(planned.path, Access.WRITE, follow=False)) as [location]:
        totals = transfers.check_removal(location, recursive=recursive)
        if not planned.is_permanent:
            writer.remove(location, totals)
            return
        # It is recorded only while it lasts, so that what a kill leaves behind is swept.
        with writer.journal.recording(Job(), Change("delete", location.path)) as step:
            subtrees.remove(entry_of(location), step.temporary)
        writer.journal.forget(step)
