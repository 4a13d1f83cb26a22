"""Remember what each caller has seen of files, pull requests and pending reviews.

Writes consult this, so that they do not undo, merge or approve changes that came in later.
"""

import itertools
from typing import NamedTuple

from handrail_core.last_seen import SeenVersions

DEFAULT_BRANCH = ""
"""The ref of a read that named no branch. Git does not allow this as a real name."""
ANY_REF = "*"
"""The ref under which the latest read on any branch is kept. Git does not allow it either."""
NO_FILE = ""
"""The sha of a file that does not exist."""

_Key = tuple[str, ...]


class _Entry(NamedTuple):
    """A sha that was seen. A later entry has a higher `sequence`."""

    sequence: int
    sha: str


class LinesRead(NamedTuple):
    """The lines of one version of a file that a caller was shown."""

    line_count: int
    ranges: frozenset[range]

    @property
    def read_count(self) -> int:
        """How many different lines were shown. The ranges may overlap."""
        total = 0
        next_unread = 1
        for lines in sorted(self.ranges, key=lambda lines: lines.start):
            total += len(range(max(lines.start, next_unread), lines.stop))
            next_unread = max(next_unread, lines.stop)
        return total


class LastSeen:
    """The shas of files and of pull request heads. Past a limit, the oldest are forgotten."""

    def __init__(self) -> None:
        self._entries: SeenVersions[_Entry] = SeenVersions()
        self._lines: SeenVersions[LinesRead] = SeenVersions()
        self._drafts: SeenVersions[bool] = SeenVersions()
        self._sequence = itertools.count()

    def record_file(self, repo: str, ref: str, path: str, sha: str) -> None:
        """Record that the caller saw this version of a file on a branch, tag or commit."""
        self._store(_file_key(repo, ref, path), sha)

    def file_sha(self, repo: str, refs: list[str], path: str) -> str | None:
        """Return the sha that the caller saw last on any of `refs`, or None if it saw none."""
        keys = [_file_key(repo, ref, path) for ref in refs]
        entries = [entry for key in keys if (entry := self._entries.get(key))]
        if not entries:
            return None
        return max(entries, key=lambda entry: entry.sequence).sha

    def record_lines(self, sha: str, lines: range, line_count: int) -> None:
        """Record that the caller was shown these lines of the file with this sha."""
        earlier = self.lines_read(sha)
        ranges = earlier.ranges if earlier else frozenset()
        self._lines.record(sha, LinesRead(line_count, ranges | {lines}))

    def record_edit(self, old_sha: str, new_sha: str) -> None:
        """Record an edit of a file, which shows the caller no more of it than it had read."""
        if earlier := self.lines_read(old_sha):
            self._lines.record(new_sha, earlier)

    def lines_read(self, sha: str) -> LinesRead | None:
        """Return what the caller has read of the file with this sha, or None if it read none."""
        return self._lines.get(sha)

    def record_draft(self, review_id: int, text: str) -> None:
        """Record that the caller wrote, or was shown, a text of a pending review."""
        self._drafts.record((review_id, hash(text.strip())), version=True)

    def knows_draft(self, review_id: int, text: str) -> bool:
        """Return whether the caller wrote, or was shown, this text of a pending review."""
        return bool(self._drafts.get((review_id, hash(text.strip()))))

    def record_head(self, repo: str, number: int, sha: str) -> None:
        """Record that the caller saw a pull request with this head commit."""
        self._store(_head_key(repo, number), sha)

    def record_own_commit(self, sha: str, parent_sha: str) -> None:
        """Record that the caller itself made a commit on top of `parent_sha`."""
        self._store(_parent_key(sha), parent_sha)

    def knows_head(self, repo: str, number: int, head_sha: str) -> bool:
        """Return False if someone else has pushed to a pull request since the caller read it."""
        seen = self._entries.get(_head_key(repo, number))
        if seen is None:
            return True
        # Walk back over the caller's own commits, which it knows without reading them.
        sha = head_sha
        while sha != seen.sha:
            parent = self._entries.get(_parent_key(sha))
            if parent is None:
                return False
            sha = parent.sha
        return True

    def _store(self, key: _Key, sha: str) -> None:
        """Store a sha as the newest entry."""
        self._entries.record(key, _Entry(next(self._sequence), sha))


def _file_key(repo: str, ref: str, path: str) -> _Key:
    """Return the key for a file on a ref."""
    return ("file", repo.lower(), ref.removeprefix("refs/heads/"), path)


def _head_key(repo: str, number: int) -> _Key:
    """Return the key for a pull request's head."""
    return ("head", repo.lower(), str(number))


def _parent_key(sha: str) -> _Key:
    """Return the key for the parent of one of the caller's own commits."""
    return ("parent", sha.lower())
