"""Makes changes to the disk. Each is checked, locked and recorded before it is made."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, NamedTuple

from handrail_core import ConflictError, DeniedError, InvalidInputError, Jail
from handrail_core.errors import from_os_error
from handrail_core.sandbox.folder import HERE
from handrail_core.sandbox.jail import Location
from handrail_core.sandbox.names import plain_path
from handrail_core.sandbox.rules import Access, folded, lies_in
from handrail_core.text.decoding import SAMPLE_BYTES, UTF8, Encoding, detect, line_end
from handrail_core.text.editing import Edit, Edited, apply_edits, encode
from handrail_filesystem.write import rewriting, subtrees
from handrail_filesystem.write.journal import Change, Journal
from handrail_filesystem.write.subtrees import Entry, Totals

READ_AND_WRITE = Access.READ | Access.WRITE
"""What it takes to replace or remove a file: one that may not be read may not be changed."""
MAX_HASHED_FOR_MOVE = 32 << 20
"""Undoing a move destroys nothing, so only this many bytes are read to detect a later change."""
_DISK_BYTES_PER_ENTRY = 4096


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


@dataclass
class Writer:
    """Changes files inside one jail, and records each change in a journal."""

    jail: Jail
    journal: Journal

    @contextmanager
    def claim(self, *claims: Claim) -> Iterator[list[Location]]:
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
            keys = [_lock_key(location) for location in locate_all(stack)]
        with self.journal.locked(*keys), ExitStack() as stack:
            locations = locate_all(stack)
            try:
                yield locations
            except OSError as error:  # in a move, either path may be the cause, so name both
                paths = " -> ".join(location.path for location in locations)
                raise from_os_error(error, paths) from error

    def write(self, path: str, content: str, *, append: bool = False) -> Written:
        """Create a file, or overwrite or append to one in its own encoding and line ends."""
        with self.claim(Claim(path, Access.WRITE)) as [location]:
            if not location.status:
                _check_names_a_file(path)
                return self._create(location, content)
            self._check_access(path, READ_AND_WRITE)
            with rewriting.open_to_change(location) as file:
                if append:
                    old = _sample_both_ends(file, location.status.st_size)
                else:
                    old = rewriting.read_to_change(file)
            data, encoding, ending = _encode_like(location, old, content)
            if append:
                rewriting.append(self.journal, location, data)
                return Written(location.path, "Appended to", len(data), encoding, ending)
            data = encoding.bom + data
            rewriting.rewrite(self.journal, location, "write", old, data)
            return Written(location.path, "Overwrote", len(data), encoding, ending)

    def _check_access(self, path: str, access: Access) -> None:
        """Raise if the jail's rules forbid this access to a path, or to a link on the way."""
        with self.jail.locate(path, access):
            pass

    def _create(self, location: Location, content: str) -> Written:
        """Write a new file in UTF-8, and create its missing parents."""
        data = encode(content, UTF8)
        fingerprint = subtrees.fingerprint_of(data)
        change = Change("create", location.path, fingerprint, parents=len(location.missing))
        with self.journal.recording(change), with_parents(location):
            rewriting.replace(location, data)
        return Written(location.path, "Created", len(data))

    def edit(
        self, path: str, edits: Sequence[Edit], *, dry_run: bool = False
    ) -> tuple[str, Edited]:
        """Apply all the edits to a text file, or none. Return its real path and the result."""
        with self.claim(Claim(path, READ_AND_WRITE)) as [location]:
            with rewriting.open_to_change(location) as file:
                old = rewriting.read_to_change(file)
            edited = apply_edits(old, _encoding_of(location, old), edits)
            if edited.data != old and not dry_run:
                rewriting.rewrite(self.journal, location, "edit", old, edited.data)
            return location.path, edited

    def make_folder(self, path: str) -> tuple[str, bool]:
        """Create a folder and its parents. Return its real path, and whether it is new."""
        with self.claim(Claim(path, Access.WRITE)) as [location]:
            if location.is_folder:
                return location.path, False
            _check_vacant(location)
            fingerprint = subtrees.fingerprint_of(None)
            change = Change("mkdir", location.path, fingerprint, parents=len(location.missing))
            with self.journal.recording(change), with_parents(location):
                location.folder.make_folder(location.name)
            return location.path, True

    def move(self, source: str, destination: str) -> tuple[str, str]:
        """Move a file, a link or a folder. Return its old and its new real path."""
        with self.claim(
            Claim(source, READ_AND_WRITE, follow=False),
            Claim(destination, Access.WRITE, follow=False),
        ) as [old, new]:
            self.check_move(old, new, destination, READ_AND_WRITE)
            fingerprint = subtrees.fingerprint(entry_of(old), MAX_HASHED_FOR_MOVE)
            change = Change("move", new.path, fingerprint, old.path, parents=len(new.missing))
            with self.journal.recording(change), with_parents(new):
                subtrees.move(entry_of(old), entry_of(new))
            return old.path, new.path

    def copy(self, source: str, destination: str) -> tuple[str, Totals]:
        """Copy a file or a folder. Return the copy's real path, and how much it holds."""
        with self.claim(
            Claim(source, Access.READ), Claim(destination, Access.WRITE, follow=False)
        ) as [old, new]:
            totals = self._check_transfer(old, new, destination, Access.READ)
            parents = len(new.missing)
            with with_parents(new), subtrees.staged_copy(entry_of(old), new.folder) as staged:
                change = Change("copy", new.path, subtrees.fingerprint(staged), parents=parents)
                with self.journal.recording(change):
                    _check_vacant(new)
                    staged.folder.rename(staged.name, new.folder, new.name)
            return new.path, totals

    def delete(self, path: str, *, recursive: bool = False) -> tuple[str, Totals]:
        """Move a file, a link or a folder into the vault. Return its real path and its size."""
        with self.claim(Claim(path, READ_AND_WRITE, follow=False)) as [location]:
            self.check_not_a_root(location)

            def check_entry(subpath: str) -> None:
                if subpath and not recursive:
                    raise ConflictError(f"{location.path!r} is not empty.", "Set recursive=true.")
                self.jail.check(location.path + subpath, READ_AND_WRITE)

            totals = subtrees.survey(entry_of(location), check_entry)
            size = totals.size + totals.entries * _DISK_BYTES_PER_ENTRY
            with self.journal.recording(Change("delete", location.path), size=size) as number:
                subtrees.move(entry_of(location), self.journal.vault(number))
            return location.path, totals

    def check_move(self, old: Location, new: Location, destination: str, access: Access) -> None:
        """Raise unless `old` may be moved to `new`. `destination` is `new` as it was typed."""
        self.check_not_a_root(old)
        _allow_respelling(old, new, destination)
        self._check_transfer(old, new, destination, access)

    def check_not_a_root(self, location: Location) -> None:
        """Raise if a path does not exist, or if removing it would remove an allowed directory."""
        location.existing()
        path = folded(location.path)
        if any(lies_in(folded(root.path), path, "/") for root in self.jail.roots):
            raise DeniedError(f"{location.path!r} is, or holds, one of the allowed directories.")

    def _check_transfer(
        self, old: Location, new: Location, destination: str, access: Access
    ) -> Totals:
        """Raise unless all of `old` may be moved or copied to `new`. Return how much it holds.

        A protected file may go along with its folder if the same rule protects it afterwards.
        A hidden file may not go anywhere, and no file may arrive at a write-protected path.
        """
        if stat.S_ISREG(old.existing().st_mode):
            _check_names_a_file(destination)
        if lies_in(new.path, old.path):
            raise InvalidInputError("the destination is the source, or inside the source.")
        if new.status:
            _check_vacant(new)

        def check_entry(subpath: str) -> None:
            """Refuse the whole transfer if a rule forbids it for one entry."""
            before = old.path + subpath
            after = new.path + subpath
            for rule in self.jail.rules:
                applies_before = rule.matches(folded(before))
                applies_after = rule.matches(folded(after))
                is_protected = applies_before and rule.forbids & access
                if is_protected and (not applies_after or Access.SEE in rule.forbids):
                    raise rule.refusal(self.jail.display(before))
                if applies_after and not applies_before and Access.WRITE in rule.forbids:
                    raise rule.refusal(self.jail.display(after))

        return subtrees.survey(entry_of(old), check_entry)


def entry_of(location: Location) -> Entry:
    """Return the open folder and the name that a location stands for."""
    return Entry(location.folder, location.name)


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
    with suppress(OSError):
        for _ in range(max_levels):
            name = os.path.basename(location.folder.path)
            if location.step_back():
                location.folder.remove_folder(name)


def _allow_respelling(old: Location, new: Location, destination: str) -> None:
    """Make `new` a free name if the move only changes the name's case or Unicode form.

    Looking up such a destination finds the source itself, so it would seem to be taken.
    """
    name = os.path.basename(plain_path(destination).rstrip("/"))
    if not new.status or new.folder.path != old.folder.path or name in ("", ".", ".."):
        return
    with old.folder.enter(HERE, listing=True) as folder, folder.scan() as entries:
        is_free = all(entry.name != name for entry in entries)
    if is_free and os.path.samestat(old.existing(), new.status):
        new.name = name
        new.path = new.folder.path_of(name)
        new.status = None


def _check_vacant(location: Location) -> None:
    """Raise if something exists at a location right now."""
    if not location.missing and location.folder.status(location.name):
        hint = "Move it away first."
        if location.is_folder:
            hint = "Give the whole new path, with its name."
        raise ConflictError(f"{location.path!r} already exists.", hint)


def _check_names_a_file(path: str) -> None:
    """Raise if a path, as it was typed, ends in a slash."""
    if path.endswith(("/", os.sep)):
        raise InvalidInputError(f"{path!r} names a directory.", "Add the file's name.")


def _lock_key(location: Location) -> str:
    """Return the key that locks a file. All the hard links to one file share a key."""
    status = location.status
    if status and status.st_nlink > 1 and not location.is_folder:
        return f"{status.st_dev}:{status.st_ino}"
    return folded(location.path)


def _sample_both_ends(file: BinaryIO, size: int) -> bytes:
    """Return enough of a file's start and end to detect its encoding and line ends."""
    head = file.read(SAMPLE_BYTES) if size > rewriting.APPEND_WINDOW_BYTES else b""
    return head + rewriting.read_window(file, size)


def _encoding_of(location: Location, data: bytes) -> Encoding:
    """Return the encoding of a file's content, or raise if it is not text."""
    encoding = None if data.startswith(b"%PDF-") else detect(data)  # a PDF can look like text
    if not encoding:
        raise InvalidInputError(
            f"{location.path!r} is not a text file, and writing text would ruin it.",
            "To replace it anyway, delete it first.",
        )
    return encoding


def _encode_like(location: Location, old: bytes, content: str) -> tuple[bytes, Encoding, str]:
    """Encode `content` like the file's `old` bytes. Return it with the encoding and line end.

    Content that has CRs of its own keeps its line ends.
    """
    encoding = _encoding_of(location, old)
    ending = "\n"
    if "\r" not in content:
        ending = line_end(old[:SAMPLE_BYTES].decode(encoding.codec, "replace"))
    text = content.removeprefix("\ufeff") if encoding.bom else content
    return encode(text.replace("\n", ending), encoding), encoding, ending
