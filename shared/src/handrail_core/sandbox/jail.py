"""The path jail: files are reached only from the roots, by descriptor, a component at a time.

Checking a path and then opening it loses to whoever swaps a folder for a link in between. So the
kernel is never given a path: the roots are held open, and `..` and links are resolved here.

    jail = Jail([Root("~/Downloads")])
    with jail.open("report.pdf") as file: ...
    with jail.create("shots/home.png") as file: file.write(png)

Every method blocks on the disk, and raises the errors of `handrail_core.errors`.
"""

import errno
import os
import stat
import weakref
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO

from handrail_core.errors import (
    ConflictError,
    DeniedError,
    InvalidInputError,
    NotFoundError,
    from_os_error,
)
from handrail_core.sandbox import names
from handrail_core.sandbox.atomic import copy_metadata, replacing
from handrail_core.sandbox.folder import HERE, Folder, is_link, os_error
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

    def locate(self, path: str, access: Access = Access.READ, *, follow: bool = True) -> "Location":
        """Find where `path` is, or would be. Unless told to `follow`, a last link is itself."""
        location = Location(self, path)
        try:
            self._resolve(location, access, follow=follow)
            self.check(location.path, access)
        except BaseException as error:
            location.__exit__(type(error), error, None)
            raise
        return location

    def _resolve(self, at: "Location", access: Access, *, follow: bool) -> None:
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

    def _enter_root(self, at: "Location", outside: str, ahead: list[str]) -> None:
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
        at.start_at(door)

    def check(self, path: str, access: Access) -> None:
        """Refuse this access to a resolved path, if a rule or a read-only root forbids it."""
        if rule := self.rule_against(path, access):
            raise rule.refusal(self.display(path))
        if Access.WRITE in access and (root := self.root_of(path)) and root.read_only:
            raise DeniedError(f"{root.path!r} is read-only.", "The server was started so.")

    def rule_against(self, path: str, access: Access) -> Rule | None:
        path = folded(path)
        return next((r for r in self.rules if r.forbids & access and r.matches(path)), None)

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


class Location(AbstractContextManager["Location"]):
    """A `name` in an open `folder`. An `OSError` in its block is mapped, and names its path."""

    def __init__(self, jail: Jail, typed: str) -> None:
        self.jail = jail
        self.path = typed
        """Absolute and free of links, once located."""
        self.name = HERE
        self.status: os.stat_result | None = None
        """Of what was there when it was located."""
        self.missing: list[str] = []
        """The folders between `folder` and `name` that do not exist yet."""
        self.trail: list[Folder] = []
        """The root, and each folder from there down."""

    @property
    def folder(self) -> Folder:
        return self.trail[-1]

    @property
    def is_folder(self) -> bool:
        return bool(self.status and stat.S_ISDIR(self.status.st_mode) and not is_link(self.status))

    def existing(self) -> os.stat_result:
        if self.status:
            return self.status
        absent, *rest = (*self.missing, self.name)
        for name in names.nearest(self.folder, absent):
            if not self.jail.rule_against(self.folder.path_of(name), Access.SEE):
                meant = self.jail.display(self.folder.path_of(os.sep.join([name, *rest])))
                raise NotFoundError(f"{self.path!r} does not exist.", f"Did you mean {meant!r}?")
        there = self.jail.display(self.folder.path)
        raise NotFoundError(f"{self.path!r} does not exist.", f"List {there!r} to see what does.")

    def open(self, flags: int = os.O_RDONLY) -> BinaryIO:
        """Open the regular file that is here, unless its content is forbidden."""
        if self.is_folder:
            raise os_error(errno.EISDIR, self.name)
        if not stat.S_ISREG(self.existing().st_mode):
            raise InvalidInputError(f"{self.path!r} is a pipe, a socket or a device, not a file.")
        with ExitStack() as on_error:
            file = on_error.enter_context(self.folder.open_file(self.name, flags))
            if rule := self.jail.rule_against_content(file.read(2048)):
                raise rule.refusal(self.jail.display(self.path))
            file.seek(0)
            on_error.pop_all()
        return file

    def make_parents(self) -> None:
        while self.missing:
            with suppress(FileExistsError):
                self.folder.make_folder(self.missing[0])
            self.trail.append(self.folder.enter(self.missing.pop(0)))

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.start_at(None)
        if isinstance(error, OSError):
            raise from_os_error(error, self.path) from error

    # The moves by which the jail gets here.

    def start_at(self, root: Folder | None) -> None:
        for folder in self.trail[1:]:
            folder.close()
        self.trail = [root] if root else []

    def step(self, name: str, *, last: bool, follow: bool) -> str | None:
        """Go on to `name`; or, if it is a link to follow, stay and return its target."""
        status = None if self.missing else self.folder.status(name)
        if not (status or self.missing) and (alike := names.lookalike(self.folder, name)):
            name, status = alike, self.folder.status(alike)
        if not status:
            self.missing.append(name)
        elif is_link(status) and (follow or not last):
            return self.folder.read_link(name)
        elif last:
            self.name, self.status = name, status
        else:
            self.trail.append(self.folder.enter(name))
        return None

    def step_back(self) -> bool:
        """Go to the parent. False at the top of a root."""
        if self.missing:
            self.missing.pop()
        elif len(self.trail) > 1:
            self.trail.pop().close()
        else:
            return False
        return True

    def settle(self) -> None:
        """Name the end of the path. A root is `.` in itself, and all else a name in its parent."""
        if self.missing:
            self.name = self.missing.pop()
        elif not self.status:
            if len(self.trail) > 1:
                self.name = os.path.basename(self.folder.path)
                self.step_back()
            self.status = self.folder.status(self.name)
        self.path = self.folder.path_of(os.sep.join([*self.missing, self.name]))
