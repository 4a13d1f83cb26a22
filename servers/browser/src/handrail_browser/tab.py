"""One tab, and what its events have told us."""

from __future__ import annotations

import asyncio
import re
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from handrail_browser import driver
from handrail_browser.errors import is_gone
from handrail_browser.traffic import LOG_LENGTH, Traffic, is_favicon

_TITLE_SECONDS = 0.5
_LONGEST_MESSAGE = 5000
LONGEST_TRAIL = 50
# For a failed connection the gate has the reason; and in a sandboxed frame, our script is blocked.
_OUR_DOING = re.compile("net::ERR_SOCKS|^Blocked script execution in")
_LEVELS = {"assert": "error", "verbose": "debug"} | {
    level: level for level in ("error", "warning", "debug")
}


class Side(NamedTuple):
    """Which of a session's browser contexts a tab lives in."""

    local: bool = False
    isolated_as: str = ""


@dataclass(frozen=True)
class Message:
    """A line of the console, or an uncaught exception."""

    level: str
    text: str
    source: str
    visit: int


@dataclass(frozen=True)
class View:
    """What the model was last shown of a tab."""

    document: str
    heading: str
    lines: list[str]
    glimpses: str = ""


class Tab:
    """A page with its logs."""

    def __init__(self, page: driver.Page, side: Side) -> None:
        self.page = page
        self.side = side
        self.traffic = Traffic(page)
        self.console: deque[Message] = deque(maxlen=LOG_LENGTH)
        self.new_errors: deque[Message] = deque(maxlen=LOG_LENGTH)
        self.chooser: driver.FileChooser | None = None
        self.crashed = False
        self.announced = False
        """Whether a reply has told of it."""
        self.overdue: list[str] = []
        """The requests that the last action gave up waiting for."""
        self.touched: driver.Frame | None = None
        """The frame that the last input went to."""
        self.seen: View | None = None
        self.trail: deque[str] = deque(maxlen=LONGEST_TRAIL)
        """The URLs of its documents."""
        self.earlier: list[str] = []
        """Those that it showed before it changed sides, which its page's history lacks."""
        self._devtools: driver.CDPSession | None = None
        page.on("console", self._logged)
        page.on("pageerror", self._threw)
        page.on("crash", self._crashed)
        page.on("filechooser", self._choosing)
        page.on("domcontentloaded", lambda _: self.trail.append(page.url))

    async def devtools(self) -> driver.CDPSession:
        """Through this we hear what a page means to do. Playwright tells only what it has done."""
        if self._devtools is None:
            self._devtools = await self.page.context.new_cdp_session(self.page)
            self._devtools.on("Page.windowOpen", self._opens)
            self._devtools.on("Page.frameRequestedNavigation", self._means_to_navigate)
            self._devtools.on("Page.fileChooserOpened", self._opens)
            await self._devtools.send("Page.enable", {"enableFileChooserOpenedEvent": True})
        return self._devtools

    async def can_go_back(self) -> bool:
        history = await (await self.devtools()).send("Page.getNavigationHistory")
        behind = history["entries"][: history["currentIndex"]]
        return any(entry["url"] != "about:blank" for entry in behind)

    async def responds(self, seconds: float) -> bool:
        """False if its scripts have not let go for this long."""
        try:
            async with asyncio.timeout(seconds):
                await self.page.evaluate("0")
        except driver.Error as error:  # which is an answer too
            self.crashed |= is_gone(error)
        except TimeoutError:
            # Chromium holds our messages back while it waits for the next document.
            return self.traffic.navigating_since is not None
        return True

    async def title(self) -> str:
        with suppress(driver.Error, TimeoutError):
            async with asyncio.timeout(_TITLE_SECONDS):  # a dialog or a script may hold it up
                return await self.page.title()
        return ""

    async def stop_loading(self) -> None:
        if self._devtools:
            with suppress(driver.Error):
                await self._devtools.send("Page.stopLoading")

    def _opens(self, _: object) -> None:
        self.traffic.wake.opens = True

    def _means_to_navigate(self, event: dict[str, Any]) -> None:
        if event["disposition"] == "currentTab":
            self.traffic.wake.promised = True
        else:
            self._opens(event)

    def _crashed(self, _: object) -> None:
        self.crashed = True

    def _choosing(self, chooser: driver.FileChooser) -> None:
        self.chooser = chooser
        self.traffic.opened()

    def _logged(self, message: driver.ConsoleMessage) -> None:
        url = message.location["url"]
        if not (
            is_favicon(url) or url.startswith("chrome-error:") or _OUR_DOING.search(message.text)
        ):
            failed_to_load = message.text.startswith("Failed to load resource")
            source = url if failed_to_load or not url else f"{url}:{message.location['line'] + 1}"
            self._record(_LEVELS.get(message.type, "info"), message.text, source)

    def _threw(self, error: driver.Error) -> None:
        frames = [line.strip() for line in (error.stack or "").splitlines() if "    at " in line]
        text = f"Uncaught {error.name}: {error.message}" if error.name else error.message
        self._record("error", text, frames[0].removeprefix("at ") if frames else "")

    def _record(self, level: str, text: str, source: str) -> None:
        if len(text) > _LONGEST_MESSAGE:
            text = f"{text[:_LONGEST_MESSAGE]}… ({len(text):,} characters)"
        self.console.append(message := Message(level, text, source, self.traffic.visit))
        if level == "error":
            self.new_errors.append(message)
