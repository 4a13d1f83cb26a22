"""Refuse a change that would undo what others have committed since the caller read the file."""

from dataclasses import dataclass

from handrail_core import ConflictError
from handrail_github.access import Repo
from handrail_github.guards.last_seen import ANY_REF, DEFAULT_BRANCH, NO_FILE
from handrail_github.operations.file_change import FileChange
from handrail_github.records import Record


@dataclass
class BaseCommit:
    """The commit that a new commit will be made on top of."""

    repo: Repo
    branch: str
    is_default_branch: bool
    sha: str
    entries: dict[str, Record]
    """Its tree entries for the paths to be changed, and for their parent folders."""

    async def check_nothing_is_undone(self, change: FileChange) -> None:
        """Raise ConflictError if the change is based on an older version of its file.

        Edits need no check unless they give a sha, because they keep the rest of the file.
        """
        path = change.git_path
        if change.sha:
            is_safe = self._file_sha(path).startswith(change.sha.strip().lower())
        else:
            is_safe = not change.replaces_whole_file or not self.has_changed_since_read(path)
        if is_safe:
            return
        if path in self.entries:
            raise ConflictError(
                f"{path!r} has changed since it was read: {self.branch!r} has another version.",
                f"Nothing was committed. Read it with ref={self.branch!r}, then repeat the call.",
            )
        if change.content is not None:
            await self._check_was_not_deleted(path)

    def has_changed_since_read(self, path: str) -> bool:
        """Return whether the caller last read another version of the file. If it read none, no."""
        last_seen = self.repo.github.last_seen
        refs = [self.branch, DEFAULT_BRANCH] if self.is_default_branch else [self.branch]
        seen_sha = last_seen.file_sha(self.repo.full_name, refs, path)
        if seen_sha is None:  # It may have been read at a commit, or before the branch was made.
            seen_sha = last_seen.file_sha(self.repo.full_name, [ANY_REF], path)
        return seen_sha is not None and seen_sha != self._file_sha(path)

    async def _check_was_not_deleted(self, path: str) -> None:
        """Raise ConflictError if this branch once had the file, so that writing it would revive it.

        If the branch never had it, the file is a copy from another branch and undoes nothing.
        """
        history = await self.repo.get_page("/commits", 1, 1, {"sha": self.sha, "path": path})
        if not history.items:
            return
        # The error tells the caller of the deletion, so a second attempt is allowed.
        self.repo.github.last_seen.record_file(self.repo.full_name, self.branch, path, NO_FILE)
        raise ConflictError(
            f"{path!r} was deleted from {self.branch!r}, in {history.items[0].text('sha')}.",
            "Nothing was committed. get_commit shows why. To bring the file back anyway,"
            " repeat the call with no sha.",
        )

    def _file_sha(self, path: str) -> str:
        """Return the sha of a file in this commit, or NO_FILE if it is not there."""
        return self.entries[path].text("sha") if path in self.entries else NO_FILE
