"""Walking a folder of the jail by descriptor. Links are listed, and never followed."""

import errno
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from handrail_core.calls import TimeBudget
from handrail_core.files.globs import BATCH_SIZE, Globs
from handrail_core.files.ignores import GIT, IGNORE_FILE, Ignores
from handrail_core.sandbox.folder import HERE, Folder, os_error
from handrail_core.sandbox.location import Location
from handrail_core.sandbox.rules import Access

MAX_DEPTH = 200
"""Each level holds a descriptor, and some systems give a process only 256."""
_EXAMPLES = 3


@dataclass(slots=True)
class Listing:
    """One folder's names, each kind sorted. `folder` is open until the walker moves on."""

    folder: Folder
    parts: tuple[str, ...]
    """The way here from the top of the walk."""
    ignores: Ignores | None
    folders: list[str]
    files: list[str]
    links: list[str]
    special: list[str]

    @property
    def prefix(self) -> str:
        return "/".join(self.parts) + "/" if self.parts else ""

    @property
    def entries(self) -> int:
        return len(self.folders) + len(self.files) + len(self.links) + len(self.special)


@dataclass
class Tally:
    """How many things were passed over for one reason, and the first few."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, example: str) -> None:
        self.count += 1
        if len(self.examples) < _EXAMPLES and example not in self.examples:
            self.examples.append(example)


class Walker(AbstractContextManager["Walker"]):
    """Leaves out what the jail hides, what `exclude` matches, and, given `ignores`, what git would.

    `ignores` are those that the root of `top` inherits: see `Ignores.above`.
    """

    def __init__(
        self, top: Location, ignores: Ignores | None = None, exclude: Globs | None = None
    ) -> None:
        top.existing()
        if ignores and top.name != HERE:
            for folder in top.trail:
                ignores = ignores.inside(folder)
        self._ignores = ignores
        self._exclude = exclude
        self.jail, self.path = top.jail, top.path
        self._always_judges = exclude or any(Access.SEE in rule.forbids for rule in top.jail.rules)
        self._open = [top.folder.enter(top.name, listing=True)]
        self._at: tuple[str, ...] = ()
        self.before_listing: Callable[[Folder], None] = lambda _: None
        """Where a watcher starts on each folder, so that no change can fall between the two."""
        self.budget = TimeBudget()
        self.ignored, self.unreadable, self.hidden = Tally(), Tally(), 0

    def __exit__(self, *_: object) -> None:
        while self._open:
            self._open.pop().close()

    def __iter__(self) -> Iterator[Listing]:
        """Depth first and in order, for as long as the call's time lasts."""
        top = self.top()
        yield top
        unvisited = [(top, iter(top.folders))]
        while unvisited and self.budget.keep_going(self._open[-1].path):
            parent, names = unvisited[-1]
            if (name := next(names, None)) is None:
                unvisited.pop()
            elif listing := self.visit(parent, name):
                yield listing
                unvisited.append((listing, iter(listing.folders)))

    def top(self) -> Listing:
        return self._list((), self._ignores)

    def visit(self, parent: Listing, name: str) -> Listing | None:
        """List a folder of any earlier listing, or note why it cannot be."""
        try:
            return self._list((*parent.parts, name), parent.ignores)
        except OSError as error:
            self.unreadable.add(f"{parent.prefix}{name}/ ({error.strerror})")
            return None

    def folder_of(self, listing: Listing) -> Folder:
        """The open folder of any earlier listing, until the walker moves on."""
        return self._go_to(listing.parts)

    def _go_to(self, parts: tuple[str, ...]) -> Folder:
        if len(parts) > MAX_DEPTH:
            raise os_error(errno.ENAMETOOLONG, parts[-1])
        while self._at != parts[: len(self._at)]:
            self._open.pop().close()
            self._at = self._at[:-1]
        for name in parts[len(self._at) :]:
            self._open.append(self._open[-1].enter(name, listing=True))
            self._at += (name,)
        return self._open[-1]

    def _list(self, parts: tuple[str, ...], ignores: Ignores | None) -> Listing:
        folder = self._go_to(parts)
        self.before_listing(folder)
        kinds = folders, files, _, _ = folder.names_by_kind()
        if ignores and (IGNORE_FILE in files or GIT in files or GIT in folders):
            ignores = ignores.inside(folder)
        listing = Listing(folder, parts, ignores, *kinds)
        if self._always_judges or (ignores and ignores.layers):
            for names in filter(None, kinds):
                self._sift(listing, names, folders=names is folders)
        return listing

    def _sift(self, listing: Listing, names: list[str], *, folders: bool) -> None:
        unwanted: set[str] = set()
        for at in range(0, len(names), BATCH_SIZE):
            unwanted |= self._unwanted(listing, names[at : at + BATCH_SIZE], folders=folders)
        if unwanted:
            names[:] = [name for name in names if name not in unwanted]

    def _unwanted(self, listing: Listing, names: list[str], *, folders: bool) -> set[str]:
        unwanted, path = self.jail.hidden(listing.folder, names), listing.folder.path
        self.hidden += len(unwanted)
        if self._exclude:
            unwanted |= self._exclude.select(listing.prefix, names, folders=folders)
        if listing.ignores:
            for name in sorted(listing.ignores.select(path, names, folders=folders) - unwanted):
                self.ignored.add(name + "/" * folders)
                unwanted.add(name)
        return unwanted
