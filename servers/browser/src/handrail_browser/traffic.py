"""One tab's requests: the log of them, and which ones an action is still waiting for."""

from __future__ import annotations

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from handrail_browser import driver

LOG_LENGTH = 1000
_ENDLESS = ("eventsource", "media", "websocket", "ping")
DATA = ("fetch", "xhr", "document")
"""The types of request that carry a page's content, as against its static files."""


@dataclass
class Exchange:
    """A request, numbered for good, and what came of it."""

    number: int
    request: driver.Request
    visit: int
    """Which of the tab's documents made it."""
    response: driver.Response | None = None


class Traffic:
    """Fed by the page's events."""

    def __init__(self, page: driver.Page) -> None:
        self.log: deque[Exchange] = deque(maxlen=LOG_LENGTH)
        self.visit = 0
        self.status = 0
        """Of the document that is shown."""
        self.events = 0
        """Rises whenever a request of the present action starts or ends."""
        self.pending: dict[driver.Request, Exchange] = {}
        """What the present action started, and is not finished."""
        self.navigating_since: float | None = None
        self.promised = False
        """The page has asked for a navigation, which has not reached the network yet."""
        self.arrived = False
        """A new document is there, and has not been waited for."""
        self._page = page
        self._open: dict[driver.Request, Exchange] = {}
        self._acting = False
        self._next_status = 0
        self._repeats: Counter[str] = Counter()
        self._changed = asyncio.Event()
        page.on("request", self._started)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        page.on("framenavigated", self._committed)
        page.on("close", lambda _: self._stop_navigating())

    def begin_action(self) -> None:
        if not self._acting:
            self.pending, self._acting = {}, True

    def end_action(self) -> None:
        self._acting = self.promised = False
        self._repeats = Counter({path: 2 for path, times in self._repeats.items() if times > 1})

    def unanswered(self) -> list[Exchange]:
        """The action's requests for data that have no answer yet, and do not look like polls."""
        return [
            exchange
            for request, exchange in self.pending.items()
            if request.resource_type in DATA
            and exchange.response is None
            and self._repeats[_path(request)] <= 1
        ]

    async def until(self, reached: Callable[[], object], seconds: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not reached():
                    self._changed.clear()
                    await self._changed.wait()

    def wake(self) -> None:
        self._changed.set()

    def _is_main(self, request: driver.Request) -> bool:
        return request.is_navigation_request() and request.frame is self._page.main_frame

    def _started(self, request: driver.Request) -> None:
        if request.is_navigation_request():
            self.promised = False
        if self._is_main(request):
            self.navigating_since = self.navigating_since or time.monotonic()
            self.visit += request.redirected_from is None
        number = self.log[-1].number + 1 if self.log else 1
        self._open[request] = exchange = Exchange(number, request, self.visit)
        self.log.append(exchange)
        if request.resource_type in DATA and len(self._repeats) < LOG_LENGTH:
            # What is asked for twice in one action, or with no action at all, is a poll.
            self._repeats[_path(request)] += 1 if self._acting else 2
        if self._acting and request.resource_type not in _ENDLESS and not is_favicon(request.url):
            self.pending[request] = exchange
            self.events += 1
        self.wake()

    def _answered(self, response: driver.Response) -> None:
        if exchange := self._open.get(response.request):
            exchange.response = response
        if self._is_main(response.request):
            self._next_status = response.status
        self.wake()

    def _ended(self, request: driver.Request) -> None:
        self._open.pop(request, None)
        if self.pending.pop(request, None):
            self.events += 1
        newest = not any(map(self._is_main, self._open))
        if request.failure and self._is_main(request) and newest:
            # Unless it was given up, as for a download, Chromium's error page is yet to come.
            self.promised = "ERR_ABORTED" not in request.failure
            self._stop_navigating()
        self.wake()

    def _committed(self, frame: driver.Frame) -> None:
        self.promised = False
        if frame is self._page.main_frame and (self.navigating_since is None or self._next_status):
            if self._next_status:
                self.status, self.arrived = self._next_status, True
                # The last document's requests die with it, and some never say so.
                for requests in (self._open, self.pending):
                    for request in [old for old in requests if not self._is_main(old)]:
                        del requests[request]
                self._repeats.clear()
            self._stop_navigating()
        self.wake()

    def _stop_navigating(self) -> None:
        self.navigating_since, self._next_status = None, 0
        self.wake()


def is_favicon(url: str) -> bool:
    return url.endswith("/favicon.ico")


def _path(request: driver.Request) -> str:
    return request.url.partition("?")[0]
