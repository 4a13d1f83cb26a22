"""Rules that put some paths off limits even inside the roots. `protected` has the usual ones."""

import enum
import os
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from handrail_core.errors import DeniedError

CHECKED_BYTES = 64 << 10
"""How much of a file's start a rule sees, to judge the file by its content."""


class Access(enum.IntFlag):
    """What a caller wants to do with a path."""

    SEE = 1
    """Learn that it exists, and its size and times."""
    READ = 2
    WRITE = 4
    ALL = SEE | READ | WRITE


@dataclass(frozen=True)
class Rule:
    """Forbids some access to the paths that it `matches`. It is given each path `folded`."""

    forbids: Access
    matches: Callable[[str], object]
    reason: str
    hint: str = ""
    matches_content: Callable[[str, bytes], object] | None = None
    """Given a file's path and its first bytes, says whether the file must not be read."""
    may_match: Callable[[list[str]], object] | None = None
    """A quick check of many paths at once. It is false only if none of them matches."""
    user_may_waive: bool = False
    """Whether the user, when asked, can allow one write in spite of this rule."""

    def refusal(self, path: str) -> "RuleError":
        """Build the error for a path that this rule forbids."""
        return RuleError(f"{path!r} {self.reason}.", self.hint)


class RuleError(DeniedError):
    """A rule refused a path."""

    waivable_path: str | None = None
    """The resolved path, if the user can allow this one write to it."""


# HFS+ ignores these characters when it compares names.
_IGNORABLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def with_slashes(path: str) -> str:
    """Return a path with `/` between its names, as the jail's paths have. Windows takes it too."""
    return path.replace(os.sep, "/")


def folded(path: str) -> str:
    """Return one form for all the spellings that some file system treats as the same path."""
    path = with_slashes(path)
    if path.isascii():
        return path.lower()
    return unicodedata.normalize("NFC", _IGNORABLE.sub("", path).casefold())


def lies_in(path: str, folder: str) -> bool:
    """Return whether `path` is `folder` or is inside it. `/data2` is not inside `/data`."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def keep_out(path: str, reason: str) -> Rule:
    """Build a rule that hides a file or a folder completely."""
    own = folded(os.path.realpath(path))
    return Rule(
        Access.ALL,
        lambda other: lies_in(other, own),
        reason,
        may_match=lambda others: own in "\0".join(others),
    )
