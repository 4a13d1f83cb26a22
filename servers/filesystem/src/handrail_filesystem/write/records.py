"""What the undo journal holds. The fields are the stored format: see the README."""

import hashlib
import time
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Self

from handrail_core.sandbox.atomic import temporary_name
from handrail_core.sandbox.rules import with_slashes

Action = Literal[
    "create", "mkdir", "copy", "restore", "write", "edit", "append", "cut", "move", "delete"
]
"""Only an undo makes a `restore`, which reverses a delete, or a `cut`, which reverses an append."""


@dataclass(frozen=True)
class Change:
    """One change to one path."""

    action: Action
    path: str
    fingerprint: str = ""
    """A hash of what the change left at `path`, to tell later whether it has changed again."""
    origin: str = ""
    """Where a move came from."""
    parents: int = 0
    """How many folders were made on the way to `path`."""
    head: int = 0
    """For an append or a cut, the size without the added bytes."""
    tail: int = 0
    """For an append or a cut, how many bytes were added."""
    in_place: bool = False
    """Whether the file was overwritten in place, and not replaced by a rename."""
    base: str = ""
    """For an append or a cut, a hash of what comes just before the added bytes.

    For a write in place, a hash of the old file.
    """

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> Self:
        """Read a stored record. On Windows, format 1 has backslashes in its paths."""
        change = cls(**fields)
        return replace(change, path=with_slashes(change.path), origin=with_slashes(change.origin))

    @property
    def paths(self) -> tuple[str, ...]:
        """The changed path, followed by the origin if this is a move."""
        return (self.path, self.origin) if self.origin else (self.path,)


@dataclass(frozen=True)
class Step:
    """A change as the journal holds it. It is not `finished` if its server died making it."""

    number: int
    time: float
    change: Change
    finished: bool = False

    @property
    def temporary(self) -> str:
        """The name of this step's temporary files. It lets them be found again after a kill."""
        return temporary_name(hashlib.sha256(f"{self.number} {self.time}".encode()).hexdigest())


class Summary(NamedTuple):
    """How a job is named in a reply: by its first change, and how many more it has."""

    action: Action
    path: str
    origin: str
    more: int


@dataclass
class Job:
    """All the changes of one call, which one undo takes back."""

    id: int = 0
    """The number of its first step. It is 0 until there is one."""
    time: float = field(default_factory=lambda: time.time())  # noqa: PLW0108  (tests move the clock)
    session: str = ""
    """Names the process that made it."""
    is_undo: bool = False
    reverses: Summary | None = None
    """For an undo or a redo, the job that it all started with."""
    steps: list[Step] = field(default_factory=list)
    size: int = 0
    """The room that its steps take in the journal."""

    @property
    def summary(self) -> Summary:
        """How the job is named in a reply."""
        first = self.steps[0].change
        return self.reverses or Summary(first.action, first.path, first.origin, len(self.steps) - 1)

    @property
    def paths(self) -> list[str]:
        """Every path that the job changed."""
        return [path for step in self.steps for path in step.change.paths]
