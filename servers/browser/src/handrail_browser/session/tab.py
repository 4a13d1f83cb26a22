"""One tab: its page, its console, and what the model was last shown of it."""

from __future__ import annotations

import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import anyio

from handrail_browser import driver
from handrail_browser.errors import is_page_gone
from handrail_browser.session.traffic import MAX_LOG_ENTRIES, Traffic, is_favicon

MAX_HISTORY_ENTRIES = 50
_MAX_MESSAGE_CHARS = 5000
_TITLE_WAIT_SECONDS = 0.5
# The server causes these console messages itself. Our proxy knows better why a connection failed,
# and the script that a sandboxed frame blocks is ours.
_CAUSED_BY_SERVER = re.compile("net::ERR_SOCKS|^Blocked script execution in")
_LEVELS_BY_CONSOLE_TYPE = {
    "error": "error",
    "assert": "error",
    "warning": "warning",
    "debug": "debug",
    "verbose": "debug",
}


class ContextKey(NamedTuple):
    """Says which of a session's browser contexts a tab lives in."""

    local: bool = False
    """Whether the context is on the local side of the network boundary."""
    isolated_name: str = ""
    """The name that the model gave to a separate set of cookies."""


@dataclass(frozen=True)
class ConsoleEntry:
    """A message in the console, or an uncaught exception."""

    level: str
    text: str
    source: str
    document_number: int


@dataclass(frozen=True)
class View:
    """A tab as the model is shown it. The next reply is compared with this."""

    document_id: str
    heading: str
    lines: list[str]
    transient_text: str = ""


class Tab:
    """A page, and what its events have reported."""

    def __init__(self, page: driver.Page, context_key: ContextKey) -> None:
        self.page = page
        self.context_key = context_key
        self.traffic = Traffic(page)
        self.console: deque[ConsoleEntry] = deque(maxlen=MAX_LOG_ENTRIES)
        self.unreported_errors: deque[ConsoleEntry] = deque(maxlen=MAX_LOG_ENTRIES)
        self.file_chooser: driver.FileChooser | None = None
        self.crashed = False
        self.announced = False
        """Whether a reply has told the model that this tab exists."""
        self.overdue_urls: list[str] = []
        """The requests that the last action gave up waiting for."""
        self.input_frame: driver.Frame | None = None
        """The frame that the last input went to."""
        self.last_view: View | None = None
        self.visited_urls: deque[str] = deque(maxlen=MAX_HISTORY_ENTRIES)
        self.inherited_history: list[str] = []
        """The URLs visited before the tab changed sides, which its page's own history lacks."""
        self._devtools: driver.CDPSession | None = None
        page.on("console", self._on_console_message)
        page.on("pageerror", self._on_uncaught_exception)
        page.on("crash", self._on_crash)
        page.on("filechooser", self._on_file_chooser)
        page.on("domcontentloaded", lambda _: self.visited_urls.append(page.url))

    async def connect_devtools(self) -> driver.CDPSession:
        """Return the tab's DevTools session, and open it if needed.

        DevTools reports what a page is about to do. Playwright reports only what it has done.
        """
        if self._devtools is None:
            self._devtools = await self.page.context.new_cdp_session(self.page)
            self._devtools.on("Page.windowOpen", self._on_opening_requested)
            self._devtools.on("Page.frameRequestedNavigation", self._on_navigation_requested)
            self._devtools.on("Page.fileChooserOpened", self._on_opening_requested)
            await self._devtools.send("Page.enable", {"enableFileChooserOpenedEvent": True})
        return self._devtools

    async def can_go_back(self) -> bool:
        """Return whether the page's own history has an earlier page that is not blank."""
        devtools = await self.connect_devtools()
        history = await devtools.send("Page.getNavigationHistory")
        earlier_entries = history["entries"][: history["currentIndex"]]
        return any(entry["url"] != "about:blank" for entry in earlier_entries)

    async def responds_within(self, seconds: float) -> bool:
        """Return False if the page's scripts keep it busy for this long. Also notice a crash."""
        try:
            with anyio.fail_after(seconds):
                await self.page.evaluate("0")
        except driver.Error as error:  # An error is an answer too.
            if is_page_gone(error):
                self.crashed = True
        except TimeoutError:
            # Chromium holds our messages back while it waits for the next document.
            return self.traffic.is_navigating
        return True

    async def title(self) -> str:
        """Return the page's title, or an empty string if a dialog or a script blocks the page."""
        with suppress(driver.Error), anyio.move_on_after(_TITLE_WAIT_SECONDS):
            return await self.page.title()
        return ""

    async def stop_loading(self) -> None:
        """Do what the browser's stop button does."""
        if self._devtools:
            with suppress(driver.Error):
                await self._devtools.send("Page.stopLoading")

    def _on_opening_requested(self, _event: object) -> None:
        self.traffic.effects.expects_opening = True

    def _on_navigation_requested(self, event: dict[str, Any]) -> None:
        if event["disposition"] == "currentTab":
            self.traffic.effects.expects_navigation = True
        else:
            self.traffic.effects.expects_opening = True

    def _on_crash(self, _page: object) -> None:
        self.crashed = True

    def _on_file_chooser(self, chooser: driver.FileChooser) -> None:
        self.file_chooser = chooser
        self.traffic.note_opened()

    def _on_console_message(self, message: driver.ConsoleMessage) -> None:
        """Log a console message, unless the browser or the server caused it."""
        source = message.location["url"]
        if is_favicon(source) or source.startswith("chrome-error:"):
            return
        if _CAUSED_BY_SERVER.search(message.text):
            return
        if source and not message.text.startswith("Failed to load resource"):
            source += f":{message.location['line'] + 1}"
        self._log(_LEVELS_BY_CONSOLE_TYPE.get(message.type, "info"), message.text, source)

    def _on_uncaught_exception(self, error: driver.Error) -> None:
        """Log an exception as an error, with the top of its stack as the source."""
        stack = [line for line in (error.stack or "").splitlines() if "    at " in line]
        source = stack[0].strip().removeprefix("at ") if stack else ""
        text = f"Uncaught {error.name}: {error.message}" if error.name else error.message
        self._log("error", text, source)

    def _log(self, level: str, text: str, source: str) -> None:
        """Add an entry to the console's log. An error is also kept for the next reply."""
        if len(text) > _MAX_MESSAGE_CHARS:
            text = f"{text[:_MAX_MESSAGE_CHARS]}… ({len(text):,} characters)"
        entry = ConsoleEntry(level, text, source, self.traffic.document_number)
        self.console.append(entry)
        if level == "error":
            self.unreported_errors.append(entry)
