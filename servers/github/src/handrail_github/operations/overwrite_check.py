"""Refuse a change that would discard text which the caller has not seen."""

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

    async def check_nothing_is_lost(self, change: FileChange) -> None:
        """Raise ConflictError if the change is based on an older version, or on part of a file."""
        path = change.git_path
        if self._is_based_on_other_version(change):
            if path in self.entries:
                raise ConflictError(
                    f"{path!r} has changed since it was read: {self.branch!r} has another version.",
                    f"Nothing was committed. Read it with ref={self.branch!r}, then try again.",
                )
            # The file is not here, and only new content could bring it back. An edit or a deletion
            # is refused later, with the plainer reason that there is no such file.
            if change.content is not None:
                await self._check_was_not_deleted(path)
        if change.content is not None:
            self._check_was_not_read_in_part(path)

    def has_changed_since_read(self, path: str) -> bool:
        """Return whether the caller last read a version of the file other than this commit's.

        Return False if the caller never read the file, since there is then nothing to compare.
        """
        last_seen = self.repo.github.last_seen
        refs = [self.branch]
        if self.is_default_branch:
            # A read that named no branch was also a read of this one, and is kept under this key.
            refs.append(DEFAULT_BRANCH)
        seen_sha = last_seen.file_sha(self.repo.full_name, refs, path)
        if seen_sha is None:  # It may have been read at a commit, or before the branch was made.
            seen_sha = last_seen.file_sha(self.repo.full_name, [ANY_REF], path)
        return seen_sha is not None and seen_sha != self.file_sha(path)

    def file_sha(self, path: str) -> str:
        """Return the sha of a file in this commit, or NO_FILE if it is not there."""
        return self.entries[path].text("sha") if path in self.entries else NO_FILE

    def _is_based_on_other_version(self, change: FileChange) -> bool:
        """Return whether the change was written for a version that this commit does not have."""
        if change.sha:  # The caller has said which version it read.
            return not self.file_sha(change.git_path).startswith(change.sha.strip().lower())
        if not change.replaces_whole_file:  # An edit or a new mode keeps what others have changed.
            return False
        return self.has_changed_since_read(change.git_path)

    def _check_was_not_read_in_part(self, path: str) -> None:
        """Raise ConflictError if the caller has read some of the file's lines, but not all."""
        lines = self.repo.github.last_seen.lines_read(self.file_sha(path))
        if lines and lines.read_count < lines.line_count:
            raise ConflictError(
                f"only {lines.read_count:,} of the {lines.line_count:,} lines of {path!r} were"
                " read, so whole content would drop the rest. Nothing was committed.",
                "Give push_files edits, or read the rest. To discard the file, delete it first.",
            )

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
