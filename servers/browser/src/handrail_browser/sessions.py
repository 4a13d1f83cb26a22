"""Who has which session. Over stdio there is one; over HTTP they are bounded, and expire."""

from __future__ import annotations

import asyncio
import itertools
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from handrail_browser.chromium import Chromium
from handrail_browser.files import Files
from handrail_browser.refs import Refs
from handrail_browser.session import Session
from handrail_browser.settings import Settings
from handrail_browser.tabs import Tabs
from handrail_core import NotFoundError, Options, RateLimitedError, current_call

MOST_FOR_A_CALLER = 4
_REMEMBERED_CALLERS = 10_000


@dataclass
class _Lease:
    session: Session
    last_used: float
    calls: int = 0


class Sessions:
    """Keyed by caller and handle, so a handle is worth nothing to anyone else."""

    def __init__(self, settings: Settings, options: Options) -> None:
        self._settings = settings
        self._options = options
        self._browsers = {
            local: Chromium(settings, local=local, shared=options.remote) for local in (False, True)
        }
        self._leases: dict[tuple[str, str], _Lease] = {}
        self._numberings: dict[str, Iterator[int]] = {}

    @asynccontextmanager
    async def running(self, _: object = None) -> AsyncIterator[None]:
        """The server's lifespan."""
        expiry = asyncio.create_task(self._expire()) if self._options.remote else None
        try:
            yield
        finally:
            if expiry:
                expiry.cancel()
            with anyio.CancelScope(shield=True):
                for key in list(self._leases):
                    await self._end(key)
                for browser in self._browsers.values():
                    await browser.close()

    def create(self) -> str:
        handle = secrets.token_urlsafe(12)
        self._begin((current_call().caller, handle))
        return handle

    @asynccontextmanager
    async def use(self, handle: str) -> AsyncIterator[Session]:
        """The caller's session of this handle, or with none its default session."""
        key = current_call().caller, handle
        if handle and key not in self._leases:
            hint = "It may have expired. Leave session out, or call browser_new_session."
            raise NotFoundError("you have no such session.", hint)
        lease = self._leases.get(key) or self._begin(key)
        lease.calls += 1
        try:
            async with lease.session.lock:
                lease.session.closed = False
                yield lease.session
        finally:
            lease.calls -= 1
            lease.last_used = time.monotonic()
            if self._options.remote and lease.session.closed and not lease.calls:
                await self._end(key)

    def _begin(self, key: tuple[str, str]) -> _Lease:
        caller, _ = key
        if sum(owner == caller for owner, _ in self._leases) >= MOST_FOR_A_CALLER:
            problem = f"you have {MOST_FOR_A_CALLER} sessions, which is the most for one caller."
            raise RateLimitedError(problem, "End one with browser_close.")
        if len(self._leases) >= self._settings.max_sessions:
            raise RateLimitedError("all of the server's sessions are taken.", "Try again later.")
        files = Files(self._settings, self._options, caller)
        tabs = Tabs(self._browsers, self._settings.boundary, files)
        session = Session(tabs, Refs(self._numbering(caller)), self._options.max_output)
        self._leases[key] = lease = _Lease(session, time.monotonic())
        return lease

    def _numbering(self, caller: str) -> Iterator[int]:
        """One count for all of a caller's sessions, so that no ref fits two of them."""
        self._numberings[caller] = numbers = self._numberings.pop(caller, itertools.count(1))
        if len(self._numberings) > _REMEMBERED_CALLERS:
            del self._numberings[next(iter(self._numberings))]
        return numbers

    async def _end(self, key: tuple[str, str]) -> None:
        if lease := self._leases.pop(key, None):
            await lease.session.close()
            lease.session.files.discard_temporary()

    async def _expire(self) -> None:
        idle = self._settings.session_idle
        while True:
            await asyncio.sleep(idle / 10)
            for key, lease in list(self._leases.items()):
                if not lease.calls and time.monotonic() - lease.last_used > idle:
                    await self._end(key)
