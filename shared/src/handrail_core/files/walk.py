"""Walking a folder of the jail by descriptor. Links are listed, and never followed."""

import errno
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from handrail_core.calls import TimeBudget
from handrail_core.errors import IN_THE_CLOUD, reason_for
from handrail_core.files.globs import BATCH_SIZE, Globs
from handrail_core.files.ignores import GIT, IGNORE_FILE, Ignores
from handrail_core.sandbox.folder import HERE, Folder, os_error
from handrail_core.sandbox.jail import Location
from handrail_core.sandbox.rules import Access

MAX_DEPTH = 200
"""Each level holds a descriptor, and some systems give a process only 256."""
_MAX_EXAMPLES = 3


@dataclass(slots=True)
class Listing:
    """One folder's names, each kind sorted. `folder` is open until the walker moves on."""

    folder: Folder
    parts: tuple[str, ...]
    """The names that lead here from the top of the walk."""
    ignores: Ignores | None
    folders: list[str]
    files: list[str]
    links: list[str]
    special: list[str]

    @property
    def prefix(self) -> str:
        """The folder's path below the top of the walk: empty, or ending in a slash."""
        return "/".join(self.parts) + "/" if self.parts else ""

    @property
    def entries(self) -> int:
        """How many names the folder has."""
        return len(self.folders) + len(self.files) + len(self.links) + len(self.special)


@dataclass
class Tally:
    """How many things were skipped for one reason, with the first few as examples."""

    count: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, example: str) -> None:
        """Count one more thing."""
        self.count += 1
        if len(self.examples) < _MAX_EXAMPLES and example not in self.examples:
            self.examples.append(example)


class Descent(AbstractContextManager["Descent"]):
    """The open folders from a top folder down to the one in use. It closes the top one too."""

    def __init__(self, top: Folder) -> None:
        self._open = [top]
        self._parts: tuple[str, ...] = ()

    def __exit__(self, *_: object) -> None:
        while self._open:
            self._open.pop().close()

    def go_to(self, parts: tuple[str, ...]) -> Folder:
        """Open the folder at `parts`, closing the open folders that are not on the way there."""
        if parts == self._parts:
            return self._open[-1]
        if len(parts) > MAX_DEPTH:
            raise os_error(errno.ENAMETOOLONG, parts[-1])
        while self._parts != parts[: len(self._parts)]:
            self._open.pop().close()
            self._parts = self._parts[:-1]
        for name in parts[len(self._parts) :]:
            self._open.append(self._open[-1].enter(name, listing=True))
            self._parts += (name,)
        return self._open[-1]


class Walker(AbstractContextManager["Walker"]):
    """Lists a folder and everything below it.

    It leaves out what the jail hides, what `exclude` matches and, if `ignores` are given, what git
    ignores. `ignores` are the rules that the root of `top` inherits: see `Ignores.above`.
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
        self.jail = top.jail
        self.path = top.path
        hides_entries = any(Access.SEE in rule.forbids for rule in top.jail.rules)
        self._has_filters = hides_entries or exclude is not None
        self.descent = Descent(top.folder.enter(top.name, listing=True))
        self.before_listing: Callable[[Folder], None] = lambda _: None
        """Called before each folder is listed. A watcher starts here, so that it misses nothing."""
        self.budget = TimeBudget()
        self.ignored = Tally()
        self.unreadable = Tally()
        self.hidden = 0

    def __exit__(self, *_: object) -> None:
        self.descent.__exit__()

    def __iter__(self) -> Iterator[Listing]:
        """Yield each folder's listing, depth first and in order, until the call's time runs out."""
        top = self.top()
        yield top
        unvisited = [(top, iter(top.folders))]
        while unvisited:
            parent, names = unvisited[-1]
            if not self.budget.keep_going(parent.folder.path):
                return
            if (name := next(names, None)) is None:
                unvisited.pop()
            elif listing := self.visit(parent, name):
                yield listing
                unvisited.append((listing, iter(listing.folders)))

    def top(self) -> Listing:
        """List the top folder."""
        return self._list((), self._ignores)

    def visit(self, parent: Listing, name: str) -> Listing | None:
        """List a subfolder of an earlier listing.

        If it cannot be read, count it and return None.
        """
        try:
            ignores = parent.ignores and parent.ignores.entering(parent.folder.path, name)
            return self._list((*parent.parts, name), ignores)
        except OSError as error:
            self.unreadable.add(f"{parent.prefix}{name}/ ({reason_for(error)})")
            return None

    def folder_of(self, listing: Listing) -> Folder:
        """Open the folder of an earlier listing again. It stays open until the walker moves on."""
        return self.descent.go_to(listing.parts)

    def downloaded(self, listing: Listing, names: list[str]) -> list[str]:
        """Return those of a listing's files that can be read without fetching them from the cloud.

        The others are counted as unreadable. Call this before reading files in bulk.
        """
        placeholders = self.folder_of(listing).placeholders(names) if names else set()
        for name in sorted(placeholders):
            self.unreadable.add(f"{listing.prefix}{name} ({IN_THE_CLOUD})")
        return [name for name in names if name not in placeholders] if placeholders else names

    def _list(self, parts: tuple[str, ...], ignores: Ignores | None) -> Listing:
        """List the folder at `parts`, without the names that are left out."""
        folder = self.descent.go_to(parts)
        self.before_listing(folder)
        folders, files, links, special = folder.names_by_kind()
        if ignores and (IGNORE_FILE in files or GIT in files or GIT in folders):
            ignores = ignores.inside(folder)
        listing = Listing(folder, parts, ignores, folders, files, links, special)
        if self._has_filters or (ignores and ignores.layers):
            self._remove_unwanted(listing, folders, folders=True)
            for names in (files, links, special):
                self._remove_unwanted(listing, names, folders=False)
        return listing

    def _remove_unwanted(self, listing: Listing, names: list[str], *, folders: bool) -> None:
        """Remove the hidden, excluded and ignored names from a list, in place."""
        unwanted: set[str] = set()
        for at in range(0, len(names), BATCH_SIZE):
            unwanted |= self._unwanted(listing, names[at : at + BATCH_SIZE], folders=folders)
        if unwanted:
            names[:] = [name for name in names if name not in unwanted]

    def _unwanted(self, listing: Listing, names: list[str], *, folders: bool) -> set[str]:
        """Return the hidden, excluded and ignored ones of some names, and count them."""
        unwanted = self.jail.hidden(listing.folder, names)
        self.hidden += len(unwanted)
        if self._exclude:
            unwanted |= self._exclude.select(listing.prefix, names, folders=folders)
        if listing.ignores:
            ignored = listing.ignores.select(listing.folder.path, names, folders=folders)
            for name in sorted(ignored - unwanted):
                self.ignored.add(f"{name}/" if folders else name)
                unwanted.add(name)
        return unwanted
