"""Follows one tab's requests. It keeps their log, and knows which ones an action has started."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus

import anyio

from handrail_browser import driver

MAX_LOG_ENTRIES = 1000
_DATA_TYPES = ("fetch", "xhr", "document")
_BROWSERS_OWN_SCHEMES = ("chrome:", "chrome-extension:", "edge:")  # The PDF viewer has hundreds.
_NEVER_AWAITED_TYPES = ("eventsource", "media", "websocket", "ping")


@dataclass
class LoggedRequest:
    """A request and its response. Its number never changes."""

    number: int
    request: driver.Request
    document_number: int
    """Which of the tab's documents it belongs to."""
    started: float = field(default_factory=time.monotonic)
    response: driver.Response | None = None

    @property
    def outcome(self) -> str:
        """The status, such as `HTTP 404`, or Chromium's error code. It is empty while pending."""
        if self.response:
            return f"HTTP {self.response.status}"
        return self.request.failure or ""


@dataclass
class ActionEffects:
    """What one action has started in a tab."""

    pending: dict[driver.Request, LoggedRequest] = field(default_factory=dict)
    request_events: int = 0
    """How often one of its requests has started or ended."""
    expects_navigation: bool = False
    """The page has asked for a navigation, which has not reached the network yet."""
    expects_opening: bool = False
    """The page has asked to open a new tab, a download or a file chooser."""
    has_opened: bool = False
    """One of those three has opened."""


class _PollDetector:
    """Tells polls from the requests that an action caused, since a poll is not worth waiting for.

    A poll is a method and path that is requested twice in one action, or outside any action.
    """

    def __init__(self) -> None:
        self._requested_in_action: set[str] = set()
        self._polls: set[str] = set()

    def is_poll(self, request: driver.Request) -> bool:
        return _route(request) in self._polls

    def note_request(self, request: driver.Request, *, in_action: bool) -> None:
        """Count a request that has just started."""
        if len(self._requested_in_action) + len(self._polls) >= MAX_LOG_ENTRIES:
            return
        route = _route(request)
        if in_action and route not in self._requested_in_action:
            self._requested_in_action.add(route)
        else:
            self._polls.add(route)

    def expect_renewal(self, request: driver.Request) -> None:
        """Treat the next request like this one as a poll. A long poll is renewed when answered."""
        self._requested_in_action.add(_route(request))

    def end_action(self) -> None:
        self._requested_in_action.clear()


class Traffic:
    """The requests and the navigations of one tab, as Playwright's events report them."""

    def __init__(self, page: driver.Page) -> None:
        self.log: deque[LoggedRequest] = deque(maxlen=MAX_LOG_ENTRIES)
        self.document_number = 0
        """How many documents the tab has loaded."""
        self.document_request: LoggedRequest | None = None
        """The request that led to the tab's document, or to Chromium's error page."""
        self.effects = ActionEffects()
        """What the current or the last action has started."""
        self.navigating_since: float | None = None
        self.has_new_document = False
        """A new document has arrived, and no action has waited for it to load yet."""
        self._page = page
        self._unfinished: dict[driver.Request, LoggedRequest] = {}
        self._in_action = False
        self._navigation_answered = False
        self._polls = _PollDetector()
        self._changed = anyio.Event()
        page.on("request", self._on_request)
        page.on("response", self._on_response)
        page.on("requestfinished", self._on_request_ended)
        page.on("requestfailed", self._on_request_ended)
        page.on("framenavigated", self._on_frame_navigated)
        page.on("close", lambda _: self._end_navigation())
        page.on("crash", lambda _: self._end_navigation())

    @property
    def is_navigating(self) -> bool:
        """Whether the tab is waiting for a site to send its next document."""
        return self.navigating_since is not None

    @property
    def is_changing_document(self) -> bool:
        """Whether another document is on its way, or has arrived and not been waited for."""
        return self.has_new_document or self.is_navigating

    def begin_action(self) -> None:
        """Count the requests from now on as an action's, unless an action has already begun."""
        if not self._in_action:
            self._in_action = True
            self.effects = ActionEffects()

    def end_action(self) -> None:
        """Stop counting new requests as the action's."""
        self._in_action = False
        self._polls.end_action()

    def has_unanswered_requests(self) -> bool:
        """Return whether the action still waits for the answer to a request that is no poll."""
        return any(
            is_data_request(request)
            and logged.response is None
            and not self._polls.is_poll(request)
            for request, logged in self.effects.pending.items()
        )

    def is_loading_scripts(self) -> bool:
        """Return whether the action still waits for a script, which may draw more of the page."""
        return any(request.resource_type == "script" for request in self.effects.pending)

    def stop_awaiting_urls(self, urls: set[str]) -> None:
        """Stop waiting for requests whose end will never be reported."""
        for request in list(self.effects.pending):
            if request.url in urls:
                del self.effects.pending[request]

    def adopt_unanswered_requests(self) -> None:
        """Count the unanswered requests for data of earlier actions as this action's."""
        for request, logged in self._unfinished.items():
            if is_data_request(request) and logged.response is None:
                self.effects.pending[request] = logged

    def last_navigation(self) -> LoggedRequest | None:
        """Return the latest request for a document of the main frame."""
        for logged in reversed(self.log):
            if self._is_main_navigation(logged.request):
                return logged
        return None

    def was_posted(self, frame: driver.Frame) -> bool:
        """Return whether a frame's latest document was asked for by anything but a GET."""
        for logged in reversed(self.log):
            if logged.request.is_navigation_request() and logged.request.frame is frame:
                return logged.request.method != "GET"
        return False

    def note_opened(self) -> None:
        """Record that a new tab, a download or a file chooser has opened."""
        self.effects.has_opened = True
        self._wake_waiters()

    async def wait_until(self, condition: Callable[[], bool], seconds: float | None) -> None:
        """Wait until a condition on this traffic holds, or until the time is up."""
        with anyio.move_on_after(seconds):
            while not condition():
                await self._changed.wait()

    def _wake_waiters(self) -> None:
        """Make each `wait_until` check its condition again."""
        self._changed.set()
        self._changed = anyio.Event()

    def _is_main_navigation(self, request: driver.Request) -> bool:
        return request.is_navigation_request() and request.frame is self._page.main_frame

    def _on_request(self, request: driver.Request) -> None:
        """Log a new request, and count it as the action's if it is worth waiting for."""
        if request.url.startswith(_BROWSERS_OWN_SCHEMES):
            return
        if request.is_navigation_request():
            self.effects.expects_navigation = False
        document_number = self.document_number
        if self._is_main_navigation(request):
            document_number += 1
            self.navigating_since = self.navigating_since or time.monotonic()
            self._navigation_answered = False

        number = self.log[-1].number + 1 if self.log else 1
        logged = LoggedRequest(number, request, document_number)
        self.log.append(logged)
        self._unfinished[request] = logged
        if is_data_request(request):
            self._polls.note_request(request, in_action=self._in_action)
        is_awaited = not (request.resource_type in _NEVER_AWAITED_TYPES or is_favicon(request.url))
        if self._in_action and is_awaited:
            self.effects.pending[request] = logged
            self.effects.request_events += 1
        self._wake_waiters()

    def _on_response(self, response: driver.Response) -> None:
        """Record a response whose headers have arrived."""
        request = response.request
        if logged := self._unfinished.get(request):
            logged.response = response
            started_before_action = self._in_action and request not in self.effects.pending
            if started_before_action and is_data_request(request):
                self._polls.expect_renewal(request)
        if request.resource_type == "fetch":  # A fetch whose body is not read never finishes.
            self._stop_awaiting(request)
        if self._is_main_navigation(request):
            self._navigation_answered = True
        self._wake_waiters()

    def _on_request_ended(self, request: driver.Request) -> None:
        """Record that a request has finished or failed. A failure may end the navigation."""
        logged = self._unfinished.pop(request, None)
        self._stop_awaiting(request)
        if request.failure and self._was_last_navigation(request):
            response = logged.response if logged else None
            if "ERR_ABORTED" not in request.failure:
                self.effects.expects_navigation = True  # Chromium's error page is yet to come.
            elif self.is_navigating and response and response.status == HTTPStatus.OK:
                self.effects.expects_opening = True  # The response has become a download.
            self._end_navigation()
        self._wake_waiters()

    def _was_last_navigation(self, request: driver.Request) -> bool:
        """Return whether an ended request was a navigation that no other one has replaced."""
        if not self._is_main_navigation(request):
            return False
        return not any(self._is_main_navigation(other) for other in self._unfinished)

    def _on_frame_navigated(self, frame: driver.Frame) -> None:
        """Record a new document. The event also comes when only the URL has changed."""
        self.effects.expects_navigation = False
        is_new_document = self._navigation_answered or not frame.url.startswith("http")
        if frame is self._page.main_frame and is_new_document:
            self.document_number += 1
            self.has_new_document = True
            self.document_request = self.last_navigation()
            # The old document's requests end with it, and some of them send no event.
            self._unfinished = self._only_navigations(self._unfinished)
            self.effects.pending = self._only_navigations(self.effects.pending)
            self._polls = _PollDetector()
            self._end_navigation()
        self._wake_waiters()

    def _only_navigations(
        self, requests: dict[driver.Request, LoggedRequest]
    ) -> dict[driver.Request, LoggedRequest]:
        return {key: logged for key, logged in requests.items() if self._is_main_navigation(key)}

    def _stop_awaiting(self, request: driver.Request) -> None:
        """Remove a request from those that the action waits for."""
        if self.effects.pending.pop(request, None):
            self.effects.request_events += 1

    def _end_navigation(self) -> None:
        self.navigating_since = None
        self._navigation_answered = False
        self._wake_waiters()


def is_data_request(request: driver.Request) -> bool:
    """Return whether a request is for a page's content, and not for a static file."""
    return request.resource_type in _DATA_TYPES


def is_favicon(url: str) -> bool:
    """Return whether a URL is the icon that the browser requests by itself."""
    return url.endswith("/favicon.ico")


def _route(request: driver.Request) -> str:
    """Return a request's method and its URL without the query."""
    url_without_query, _, _ = request.url.partition("?")
    return f"{request.method} {url_without_query}"
