"""Makes single changes to the disk. Each is checked, locked and recorded before it is made."""

import errno
import stat
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import BinaryIO, NamedTuple

from handrail_core import Jail
from handrail_core.errors import from_os_error
from handrail_core.last_seen import refuse_cut_content
from handrail_core.sandbox.folder import os_error
from handrail_core.sandbox.jail import Location
from handrail_core.sandbox.rules import Access, folded
from handrail_core.text.decoding import SAMPLE_BYTES, UTF8, Encoding, is_plain_ascii, named
from handrail_core.text.editing import Edited, encode
from handrail_filesystem.read.seen import SeenFiles
from handrail_filesystem.write import encodings, rewriting, subtrees, transfers
from handrail_filesystem.write.journal import Journal
from handrail_filesystem.write.records import Change, Job, Step
from handrail_filesystem.write.subtrees import Totals, entry_of

READ_AND_WRITE = Access.READ | Access.WRITE
"""What it takes to change a file's content: one that may not be read may not be changed."""
MAX_HASHED_FOR_MOVE = 32 << 20
"""Undoing a move destroys nothing, so only this many bytes are read to detect a later change."""

Editing = Callable[[bytes, Encoding], Edited]
"""Works out a file's new content from its bytes and their encoding."""


class Claim(NamedTuple):
    """A path to lock, the access that is needed, and whether to follow a link at its end."""

    path: str
    access: Access
    follow: bool = True


@dataclass
class Written:
    """What `write_file` did, and in which encoding and line ends it wrote."""

    path: str
    action: str
    size: int
    encoding: Encoding = UTF8
    line_end: str = "\n"
    old_size: int | None = None
    """The size of the content that was replaced, if any was."""


@dataclass
class Writer:
    """Changes files inside one jail, and records each change as a step of one job."""

    jail: Jail
    journal: Journal
    seen: SeenFiles = field(default_factory=SeenFiles)
    job: Job = field(default_factory=Job)

    @contextmanager
    def claim(self, *claims: Claim, wait: bool = True) -> Iterator[list[Location]]:
        """Lock some paths, and yield their locations.

        The paths are located twice: first to learn what to lock, and again with the locks held,
        because another server may have changed them in between.
        """

        def locate_all(stack: ExitStack) -> list[Location]:
            return [
                stack.enter_context(self.jail.locate(path, access, follow=follow))
                for path, access, follow in claims
            ]

        with ExitStack() as stack:
            keys = [key for location in locate_all(stack) for key in identities(location)]
        with self.journal.locked(*keys, wait=wait), ExitStack() as stack:
            locations = locate_all(stack)
            try:
                yield locations
            except OSError as error:  # in a move, either path may be the cause, so name both
                paths = " -> ".join(location.path for location in locations)
                raise from_os_error(error, paths) from error

    # What a caller asks for

    def write(
        self, path: str, content: str, *, append: bool = False, encoding: str | None = None
    ) -> Written:
        """Create a file, or overwrite or append to one in its own encoding and line ends."""
        refuse_cut_content(content)
        encodings.refuse_guess_note(content)
        with self.claim(Claim(path, Access.WRITE)) as [location]:
            if not location.status:
                transfers.check_names_a_file(path)
                chosen = named(encoding) if encoding else UTF8
                data = chosen.bom + encode(content, chosen)
                self.create(location, data)
                self.seen.record_written(location)
                return Written(location.path, "Created", len(data), chosen)
            for spelling in (location.path, *location.links):
                self.jail.check(spelling, READ_AND_WRITE)
            with rewriting.open_to_change(location) as file:
                if append:
                    old = _sample_both_ends(file, location.status.st_size)
                else:
                    self.seen.check_may_replace(location.path, file)
                    old = rewriting.read_to_change(file)
            data, chosen, ending = encodings.encode_like(location.path, old, content, encoding)
            if append:
                with self.seen.following_change(location):
                    rewriting.append(self.journal, self.job, location, data)
                return Written(location.path, "Appended to", len(data), chosen, ending)
            data = chosen.bom + data
            rewriting.rewrite(self.journal, self.job, location, "write", old, data)
            self.seen.record_written(location)
            return Written(location.path, "Overwrote", len(data), chosen, ending, len(old))

    def preview_edit(
        self, path: str, editing: Editing, encoding: str | None = None
    ) -> tuple[str, Edited]:
        """Return what `edit` would, but change nothing and hold no lock."""
        with self.jail.locate(path, READ_AND_WRITE) as location:
            _, edited = _work_out_edit(location, editing, encoding)
            return location.path, edited

    def edit(self, path: str, editing: Editing, encoding: str | None = None) -> tuple[str, Edited]:
        """Change the text of a file. Return its real path and the result."""
        with self.claim(Claim(path, READ_AND_WRITE)) as [location]:
            old, edited = _work_out_edit(location, editing, encoding)
            if edited.data != old:
                with self.seen.following_change(location):
                    rewriting.rewrite(self.journal, self.job, location, "edit", old, edited.data)
            return location.path, edited

    def make_folder(self, path: str) -> tuple[str, bool]:
        """Create a folder and its parents. Return its real path, and whether it is new."""
        with self.claim(Claim(path, Access.WRITE)) as [location]:
            if location.is_folder:
                return location.path, False
            transfers.check_vacant(location)
            fingerprint = subtrees.fingerprint_of(None)
            change = Change("mkdir", location.path, fingerprint, parents=len(location.missing))
            with self.journal.recording(self.job, change), with_parents(location):
                location.folder.make_folder(location.name)
            return location.path, True

    def move(self, source: str, destination: str) -> tuple[str, str]:
        """Move a file, a link or a folder. Return its old and its new real path."""
        with self.claim(
            Claim(source, Access.WRITE, follow=False),
            Claim(destination, Access.WRITE, follow=False),
        ) as [old, new]:
            check_move(old, new, destination)
            transfers.check_vacant(new)
            self.relocate(old, new)
            return old.path, new.path

    def copy(self, source: str, destination: str) -> tuple[str, Totals]:
        """Copy a file or a folder. Return the copy's real path, and how much it holds."""
        with self.claim(
            Claim(source, Access.SEE), Claim(destination, Access.WRITE, follow=False)
        ) as [old, new]:
            if stat.S_ISREG(old.existing().st_mode):
                transfers.check_names_a_file(destination)
            if old.links and not old.is_folder:  # a link's name may be what makes it a secret
                self.jail.open(source).close()
            totals = transfers.check_transfer(old, new, is_move=False)
            transfers.check_vacant(new)
            change = Change("copy", new.path, parents=len(new.missing))
            with (
                self.journal.recording(self.job, change) as step,
                with_parents(new),
                subtrees.staged_copy(entry_of(old), new.folder, step.temporary) as staged,
            ):
                self.journal.amend(step, replace(change, fingerprint=subtrees.fingerprint(staged)))
                if new.folder.status(new.name):
                    raise os_error(errno.EEXIST, new.name)
                staged.folder.rename(staged.name, new.folder, new.name)
            return new.path, totals

    # The changes themselves, to locations that are claimed and checked. An undo uses them too.

    def create(self, location: Location, data: bytes) -> None:
        """Write a new file, and create its missing parents."""
        fingerprint = subtrees.fingerprint_of(data)
        change = Change("create", location.path, fingerprint, parents=len(location.missing))
        with self.journal.recording(self.job, change) as step, with_parents(location):
            rewriting.replace(location, data, step.temporary)

    def relocate(self, old: Location, new: Location) -> None:
        """Move an entry to a vacant place."""
        fingerprint = subtrees.fingerprint(entry_of(old), MAX_HASHED_FOR_MOVE)
        change = Change("move", new.path, fingerprint, old.path, parents=len(new.missing))
        with self.journal.recording(self.job, change) as step, with_parents(new):
            subtrees.move(entry_of(old), entry_of(new), step.temporary)
        self.seen.record_moved(old.path, new.path)

    def remove(self, location: Location, totals: Totals) -> None:
        """Move an entry into the vault."""
        change = Change("delete", location.path)
        with self.journal.recording(self.job, change, totals.disk_size) as step:
            subtrees.move(entry_of(location), self.journal.vault(step), step.temporary)
        location.status = None

    def restore(self, location: Location, deletion: Step) -> None:
        """Move what a step deleted back from the vault, to a vacant place."""
        kept = self.journal.vault(deletion)
        fingerprint = subtrees.fingerprint(kept, MAX_HASHED_FOR_MOVE)
        change = Change("restore", location.path, fingerprint, parents=len(location.missing))
        with self.journal.recording(self.job, change) as step, with_parents(location):
            subtrees.move(kept, entry_of(location), step.temporary)


def check_move(old: Location, new: Location, destination: str) -> None:
    """Raise unless `old` may be moved to `new`, once that is vacant. `destination` is as typed."""
    if stat.S_ISREG(old.existing().st_mode):
        transfers.check_names_a_file(destination)
    transfers.allow_respelling(old, new, destination)
    transfers.check_transfer(old, new, is_move=True)


def _work_out_edit(
    location: Location, editing: Editing, encoding_name: str | None
) -> tuple[bytes, Edited]:
    """Return a file's bytes, and what an edit makes of them."""
    with rewriting.open_to_change(location) as file:
        old = rewriting.read_to_change(file)
    # What an ASCII file declares matters only if the edit brings in other characters.
    is_undecided = not encoding_name and is_plain_ascii(old)
    encoding = encodings.encoding_of(location.path, old, "utf-8" if is_undecided else encoding_name)
    edited = editing(old, encoding)
    if is_undecided and not edited.data.isascii():
        encoding = encodings.encoding_of(location.path, old)
        edited = edited if encoding == UTF8 else editing(old, encoding)
    encodings.check_guess(location.path, encoding, edited.old, edited.inserted)
    return old, edited


@contextmanager
def with_parents(location: Location) -> Iterator[None]:
    """Create a location's missing parent folders, and remove them again if the block fails."""
    existing_depth = len(location.trail)
    try:
        location.make_parents()
        yield
    except BaseException:
        remove_empty_parents(location, len(location.trail) - existing_depth)
        raise


def remove_empty_parents(location: Location, max_levels: int) -> None:
    """Remove up to `max_levels` parent folders, and stop at the first that is not empty."""
    location.missing.clear()
    with suppress(OSError):
        for _ in range(max_levels):
            name = PurePath(location.folder.path).name
            if location.step_back():
                location.folder.remove_folder(name)


def identities(location: Location) -> list[str]:
    """Return the keys that stand for what is at a location. A file's hard links share one."""
    keys = [folded(location.path)]
    status = location.status
    if status and status.st_nlink > 1 and not location.is_folder:
        keys.append(f"{status.st_dev}:{status.st_ino}")
    return keys


def _sample_both_ends(file: BinaryIO, size: int) -> bytes:
    """Return enough of a file's start and end to detect its encoding and line ends."""
    if size <= rewriting.APPEND_WINDOW_BYTES:
        return file.read(size)
    head = file.read(SAMPLE_BYTES)
    if b"\0" in head:  # UTF-16 or UTF-32, which the start shows
        return head
    # Whole lines are joined, so that no character is cut in two.
    _, _, tail = rewriting.read_window(file, size).partition(b"\n")
    return head[: head.rfind(b"\n") + 1] + tail or head
