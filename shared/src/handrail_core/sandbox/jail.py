"""The path jail: files are reached only from the roots, by descriptor, a component at a time.

Checking a path and then opening it loses to whoever swaps a folder for a link in between. So the
kernel is never given a path: the roots are held open, and `..` and links are resolved here.

    jail = Jail([Root("~/Downloads")])
    with jail.open("report.pdf") as file: ...
    with jail.create("shots/home.png") as file: file.write(png)

Every method blocks on the disk, and raises the errors of `handrail_core.errors`.
"""

import errno
import itertools
import os
import weakref
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import BinaryIO

from handrail_core.errors import ConflictError, DeniedError, UnavailableError
from handrail_core.sandbox import names
from handrail_core.sandbox.atomic import copy_metadata, replacing
from handrail_core.sandbox.folder import HERE, Folder, os_error
from handrail_core.sandbox.location import Location
from handrail_core.sandbox.rules import GIT_CONFIG, SECRETS, Access, Rule, folded, lies_in

MOST_LINKS = 40


@dataclass(frozen=True)
class Root:
    """A folder that may be used, with all that is in it."""

    path: str
    read_only: bool = False


class Jail:
    """Relative paths start at the first root. Of nested roots, the innermost decides on writing."""

    def __init__(
        self, roots: Sequence[Root], rules: Sequence[Rule] = (SECRETS, GIT_CONFIG)
    ) -> None:
        held = ExitStack()
        # A call still running keeps the jail, and so its descriptors, alive.
        self.close = weakref.finalize(self, held.close)
        self._doors: dict[str, Folder] = {}
        real: dict[str, Root] = {}
        for root in roots:
            given = os.path.abspath(names.plain_path(root.path))
            folder = held.enter_context(Folder.at(given))
            self._doors |= dict.fromkeys(map(os.path.normcase, (given, folder.path)), folder)
            if root.read_only or folder.path not in real:
                real[folder.path] = Root(folder.path, root.read_only)
        self.roots = tuple(real.values())
        self.rules = tuple(rules)

    def open(self, path: str) -> BinaryIO:
        """Open a regular file for reading."""
        with self.locate(path) as location:
            return location.open()

    @contextmanager
    def create(self, path: str, *, overwrite: bool = False) -> Iterator[BinaryIO]:
        """A file to write, with its parents. It appears whole when the block ends, or never."""
        with self.locate(path, Access.WRITE) as location:
            if location.status and not overwrite:
                raise ConflictError(f"{location.path!r} already exists.", "Choose another name.")
            location.make_parents()
            with replacing(location.folder, location.name) as file:
                if location.status:
                    with location.open() as old:
                        copy_metadata(old.fileno(), file.fileno())
                yield file

    def locate(self, path: str, access: Access = Access.READ, *, follow: bool = True) -> Location:
        """Find where `path` is, or would be. Unless told to `follow`, a last link is itself."""
        location = Location(self, path)
        try:
            self._resolve(location, access, follow=follow)
            self.check(location.path, access)
        except BaseException as error:
            location.__exit__(type(error), error, None)
            raise
        return location

    def _resolve(self, at: Location, access: Access, *, follow: bool) -> None:
        first_root = self.roots[0].path if self.roots else ""
        start, ahead = names.split(os.path.join(first_root, names.plain_path(at.path)))
        ahead.reverse()
        self._enter_root(at, start or os.sep, ahead)
        links = 0
        while ahead:
            if (name := ahead.pop()) == os.pardir:
                if not at.step_back():
                    self._enter_root(at, os.path.dirname(at.folder.path), ahead)
                continue
            try:
                target = at.step(name, last=not ahead, follow=follow)
            except OSError:
                self.check(at.folder.path_of(name), Access.SEE)  # or the error would tell of it
                raise
            if target is not None:
                # A link named like a secret is one, wherever it leads.
                self.check(os.path.join(at.folder.path_of(name), *reversed(ahead)), access)
                if (links := links + 1) > MOST_LINKS:
                    raise os_error(errno.ELOOP, name)
                start, more = names.split(target)
                ahead.extend(reversed(more))
                if start:
                    self._enter_root(at, start, ahead)
        at.settle()

    def _enter_root(self, at: Location, outside: str, ahead: list[str]) -> None:
        """Outside the roots a path is mere text: nothing there is opened, or even looked at."""
        start, behind = names.split(outside)
        outside = start or os.sep
        ahead.extend(reversed(behind))
        while not (door := self._doors.get(os.path.normcase(outside))):
            if not ahead:
                allowed = ", ".join(root.path for root in self.roots) or "none"
                problem = f"{at.path!r} leads outside the allowed directories."
                raise DeniedError(problem, f"Allowed: {allowed}")
            name = ahead.pop()
            outside = os.path.dirname(outside) if name == os.pardir else os.path.join(outside, name)
        if not door.is_still_at_its_path():
            raise UnavailableError(
                f"{door.path!r} has been moved, deleted or replaced since the server started.",
                "The user must restart the server.",
            )
        at.start_at(door)

    def check(self, path: str, access: Access) -> None:
        """Refuse this access to a resolved path, if a rule or a read-only root forbids it."""
        if rule := self.rule_against(path, access):
            raise rule.refusal(self.display(path))
        if Access.WRITE in access and (root := self.root_of(path)) and root.read_only:
            raise DeniedError(f"{root.path!r} is read-only.", "The server was started so.")

    def rule_against(self, path: str, access: Access) -> Rule | None:
        path = folded(path)
        return next((r for r in self.rules if r.matches(path) and r.forbids & access), None)

    def hidden(self, folder: Folder, entries: list[str]) -> set[str]:
        """Those of a folder's entries that must not be seen."""
        found: set[str] = set()
        for rule in self.rules:
            if Access.SEE in rule.forbids:
                inside = "\0" + os.path.join(folder.path, "")
                paths = folded(inside + inside.join(entries)).split("\0")[1:]
                if not rule.may_match or rule.may_match(paths):
                    found.update(itertools.compress(entries, map(rule.matches, paths)))
        return found

    def rule_against_content(self, head: bytes) -> Rule | None:
        return next((r for r in self.rules if r.content and r.content.match(head)), None)

    def root_of(self, path: str) -> Root | None:
        """The innermost root of a resolved path. No change of case gets around a read-only one."""
        around = [
            root
            for root in self.roots
            if lies_in(path, root.path)
            or (root.read_only and lies_in(folded(path), folded(root.path), "/"))
        ]
        return max(around, key=lambda root: root.path.rstrip(os.sep).count(os.sep), default=None)

    def display(self, path: str) -> str:
        """The shortest text that `locate` takes for a resolved path."""
        first = self.roots[0].path
        if not lies_in(path, first):
            return path
        relative = path[len(first) :].lstrip(os.sep) or HERE
        misread = relative.startswith(("~", "file:", '"'))
        return os.path.join(HERE, relative) if misread else relative
