"""What git ignores, worked out folder by folder on the way down."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from handrail_core.files.globs import ignore_file
from handrail_core.files.tracked import tracked_paths
from handrail_core.sandbox.folder import Folder

GIT = ".git"
IGNORE_FILE = ".gitignore"
_MAX_RULES_BYTES = 256 << 10
_MAX_INDEX_BYTES = 32 << 20
_ANY_NAME = "a name that no rule was written for"


@dataclass(frozen=True)
class Ignores:
    """The ignore rules that apply in one folder. Outside a repository there are none."""

    personal: str = ""
    """The user's own rules, which apply in every repository."""
    layers: tuple[tuple[str, str], ...] = ()
    """Each file of rules, outermost first: the folder that it applies from, and its text."""
    ignore_case: bool = False
    """Git ignores case in its rules where the disk does."""
    index: bytes = b""
    """The repository's list of tracked files. It is parsed only once a rule matches."""
    only_tracked: bool = False
    """Whether this is inside an ignored folder, which was entered for its tracked files."""

    @classmethod
    def above(cls, root: str, *, ignore_case: bool = False) -> Self:
        """Return the rules that a root inherits from a repository around it.

        This reads outside the root, so call it before Landlock is set up.
        """
        ignores = cls()
        settings = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        with suppress(OSError):
            ignores = cls(Path(settings, "git", "ignore").read_text("utf-8-sig", "replace"))
        for parent in reversed(Path(root).parents):
            with suppress(OSError), Folder.at(str(parent)) as folder:
                ignores = ignores.inside(folder)
        # A repository of dotfiles in the home folder ignores everything, but is not about the root.
        if ignores.select(root, [_ANY_NAME], folders=False):
            ignores = cls(ignores.personal)
        return replace(ignores, ignore_case=ignore_case)

    def inside(self, folder: Folder) -> Self:
        """Return the rules in `folder`, given that these are its parent's."""
        layers, index, only_tracked = self.layers, self.index, self.only_tracked
        with suppress(OSError):
            if folder.status(GIT):  # a repository starts here, so outer rules end
                layers, index, only_tracked = ((folder.path, self.personal),), b"", False
                with suppress(OSError), folder.enter(GIT) as git, git.open_file("index") as file:
                    index = file.read(_MAX_INDEX_BYTES)
                with folder.enter(GIT) as git, git.enter("info") as info:
                    layers += ((folder.path, _read(info, "exclude")),)
        if layers:
            with suppress(OSError):
                layers += ((folder.path, _read(folder, IGNORE_FILE)),)
        return replace(self, layers=layers, index=index, only_tracked=only_tracked)

    def entering(self, path: str, name: str) -> Self:
        """Return the rules for a subfolder of the folder at `path`, before its own are read."""
        if self.index and self._matched(path, [name], folders=True):
            return replace(self, only_tracked=True)
        return self

    def select(self, path: str, names: Sequence[str], *, folders: bool) -> set[str]:
        """Return which of these names, in the folder at `path`, are ignored."""
        ignored = set(names) if self.only_tracked else self._matched(path, names, folders=folders)
        if ignored and self.index:
            repository, _ = self.layers[0]
            prefix = f"{path[len(repository) :]}/".lstrip("/")
            tracked = tracked_paths(self.index)
            ignored = {name for name in ignored if prefix + name not in tracked}
        if GIT in names:
            ignored.add(GIT)
        return ignored

    def _matched(self, path: str, names: Sequence[str], *, folders: bool) -> set[str]:
        """Return the names that the rules match, whether git tracks them or not."""
        ignored: set[str] = set()
        for base, text in self.layers:
            if not text:
                continue
            below_base = path[len(base) :]
            prefix = f"{below_base}/".lstrip("/")
            rules = ignore_file(text, ignore_case=self.ignore_case)
            rules.update(ignored, prefix, names, folders=folders)
        return ignored


def _read(folder: Folder, name: str) -> str:
    """Read a file of ignore rules."""
    with folder.open_file(name) as file:
        return file.read(_MAX_RULES_BYTES).decode("utf-8-sig", "replace")
