"""Gives each caller its sessions: one over stdio, and over HTTP a few that expire."""

from __future__ import annotations

import asyncio
import itertools
import secrets
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

import anyio

from handrail_browser.dom.pdfs import Pdfs
from handrail_browser.dom.refs import Refs
from handrail_browser.launch.browsers import Browsers
from handrail_browser.network.boundary import Origin
from handrail_browser.session.files import Files
from handrail_browser.session.session import Session
from handrail_browser.session.window import Window
from handrail_browser.settings import Settings
from handrail_core import NotFoundError, Options, RateLimitedError, current_call
from handrail_core.documents import DocumentReader
from handrail_core.sandbox.network import Zone

MAX_SESSIONS_PER_CALLER = 4
_MAX_REMEMBERED_CALLERS = 10_000
_HANDLE_BYTES = 12
_EXPIRY_CHECKS_PER_IDLE_TIME = 10


class _Key(NamedTuple):
    """Identifies a session. It includes the caller, so a handle is useless to anyone else."""

    caller: str
    handle: str
    """Empty for the caller's default session."""


@dataclass
class _Entry:
    """A session, and what is needed to tell when it is idle."""

    session: Session
    last_used: float
    active_calls: int = 0


class SessionPool:
    """All sessions of a server, and their browsers."""

    def __init__(self, settings: Settings, options: Options) -> None:
        self.settings = settings
        self._options = options
        self._browsers = Browsers(settings, shared=options.remote)
        self._documents = DocumentReader()
        self._entries: dict[_Key, _Entry] = {}
        self._ref_counters: dict[str, Iterator[int]] = {}

    @asynccontextmanager
    async def lifespan(self, _server: object = None) -> AsyncIterator[None]:
        """Expire idle sessions while the server runs, and close everything when it stops."""
        expiry = asyncio.create_task(self._expire_idle_sessions()) if self._options.remote else None
        try:
            yield
        finally:
            if expiry:
                expiry.cancel()
            with anyio.CancelScope(shield=True):
                for key in list(self._entries):
                    await self._end(key)
                await self._browsers.close()
                self._documents.close()

    async def zone_to_ask_about(self, origin: Origin) -> Zone | None:
        """Return an origin's zone if only the user's consent is missing to open it."""
        gate = self._browsers.of(current_call().caller).gate
        policy = self.settings.boundary.public_policy
        return await gate.hosts.zone_to_ask_about(origin, policy) if gate else None

    def create(self) -> str:
        """Start another session for the current caller, and return its handle."""
        handle = secrets.token_urlsafe(_HANDLE_BYTES)
        self._start(_Key(current_call().caller, handle))
        return handle

    @asynccontextmanager
    async def use(self, handle: str) -> AsyncIterator[Session]:
        """Lock and provide the caller's session with this handle, or else its default session."""
        key = _Key(current_call().caller, handle)
        if handle and key not in self._entries:
            hint = "It may have expired. Leave session out, or call browser_new_session."
            raise NotFoundError("you have no such session.", hint)
        entry = self._entries.get(key) or self._start(key)
        entry.active_calls += 1
        try:
            async with entry.session.lock:
                entry.session.closed = False
                yield entry.session
        finally:
            entry.active_calls -= 1
            entry.last_used = time.monotonic()
            if self._options.remote and entry.session.closed and not entry.active_calls:
                await self._end(key)

    def _start(self, key: _Key) -> _Entry:
        """Add a session, unless the caller or the server already has too many."""
        callers_sessions = [other for other in self._entries if other.caller == key.caller]
        if len(callers_sessions) >= MAX_SESSIONS_PER_CALLER:
            raise RateLimitedError(
                f"you have {MAX_SESSIONS_PER_CALLER} sessions, which is the most for one caller.",
                "End one with browser_close.",
            )
        if len(self._entries) >= self.settings.max_sessions:
            raise RateLimitedError("all of the server's sessions are taken.", "Try again later.")
        files = Files(self.settings, self._options, key.caller)
        window = Window(self._browsers.of(key.caller), self.settings, files)
        refs = Refs(self._ref_counter(key.caller))
        session = Session(window, refs, Pdfs(self._documents), self.settings)
        self._entries[key] = _Entry(session, time.monotonic())
        return self._entries[key]

    def _ref_counter(self, caller: str) -> Iterator[int]:
        """Return the counter that a caller's sessions share, so that no ref fits two of them."""
        # Removing the entry and adding it again moves it to the end.
        counter = self._ref_counters.pop(caller, itertools.count(1))
        self._ref_counters[caller] = counter
        if len(self._ref_counters) > _MAX_REMEMBERED_CALLERS:
            oldest = next(iter(self._ref_counters))
            del self._ref_counters[oldest]
        return counter

    async def _end(self, key: _Key) -> None:
        """Close a session and remove it, with its temporary files."""
        if entry := self._entries.pop(key, None):
            await entry.session.close()
            entry.session.files.remove_temporary_folder()
            if all(other.caller != key.caller for other in self._entries):
                await self._browsers.release(key.caller)

    async def _expire_idle_sessions(self) -> None:
        """End each session that has not been used for --session-idle, until cancelled."""
        max_idle_seconds = self.settings.session_idle
        while True:
            await anyio.sleep(max_idle_seconds / _EXPIRY_CHECKS_PER_IDLE_TIME)
            for key, entry in list(self._entries.items()):
                idle_seconds = time.monotonic() - entry.last_used
                if not entry.active_calls and idle_seconds > max_idle_seconds:
                    await self._end(key)
