"""Every change to the disk: checked against the rules, locked, journalled, and only then made."""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple

from handrail_core import ConflictError, DeniedError, InvalidInputError, Jail
from handrail_core.errors import from_os_error
from handrail_core.sandbox.folder import HERE
from handrail_core.sandbox.location import Location
from handrail_core.sandbox.names import plain_path
from handrail_core.sandbox.rules import Access, folded, lies_in
from handrail_core.text.decoding import SAMPLE_BYTES, UTF8, Encoding, detect, line_end
from handrail_core.text.editing import Edit, Edited, apply_edits, encode
from handrail_filesystem import rewriting, subtrees
from handrail_filesystem.journal import Change, Journal
from handrail_filesystem.subtrees import Entry, Totals

CHANGE = Access.READ | Access.WRITE
"""What cannot be read cannot be replaced or removed either."""
MOVE_EFFORT = 32 << 20
"""Undoing a move destroys nothing, so a huge folder is not read whole to tell if it changed."""
_BLOCK = 4096


class Claim(NamedTuple):
    """The arguments of `Jail.locate`."""

    path: str
    access: Access
    follow: bool = True


@dataclass
class Written:
    """What `write_file` did, and in which form."""

    path: str
    action: str
    size: int
    encoding: Encoding = UTF8
    line_end: str = "\n"


@dataclass
class Writer:
    """The changes that can be made in one jail."""

    jail: Jail
    journal: Journal

    @contextmanager
    def claim(self, *claims: Claim) -> Iterator[list[Location]]:
        """Lock some paths, and locate them as they are once no one else is at them."""

        def locate(stack: ExitStack) -> list[Location]:
            return [
                stack.enter_context(self.jail.locate(path, access, follow=follow))
                for path, access, follow in claims
            ]

        with ExitStack() as stack:
            keys = [_lock_key(location) for location in locate(stack)]
        with self.journal.locked(*keys), ExitStack() as stack:
            locations = locate(stack)
            try:
                yield locations
            except OSError as error:  # of a move, either end may be the cause
                raise from_os_error(error, " -> ".join(at.path for at in locations)) from error

    def write(self, path: str, content: str, *, append: bool = False) -> Written:
        with self.claim(Claim(path, Access.WRITE)) as [at]:
            if not at.status:
                _check_names_a_file(path)
                data = encode(content, UTF8)
                change = Change(
                    "create", at.path, subtrees.fingerprint_of(data), parents=len(at.missing)
                )
                with self.journal.recording(change), with_parents(at):
                    rewriting.replace(at, data)
                return Written(at.path, "Created", len(data))
            with self.jail.locate(path, CHANGE), rewriting.open_to_change(at) as file:
                if append:
                    size = at.status.st_size
                    head = file.read(SAMPLE_BYTES if size > rewriting.APPEND_WINDOW else 0)
                    old = head + rewriting.read_window(file, size)
                else:
                    old = rewriting.read_to_change(file)
            data, encoding, ending = _in_form_of(at, old, content)
            if append:
                rewriting.append(self.journal, at, data)
                return Written(at.path, "Appended to", len(data), encoding, ending)
            rewriting.rewrite(self.journal, at, "write", old, data := encoding.bom + data)
            return Written(at.path, "Overwrote", len(data), encoding, ending)

    def edit(
        self, path: str, edits: Sequence[Edit], *, dry_run: bool = False
    ) -> tuple[str, Edited]:
        with self.claim(Claim(path, CHANGE)) as [at]:
            with rewriting.open_to_change(at) as file:
                old = rewriting.read_to_change(file)
            edited = apply_edits(old, _encoding_of(at, old), edits)
            if edited.data != old and not dry_run:
                rewriting.rewrite(self.journal, at, "edit", old, edited.data)
            return at.path, edited

    def make_folder(self, path: str) -> tuple[str, bool]:
        """Its path, and whether it had to be made."""
        with self.claim(Claim(path, Access.WRITE)) as [at]:
            if at.is_folder:
                return at.path, False
            check_vacant(at)
            change = Change(
                "mkdir", at.path, subtrees.fingerprint_of(None), parents=len(at.missing)
            )
            with self.journal.recording(change), with_parents(at):
                at.folder.make_folder(at.name)
            return at.path, True

    def move(self, source: str, destination: str) -> tuple[str, str]:
        claims = Claim(source, CHANGE, follow=False), Claim(destination, Access.WRITE, follow=False)
        with self.claim(*claims) as [old, new]:
            self.check_move(old, new, destination, CHANGE)
            fingerprint = subtrees.fingerprint(entry(old), MOVE_EFFORT)
            change = Change("move", new.path, fingerprint, old.path, len(new.missing))
            with self.journal.recording(change), with_parents(new):
                subtrees.move(entry(old), entry(new))
            return old.path, new.path

    def copy(self, source: str, destination: str) -> tuple[str, Totals]:
        claims = Claim(source, Access.READ), Claim(destination, Access.WRITE, follow=False)
        with self.claim(*claims) as [old, new]:
            totals = self._check_transfer(old, new, destination, Access.READ)
            parents = len(new.missing)
            with with_parents(new), subtrees.staged_copy(entry(old), new.folder) as staged:
                change = Change("copy", new.path, subtrees.fingerprint(staged), parents=parents)
                with self.journal.recording(change):
                    check_vacant(new)
                    staged.folder.rename(staged.name, *entry(new))
            return new.path, totals

    def delete(self, path: str, *, recursive: bool = False) -> tuple[str, Totals]:
        with self.claim(Claim(path, CHANGE, follow=False)) as [at]:
            self.check_not_a_root(at)

            def check(below: str) -> None:
                if below and not recursive:
                    raise ConflictError(f"{at.path!r} is not empty.", "Set recursive=true.")
                self.jail.check(at.path + below, CHANGE)

            totals = subtrees.survey(entry(at), check)
            size = totals.size + totals.entries * _BLOCK
            with self.journal.recording(Change("delete", at.path), size=size) as number:
                subtrees.move(entry(at), self.journal.vault(number))
            return at.path, totals

    def check_move(self, old: Location, new: Location, typed: str, access: Access) -> None:
        self.check_not_a_root(old)
        # A change of case, or of an accent's form, finds the source itself at the destination.
        name = os.path.basename(plain_path(typed).rstrip("/"))
        if new.status and new.folder.path == old.folder.path and name not in ("", ".", ".."):
            with old.folder.enter(HERE, listing=True) as folder, folder.scan() as found:
                free = all(each.name != name for each in found)
            if free and os.path.samestat(old.existing(), new.status):
                new.name, new.path, new.status = name, new.folder.path_of(name), None
        self._check_transfer(old, new, typed, access)

    def check_not_a_root(self, at: Location) -> None:
        at.existing()
        if any(lies_in(folded(root.path), folded(at.path), "/") for root in self.jail.roots):
            raise DeniedError(f"{at.path!r} is, or holds, one of the allowed directories.")

    def _check_transfer(self, old: Location, new: Location, typed: str, access: Access) -> Totals:
        """What is guarded may go along with its folder, as long as it stays guarded."""
        if stat.S_ISREG(old.existing().st_mode):
            _check_names_a_file(typed)
        if lies_in(new.path, old.path):
            raise InvalidInputError("the destination is the source, or inside the source.")
        if new.status:
            check_vacant(new)

        def check(below: str) -> None:
            before, after = old.path + below, new.path + below
            for rule in self.jail.rules:
                was, will_be = rule.matches(folded(before)), rule.matches(folded(after))
                if was and rule.forbids & access and (not will_be or Access.SEE in rule.forbids):
                    raise rule.refusal(self.jail.display(before))
                if will_be and not was and Access.WRITE in rule.forbids:
                    raise rule.refusal(self.jail.display(after))

        return subtrees.survey(entry(old), check)


def entry(at: Location) -> Entry:
    return Entry(at.folder, at.name)


def check_vacant(at: Location) -> None:
    if not at.missing and at.folder.status(at.name):
        hint = "Give the whole new path, with its name." if at.is_folder else "Move it away first."
        raise ConflictError(f"{at.path!r} already exists.", hint)


@contextmanager
def with_parents(at: Location) -> Iterator[None]:
    depth = len(at.trail)
    try:
        at.make_parents()
        yield
    except BaseException:
        remove_parents(at, len(at.trail) - depth)
        raise


def remove_parents(at: Location, most: int) -> None:
    """Those that are empty."""
    with suppress(OSError):
        for _ in range(most):
            name = os.path.basename(at.folder.path)
            if at.step_back():
                at.folder.remove_folder(name)


def _check_names_a_file(typed: str) -> None:
    if typed.endswith(("/", os.sep)):
        raise InvalidInputError(f"{typed!r} names a directory.", "Add the file's name.")


def _lock_key(at: Location) -> str:
    if at.status and at.status.st_nlink > 1 and not at.is_folder:
        return f"{at.status.st_dev}:{at.status.st_ino}"
    return folded(at.path)


def _encoding_of(at: Location, data: bytes) -> Encoding:
    if data.startswith(b"%PDF-") or not (encoding := detect(data)):
        raise InvalidInputError(
            f"{at.path!r} is not a text file, and writing text would ruin it.",
            "To replace it all the same, delete it first.",
        )
    return encoding


def _in_form_of(at: Location, old: bytes, content: str) -> tuple[bytes, Encoding, str]:
    """`content` in the file's encoding; and with its line ends, unless it has CRs of its own."""
    encoding = _encoding_of(at, old)
    ending = (
        "\n" if "\r" in content else line_end(old[:SAMPLE_BYTES].decode(encoding.codec, "replace"))
    )
    text = content.removeprefix("\ufeff") if encoding.bom else content
    return encode(text.replace("\n", ending), encoding), encoding, ending
