"""Gives each caller a browser of its own.

All pages of one browser report through one pipe. A page that floods its console would hold up the
calls of everyone who shared it.
"""

from handrail_browser.launch.chromium import Chromium
from handrail_browser.settings import Settings


class Browsers:
    """The browsers in use, and one spare, so that a caller who comes back waits for no launch."""

    def __init__(self, settings: Settings, *, shared: bool) -> None:
        self._settings = settings
        self._shared = shared
        self._by_caller: dict[str, Chromium] = {}
        self._spare: Chromium | None = None

    def of(self, caller: str) -> Chromium:
        """Return a caller's browser. An attached browser is everyone's."""
        owner = "" if self._settings.endpoint else caller
        if owner not in self._by_caller:
            self._by_caller[owner] = self._spare or Chromium(self._settings, shared=self._shared)
            self._spare = None
        return self._by_caller[owner]

    async def release(self, caller: str) -> None:
        """Take back the browser of a caller who has no session left."""
        if self._settings.endpoint or caller not in self._by_caller:
            return
        older_spare, self._spare = self._spare, self._by_caller.pop(caller)
        if older_spare:
            await older_spare.close()

    async def close(self) -> None:
        """Stop every browser."""
        for browser in [*self._by_caller.values(), self._spare]:
            if browser:
                await browser.close()
