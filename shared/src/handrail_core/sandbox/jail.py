"""The path jail: files are reached only from the roots, by descriptor, a component at a time.

If a path is checked and then opened, someone can swap a folder for a link in between. So the kernel
is never given a whole path: the roots are held open, and `..` and links are resolved here.

    jail = Jail([Root("~/Downloads")])
    with jail.open("report.pdf") as file: ...
    with jail.create("shots/home.png") as file: file.write(png)

A resolved path has one spelling on every system: the disk's own names, with `/` between them.
Every method blocks on the disk, and raises the errors of `handrail_core.errors`.
"""

import copy
import errno
import os
import posixpath
import stat
import weakref
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import BinaryIO

from handrail_core.errors import (
    ConflictError,
    DeniedError,
    HandrailError,
    InvalidInputError,
    NotFoundError,
    UnavailableError,
    from_os_error,
)
from handrail_core.sandbox import names
from handrail_core.sandbox.atomic import copy_metadata, replacing
from handrail_core.sandbox.folder import HERE, Folder, is_folder, is_link, os_error
from handrail_core.sandbox.protected import default_rules
from handrail_core.sandbox.rules import (
    CHECKED_BYTES,
    Access,
    Rule,
    RuleError,
    folded,
    lies_in,
    with_slashes,
)

MAX_LINKS = 40


@dataclass(frozen=True)
class Root:
    """A folder that a `Jail` may use, with all that is in it.

    `path` may start with `~`. With `read_only`, nothing in the folder can be changed.
    """

    path: str
    read_only: bool = False


class Jail:
    """Opens and creates files only inside some folders, whatever path a model sends.

    A relative path starts at the first root. Where roots are nested, the innermost one decides
    whether writing is allowed.

    Args:
        roots: The folders that may be used.
        rules: What is off limits even there. By default, secrets cannot be read, what other
            programs run unasked cannot be written, and Handrail's own state is closed.
    """

    def __init__(self, roots: Sequence[Root], rules: Sequence[Rule] | None = None) -> None:
        held = ExitStack()
        # A call still running keeps the jail, and so its descriptors, alive.
        self.close = weakref.finalize(self, held.close)
        self._root_folders: dict[str, Folder] = {}
        self._roots_ignoring_case: dict[str, Folder] = {}  # the same, by their folded paths
        self.refused_roots: dict[str, HandrailError] = {}
        """The roots that the system's privacy settings keep from us, each with its error."""
        real: dict[str, Root] = {}
        for root in roots:
            given = with_slashes(os.path.abspath(names.plain_path(root.path)))
            if refusal := _privacy_refusal(given):
                self.refused_roots[given] = refusal
                continue
            folder = held.enter_context(Folder.at(given))
            # A root can be entered by the path that was given, or by its real path.
            entrances = {given: folder, folder.path: folder}
            self._root_folders |= entrances
            if folder.ignores_case():
                self._roots_ignoring_case |= {folded(path): folder for path in entrances}
            if root.read_only or folder.path not in real:
                real[folder.path] = Root(folder.path, root.read_only)
        self.roots = tuple(real.values())
        self.rules = tuple(default_rules() if rules is None else rules)

    def open(self, path: str) -> BinaryIO:
        """Open a regular file for reading."""
        with self.locate(path) as location:
            return location.open()

    @contextmanager
    def create(self, path: str, *, overwrite: bool = False) -> Iterator[BinaryIO]:
        """Yield a new file to write, creating its parent folders.

        The file appears whole when the block ends, or not at all.
        """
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
        """Find where `path` is or would be, and check `access`. Use the result in a `with`.

        With `follow=False`, a link at the end of the path is located itself.
        """
        location = Location(self, path)
        try:
            self._resolve(location, access, follow=follow)
            self.check(location.path, access)
        except BaseException as error:
            location.__exit__(type(error), error, None)
            raise
        return location

    def _resolve(self, location: "Location", access: Access, *, follow: bool) -> None:
        """Move `location` along its path, one name at a time, following links inside the roots."""
        first_root = self.roots[0].path if self.roots else ""
        start, parts = names.split(os.path.join(first_root, names.plain_path(location.path)))
        ahead = deque(parts)
        self._enter_root(location, start or "/", ahead)
        links_followed = 0
        while ahead:
            name = ahead.popleft()
            if name == os.pardir:
                if not location.step_back():
                    self._enter_root(location, os.path.dirname(location.folder.path), ahead)
                continue
            try:
                target = location.step(name, last=not ahead, follow=follow)
            except OSError:
                # The error must not reveal an entry that is hidden.
                self.check(location.folder.path_of(name), Access.SEE)
                raise
            if target is None:
                continue
            # A link that is named like a secret counts as one, wherever it leads.
            location.links.append("/".join([location.folder.path_of(name), *ahead]))
            self.check(location.links[-1], access)
            links_followed += 1
            if links_followed > MAX_LINKS:
                raise os_error(errno.ELOOP, name)
            start, parts = names.split(target)
            ahead.extendleft(reversed(parts))
            if start:
                self._enter_root(location, start, ahead)
        location.settle()

    def _enter_root(self, location: "Location", outside: str, ahead: deque[str]) -> None:
        """Go from the absolute path `outside` along the names `ahead`, until a root is reached.

        Outside the roots a path is only text: nothing there is opened or looked at.
        """
        start, parts = names.split(outside)
        ahead.extendleft(reversed(parts))
        path = start or "/"
        while not (root_folder := self._root_at(path)):
            if path in self.refused_roots:
                raise self.refused_roots[path].with_traceback(None)
            if not ahead:
                allowed = ", ".join(root.path for root in self.roots) or "none"
                problem = f"{location.path!r} leads outside the allowed directories."
                raise DeniedError(problem, f"Allowed: {allowed}")
            name = ahead.popleft()
            path = os.path.dirname(path) if name == os.pardir else posixpath.join(path, name)
        if not root_folder.is_still_at_its_path():
            raise UnavailableError(
                f"{root_folder.path!r} was moved, deleted or replaced after the server started.",
                "The user must restart the server.",
            )
        location.start_at(root_folder)

    def _root_at(self, path: str) -> Folder | None:
        """Return the root that an absolute path names, in any spelling that its disk takes."""
        return self._root_folders.get(path) or self._roots_ignoring_case.get(folded(path))

    def ignores_case(self, path: str) -> bool:
        """Return whether a resolved path is in a root whose disk takes `a` and `A` for one name."""
        return any(lies_in(folded(path), root) for root in self._roots_ignoring_case)

    def comparable(self, path: str) -> str:
        """Return one text for all the spellings of a resolved path that its disk takes for it.

        This is for paths that may not exist now, and so have no spelling on the disk.
        """
        return folded(path) if self.ignores_case(path) else path

    def check(self, path: str, access: Access) -> None:
        """Refuse this access to a resolved path, if a rule or a read-only root forbids it."""
        if rule := self.rule_against(path, access):
            raise self.refusal(rule, path)
        if Access.WRITE in access and (root := self.root_of(path)) and root.read_only:
            raise DeniedError(f"{root.path!r} is read-only.", "The server was started that way.")

    def refusal(self, rule: Rule, path: str) -> RuleError:
        """Build the error for a resolved path that a rule forbids."""
        error = rule.refusal(self.display(path))
        if rule.user_may_waive:
            error.waivable_path = path
        return error

    def waiving(self, path: str) -> "Jail":
        """Return a view of this jail in which the user has allowed writing to a resolved path.

        The view uses this jail's open folders, so this jail must outlive it.
        """
        allowed = folded(path)

        def waived(rule: Rule) -> Rule:
            def matches(other: str) -> object:
                return not lies_in(other, allowed) and rule.matches(other)

            return replace(rule, matches=matches) if rule.user_may_waive else rule

        view = copy.copy(self)
        view.rules = tuple(map(waived, self.rules))
        return view

    def rule_against(self, path: str, access: Access) -> Rule | None:
        """Return the first rule that forbids this access to a resolved path."""
        path = folded(path)
        for rule in self.rules:
            if rule.forbids & access and rule.matches(path):
                return rule
        return None

    def hidden(self, folder: Folder, entries: list[str]) -> set[str]:
        """Return those of a folder's entries that must not be seen."""
        hiding_rules = [rule for rule in self.rules if Access.SEE in rule.forbids]
        if not hiding_rules:
            return set()
        prefix = folder.path_of("")
        paths = [folded(prefix + entry) for entry in entries]
        found: set[str] = set()
        for rule in hiding_rules:
            if rule.may_match is None or rule.may_match(paths):
                pairs = zip(entries, paths, strict=True)
                found.update(entry for entry, path in pairs if rule.matches(path))
        return found

    def rule_against_content(self, path: str, head: bytes) -> Rule | None:
        """Return the first rule that forbids reading a file, given its first `CHECKED_BYTES`."""
        for rule in self.rules:
            if rule.matches_content and rule.matches_content(folded(path), head[:CHECKED_BYTES]):
                return rule
        return None

    def root_of(self, path: str) -> Root | None:
        """Return the innermost root that holds a resolved path.

        A read-only root is compared without case, so that another spelling cannot get around it.
        """
        ignores_case = self.ignores_case(path)
        around = [
            root
            for root in self.roots
            if lies_in(path, root.path)
            or ((root.read_only or ignores_case) and lies_in(folded(path), folded(root.path)))
        ]
        return max(around, key=lambda root: root.path.rstrip("/").count("/"), default=None)

    def display(self, path: str) -> str:
        """Return the shortest text that names a resolved path, for a reply."""
        first = self.roots[0].path
        if not lies_in(path, first):
            return path
        relative = path[len(first) :].lstrip("/") or HERE
        would_be_misread = relative.startswith(("~", "file:", '"'))
        return f"./{relative}" if would_be_misread else relative


def _privacy_refusal(root: str) -> HandrailError | None:
    """Return the error for a folder that macOS closes to the host's app, such as Documents."""
    try:
        os.scandir(root).close()
    except OSError as error:
        if error.errno == errno.EPERM:
            return from_os_error(error, root)
    return None


class Location(AbstractContextManager["Location"]):
    """Where a path leads in the jail: a `name` in an open `folder`.

    The folder is held open until the `with` block ends, so the path cannot come to lead elsewhere.
    An `OSError` in the block becomes one of our errors, with this path in it.
    """

    def __init__(self, jail: Jail, typed: str) -> None:
        self.jail = jail
        self.path = typed
        """The path as it was typed. Once located, it is absolute and free of links."""
        self.name = HERE
        self.status: os.stat_result | None = None
        """The status of what was there when it was located, or None if nothing was."""
        self.missing: list[str] = []
        """The folders between `folder` and `name` that do not exist yet."""
        self.links: list[str] = []
        """The other paths by which this place was reached, one for each link on the way."""
        self.trail: list[Folder] = []
        """The root, and each folder from there down."""

    @property
    def folder(self) -> Folder:
        """The deepest folder on the way that exists."""
        return self.trail[-1]

    @property
    def is_folder(self) -> bool:
        """Whether a folder is here."""
        return bool(self.status and is_folder(self.status))

    def existing(self) -> os.stat_result:
        """Return the status of what is here. If nothing is, raise and suggest a similar name."""
        if self.status:
            return self.status
        first_missing, *rest = (*self.missing, self.name)
        for name in names.nearest(self.folder, first_missing):
            if not self.jail.rule_against(self.folder.path_of(name), Access.SEE):
                meant = self.jail.display(self.folder.path_of("/".join([name, *rest])))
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
            head = file.read(CHECKED_BYTES)
            for path in (self.path, *self.links):
                if rule := self.jail.rule_against_content(path, head):
                    raise self.jail.refusal(rule, path)
            file.seek(0)
            on_error.pop_all()
        return file

    def make_parents(self) -> None:
        """Create the folders on the way that do not exist yet."""
        while self.missing:
            with suppress(FileExistsError):
                self.folder.make_folder(self.missing[0])
            self.trail.append(self.folder.enter(self.missing.pop(0)))

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self.start_at(None)
        if isinstance(error, OSError):
            raise from_os_error(error, self.path) from error

    # The jail calls the rest while it follows a path.

    def start_at(self, root: Folder | None) -> None:
        """Close the folders on the way, and start again from a root."""
        for folder in self.trail[1:]:
            folder.close()
        self.trail = [root] if root else []

    def step(self, name: str, *, last: bool, follow: bool) -> str | None:
        """Go on to `name`. If it is a link to follow, stay and return its target instead."""
        status = None if self.missing else self.folder.status(name)
        if not (status or self.missing) and (real_name := names.lookalike(self.folder, name)):
            name = real_name
            status = self.folder.status(name)
        elif status:
            name = self.folder.name_on_disk(name)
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
        """Go to the parent. Return False if this is already a root."""
        if self.missing:
            self.missing.pop()
        elif len(self.trail) > 1:
            self.trail.pop().close()
        else:
            return False
        return True

    def settle(self) -> None:
        """Finish locating: set `name`, `status` and `path`. A root is named `.` in itself."""
        if self.missing:
            self.name = self.missing.pop()
        elif not self.status:
            if len(self.trail) > 1:
                self.name = os.path.basename(self.folder.path)
                self.step_back()
            self.status = self.folder.status(self.name)
        self.path = self.folder.path_of("/".join([*self.missing, self.name]))
