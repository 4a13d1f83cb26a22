"""What git ignores, worked out folder by folder on the way down."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from handrail_core.files.globs import ignore_file
from handrail_core.sandbox.folder import Folder

GIT = ".git"
IGNORE_FILE = ".gitignore"
_MAX_RULES_BYTES = 256 << 10


@dataclass(frozen=True)
class Ignores:
    """The ignore rules that apply in one folder. Outside a repository there are none."""

    personal: str = ""
    """The user's own rules, which apply in every repository."""
    layers: tuple[tuple[str, str], ...] = ()
    """Each file of rules, outermost first: the folder that it applies from, and its text."""
    ignore_case: bool = False
    """Git ignores case in its rules where the disk does."""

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
        return replace(ignores, ignore_case=ignore_case)

    def inside(self, folder: Folder) -> Self:
        """Return the rules in `folder`, given that these are its parent's."""
        layers = self.layers
        with suppress(OSError):
            if folder.status(GIT):  # a repository starts here, so outer rules end
                layers = ((folder.path, self.personal),)
                with folder.enter(GIT) as git, git.enter("info") as info:
                    layers += ((folder.path, _read(info, "exclude")),)
        if layers:
            with suppress(OSError):
                layers += ((folder.path, _read(folder, IGNORE_FILE)),)
        return replace(self, layers=layers)

    def select(self, path: str, names: Sequence[str], *, folders: bool) -> set[str]:
        """Return which of these names, in the folder at `path`, are ignored."""
        ignored: set[str] = set()
        for base, text in self.layers:
            if not text:
                continue
            below_base = path[len(base) :]
            prefix = f"{below_base}/".lstrip("/")
            rules = ignore_file(text, ignore_case=self.ignore_case)
            rules.update(ignored, prefix, names, folders=folders)
        if GIT in names:
            ignored.add(GIT)
        return ignored


def _read(folder: Folder, name: str) -> str:
    """Read a file of ignore rules."""
    with folder.open_file(name) as file:
        return file.read(_MAX_RULES_BYTES).decode("utf-8-sig", "replace")
