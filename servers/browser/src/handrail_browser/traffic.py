"""One tab's requests: the log of them, and what an action is still waiting for."""

from __future__ import annotations

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from handrail_browser import driver

LOG_LENGTH = 1000
DATA = ("fetch", "xhr", "document")
"""The types of request that carry a page's content, as against its static files."""
_ENDLESS = ("eventsource", "media", "websocket", "ping")


@dataclass
class Exchange:
    """A request, numbered for good, and what came of it."""

    number: int
    request: driver.Request
    visit: int
    """Which of the tab's documents it belongs to."""
    started: float = field(default_factory=time.monotonic)
    response: driver.Response | None = None

    @property
    def outcome(self) -> str:
        return f"HTTP {self.response.status}" if self.response else self.request.failure or ""


@dataclass
class Wake:
    """What one action has set off."""

    pending: dict[driver.Request, Exchange] = field(default_factory=dict)
    events: int = 0
    """Rises whenever one of its requests starts or ends."""
    promised: bool = False
    """The page has asked for a navigation, which has not reached the network yet."""
    opens: bool = False
    """It has asked for a new tab, a download or a file chooser."""
    opened: bool = False


class Traffic:
    """Fed by the page's events."""

    def __init__(self, page: driver.Page) -> None:
        self.log: deque[Exchange] = deque(maxlen=LOG_LENGTH)
        self.visit = 0
        self.wake = Wake()
        self.navigating_since: float | None = None
        self.arrived = False
        """A new document is there, and has not been waited for."""
        self.shown: Exchange | None = None
        """The request that led to the tab's document, or to Chromium's error page."""
        self._page = page
        self._open: dict[driver.Request, Exchange] = {}
        self._acting = False
        self._document_answered = False
        self._repeats: Counter[str] = Counter()
        self._changed = asyncio.Event()
        page.on("request", self._started)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        page.on("framenavigated", self._committed)
        page.on("close", self._stop_navigating)
        page.on("crash", self._stop_navigating)

    @property
    def leaving(self) -> bool:
        """Whether another document is on its way, or has come and not been waited for."""
        return self.arrived or self.navigating_since is not None

    def begin_action(self) -> None:
        if not self._acting:
            self.wake, self._acting = Wake(), True

    def end_action(self) -> None:
        self._acting = False
        self._repeats = Counter({path: 2 for path, times in self._repeats.items() if times > 1})

    def unanswered(self) -> list[Exchange]:
        """The action's requests for data that have no answer yet, and do not look like polls."""
        return [
            exchange
            for request, exchange in self.wake.pending.items()
            if request.resource_type in DATA
            and exchange.response is None
            and self._repeats[_route(request)] <= 1
        ]

    def adopt_unanswered(self) -> None:
        for request, exchange in self._open.items():
            if request.resource_type in DATA and exchange.response is None:
                self.wake.pending[request] = exchange

    def last_navigation(self) -> Exchange | None:
        return next((one for one in reversed(self.log) if self._is_main(one.request)), None)

    def opened(self) -> None:
        self.wake.opened = True
        self._changed.set()

    async def until(self, reached: Callable[[], object], seconds: float | None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not reached():
                    self._changed.clear()
                    await self._changed.wait()

    def _is_main(self, request: driver.Request) -> bool:
        return request.is_navigation_request() and request.frame is self._page.main_frame

    def _started(self, request: driver.Request) -> None:
        if request.is_navigation_request():
            self.wake.promised = False
        if is_main := self._is_main(request):
            self.navigating_since = self.navigating_since or time.monotonic()
            self._document_answered = False
        number = self.log[-1].number + 1 if self.log else 1
        self._open[request] = exchange = Exchange(number, request, self.visit + is_main)
        self.log.append(exchange)
        if request.resource_type in DATA and len(self._repeats) < LOG_LENGTH:
            # What is asked for twice in one action, or with no action at all, is a poll.
            self._repeats[_route(request)] += 1 if self._acting else 2
        if self._acting and request.resource_type not in _ENDLESS and not is_favicon(request.url):
            self.wake.pending[request] = exchange
            self.wake.events += 1
        self._changed.set()

    def _answered(self, response: driver.Response) -> None:
        if exchange := self._open.get(response.request):
            exchange.response = response
            self._expect_renewal(response.request)
        if response.request.resource_type == "fetch":  # one whose body is not read never ends
            self._settled(response.request)
        self._document_answered |= self._is_main(response.request)
        self._changed.set()

    def _expect_renewal(self, request: driver.Request) -> None:
        """A long poll from before the action is renewed in it, which is not the action's doing."""
        if self._acting and request.resource_type in DATA and request not in self.wake.pending:
            self._repeats[_route(request)] = self._repeats[_route(request)] or 1

    def _settled(self, request: driver.Request) -> None:
        if self.wake.pending.pop(request, None):
            self.wake.events += 1

    def _ended(self, request: driver.Request) -> None:
        exchange = self._open.pop(request, None)
        self._settled(request)
        if request.failure and self._is_main(request) and not any(map(self._is_main, self._open)):
            if "ERR_ABORTED" not in request.failure:
                self.wake.promised = True  # Chromium's error page is yet to come
            elif self.navigating_since and exchange and exchange.response:
                self.wake.opens |= exchange.response.status == HTTPStatus.OK  # a download
            self._stop_navigating()
        self._changed.set()

    def _committed(self, frame: driver.Frame) -> None:
        self.wake.promised = False
        # The event also comes when only the URL has changed, and the document has stayed.
        is_new = self._document_answered or not frame.url.startswith("http")
        if frame is self._page.main_frame and is_new:
            self.visit += 1
            self.arrived, self.shown = True, self.last_navigation()
            # The last document's requests die with it, and some never say so.
            for requests in (self._open, self.wake.pending):
                for request in [old for old in requests if not self._is_main(old)]:
                    del requests[request]
            self._repeats.clear()
            self._stop_navigating()
        self._changed.set()

    def _stop_navigating(self, _: object = None) -> None:
        self.navigating_since, self._document_answered = None, False
        self._changed.set()


def is_favicon(url: str) -> bool:
    return url.endswith("/favicon.ico")


def _route(request: driver.Request) -> str:
    return f"{request.method} {request.url.partition('?')[0]}"
