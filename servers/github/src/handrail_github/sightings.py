"""What a caller last saw, so that no write undoes, merges or approves what came since."""

import hashlib
import itertools
from collections import OrderedDict

from handrail_core import current_call

_MOST_KEPT = 10_000
DEFAULT_BRANCH = ""
"""Stands for the branch of a read that named none."""
ANY_REF = "*"
"""Stands for the latest read, wherever it was. Git allows neither as a name."""
ABSENT = ""
"""The sha of a file that is not there."""


class Sightings:
    """Shas of files and of pull requests' heads. Past a limit, the oldest are forgotten."""

    def __init__(self) -> None:
        self._shas: OrderedDict[tuple[str, ...], tuple[int, str]] = OrderedDict()
        self._order = itertools.count()

    def note_file(self, repo: str, branch: str, path: str, sha: str) -> None:
        self._note(_key("file", repo, branch.removeprefix("refs/heads/"), path), sha)

    def file(self, repo: str, names: list[str], path: str) -> str | None:
        """The latest sighting on a branch that goes by any of these names."""
        keys = {_key("file", repo, name.removeprefix("refs/heads/"), path) for name in names}
        noted = [self._shas[key] for key in keys if key in self._shas]
        return max(noted)[1] if noted else None

    def note_head(self, repo: str, number: int, sha: str) -> None:
        self._note(_key("head", repo, str(number)), sha)

    def note_own_commit(self, sha: str, parent: str) -> None:
        self._note(_key("parent", sha), parent)

    def knows_head(self, repo: str, number: int, head: str) -> bool:
        """Whether nobody else has pushed since the pull request was read, if it ever was."""
        _, seen = self._shas.get(_key("head", repo, str(number)), (0, head))
        while head != seen and (key := _key("parent", head)) in self._shas:
            _, head = self._shas[key]
        return head == seen

    def _note(self, key: tuple[str, ...], sha: str) -> None:
        self._shas[key] = next(self._order), sha
        self._shas.move_to_end(key)
        if len(self._shas) > _MOST_KEPT:
            self._shas.popitem(last=False)


def _key(kind: str, owner: str, *names: str) -> tuple[str, ...]:
    """`owner` is a repository or a commit, either of which may be written in any case."""
    return current_call().caller, kind, owner.lower(), *names


def blob_sha(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
