"""Track whether private content has been read, since a later public write could leak it."""

from collections.abc import Awaitable, Callable

from handrail_core import HandrailError
from handrail_github.async_helpers import run_together

_MAX_UNCHECKED_REPOS = 500


class PrivateReads:
    """Remembers which repositories were read.

    A read only records the repository's name. To save requests, GitHub is asked whether it is
    private only when a write comes. With `assume_private`, every public write counts as a risk.
    """

    def __init__(self, *, assume_private: bool) -> None:
        self._known_risk = "something private may have been read" if assume_private else ""
        self._unchecked_repos: set[str] = set()

    def record(self, name: str, *, private: bool | None = None) -> None:
        """Record a read from `name`. `private` is None if its visibility is not known yet."""
        if self._known_risk or private is False:
            return
        if private:
            self._known_risk = f"private content of {name} was read"
        elif len(self._unchecked_repos) < _MAX_UNCHECKED_REPOS:
            self._unchecked_repos.add(name.lower())
        else:
            self._known_risk = "too many repositories were read to tell if one is private"

    async def leak_risk(self, target: str, is_private: Callable[[str], Awaitable[bool]]) -> str:
        """Return why a public write to the repository `target` could be a leak, or "" if not.

        `is_private` asks GitHub about one repository. If it fails, that counts as a risk.
        """
        failed_lookups: list[str] = []

        async def look_up(name: str) -> None:
            """Ask whether one repository is private, and record the answer or the failure."""
            try:
                private = await is_private(name)
            except HandrailError:
                failed_lookups.append(name)
            else:
                self.record(name, private=private)
                self._unchecked_repos.discard(name)

        if not self._known_risk:
            # What was read from the target itself cannot leak by being written back to it.
            others = sorted(self._unchecked_repos - {target.lower()})
            await run_together(*(look_up(name) for name in others))
        if self._known_risk:
            return self._known_risk
        if failed_lookups:
            return f"{min(failed_lookups)} was read, and may be private"
        return ""
