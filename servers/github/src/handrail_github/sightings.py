"""The version of each file that a caller last saw, so that no newer one is overwritten."""

import hashlib
from collections import OrderedDict

from handrail_core.calls import current_call

_MOST_KEPT = 10_000
DEFAULT_BRANCH = ""
"""Stands for the branch of a read that named none."""
ANY_REF = "*"
"""Stands for the latest read, wherever it was. Git allows neither as a name."""


class Sightings:
    """Blob shas. Past a limit, the oldest are forgotten."""

    def __init__(self) -> None:
        self._shas: OrderedDict[tuple[str, ...], str] = OrderedDict()

    def note(self, repo: str, branch: str, path: str, sha: str) -> None:
        self._shas[key := _key(repo, branch, path)] = sha
        self._shas.move_to_end(key)
        if len(self._shas) > _MOST_KEPT:
            self._shas.popitem(last=False)

    def last(self, repo: str, branch: str, path: str) -> str | None:
        return self._shas.get(_key(repo, branch, path))


def _key(repo: str, branch: str, path: str) -> tuple[str, ...]:
    return current_call().caller, repo.lower(), branch.removeprefix("refs/heads/"), path


def blob_sha(data: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(data), data), usedforsecurity=False).hexdigest()
