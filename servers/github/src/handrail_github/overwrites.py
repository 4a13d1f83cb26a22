"""Whole content, or a deletion, would undo what was committed since the file was read."""

from dataclasses import dataclass

from handrail_core import ConflictError
from handrail_github.changes import Change
from handrail_github.github import Repo
from handrail_github.records import Record
from handrail_github.sightings import ABSENT, ANY_REF, DEFAULT_BRANCH


@dataclass
class Base:
    """The commit that changes go on top of, with its entries for the paths that they name."""

    repo: Repo
    branch: str
    is_default: bool
    head: str
    entries: dict[str, Record]

    async def check_nothing_is_undone(self, change: Change) -> None:
        path = change.clean_path
        if change.sha:
            is_current = self._sha(path).startswith(change.sha.strip().lower())
        else:
            is_current = not change.replaces_all or self.was_seen(path)
        if is_current:
            return
        if path in self.entries:
            raise ConflictError(
                f"{path!r} has changed since it was read: {self.branch!r} has another version.",
                f"Nothing was committed. Read it with ref={self.branch!r}, then repeat the call.",
            )
        if change.content is not None:
            await self._check_not_deleted(path)

    async def _check_not_deleted(self, path: str) -> None:
        """A file that this branch never had is a copy from another, and undoes nothing."""
        history = await self.repo.page("/commits", 1, 1, {"sha": self.head, "path": path})
        if history.items:
            self.repo.github.sightings.note_file(str(self.repo), self.branch, path, ABSENT)
            raise ConflictError(
                f"{path!r} was deleted from {self.branch!r}, in {history.items[0].text('sha')}.",
                "Nothing was committed. get_commit shows why. To bring the file back all the same,"
                " repeat the call with no sha.",
            )

    def was_seen(self, path: str) -> bool:
        """Whether the caller knows this version of a file, or has never read the file at all."""
        names = [self.branch, DEFAULT_BRANCH] if self.is_default else [self.branch]
        seen = self.repo.github.sightings.file(str(self.repo), names, path)
        if seen is None:  # it may have been read by a commit's sha, or before the branch was made
            seen = self.repo.github.sightings.file(str(self.repo), [ANY_REF], path)
        return seen in (None, self._sha(path))

    def _sha(self, path: str) -> str:
        return self.entries[path].text("sha") if path in self.entries else ABSENT
