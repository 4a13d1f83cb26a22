"""Where a path leads in the jail, held open so that it cannot come to lead elsewhere."""

import errno
import os
import stat
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import TYPE_CHECKING, BinaryIO

from handrail_core.errors import InvalidInputError, NotFoundError, from_os_error
from handrail_core.sandbox import names
from handrail_core.sandbox.folder import HERE, Folder, is_folder, is_link, os_error
from handrail_core.sandbox.rules import Access

if TYPE_CHECKING:
    from handrail_core.sandbox.jail import Jail


class Location(AbstractContextManager["Location"]):
    """A `name` in an open `folder`. An `OSError` in its block is mapped, and names its path."""

    def __init__(self, jail: "Jail", typed: str) -> None:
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
        return bool(self.status and is_folder(self.status))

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
            if rule := self.jail.rule_against_content(file.read(4096)):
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
