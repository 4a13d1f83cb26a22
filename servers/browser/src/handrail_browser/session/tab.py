"""One tab: its page, its console, and what the model was last shown of it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import anyio

from handrail_browser import driver
from handrail_browser.dom.outline import Document, Node
from handrail_browser.dom.script import FRAME_WAIT_SECONDS, run_in_page
from handrail_browser.errors import REFUSED_BY_SERVER, is_page_gone
from handrail_browser.session.traffic import MAX_LOG_ENTRIES, Traffic, is_favicon

_MAX_MESSAGE_CHARS = 5000
_TITLE_WAIT_SECONDS = 0.5
# The server causes these console messages itself. Our proxy knows better why a connection failed,
# and the script that a sandboxed frame blocks is ours.
_CAUSED_BY_SERVER = re.compile(f"{REFUSED_BY_SERVER.pattern}|^Blocked script execution in")
_LEVELS_BY_CONSOLE_TYPE = {
    "error": "error",
    "assert": "error",
    "warning": "warning",
    "debug": "debug",
    "verbose": "debug",
}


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
    document: Document | None = None
    transient_text: str = ""


@dataclass(frozen=True)
class PagedText:
    """A text that offsets were given in, and the versions of the frames that it was read from."""

    text: str
    document_id: str
    frame_versions: dict[driver.Frame, str]


class Tab:
    """A page, and what its events have reported."""

    def __init__(self, page: driver.Page, context_name: str) -> None:
        self.page = page
        self.context_name = context_name
        """The name that the model gave to a separate set of cookies. It is empty by default."""
        self.frame_id = ""
        """DevTools' id of the main frame."""
        self.traffic = Traffic(page)
        self.console: deque[ConsoleEntry] = deque(maxlen=MAX_LOG_ENTRIES)
        self.unreported_errors: deque[ConsoleEntry] = deque(maxlen=MAX_LOG_ENTRIES)
        self.file_chooser: driver.FileChooser | None = None
        self.crashed = False
        self.announced = False
        """Whether a reply has told the model that this tab exists."""
        self.overdue_urls: list[str] = []
        """The requests that the last action gave up waiting for."""
        self.awaited_channel = ""
        """The kind of channel, such as "WebSocket", that the last action gave up waiting for."""
        self.input_frame: driver.Frame | None = None
        """The frame that the last input went to."""
        self.last_view: View | None = None
        self.blocks: dict[int, Node] = {}
        """The long lists of the last view, which the next one may reuse."""
        self.paged_texts: dict[str, PagedText] = {}
        """For each kind of reading, the text that offsets were given in."""
        self._used_document: int | None = None
        """The number of the document that the model last used, which alone may start downloads."""
        self._is_in_use = False
        self._owes_download = False
        self.download_sizes: dict[str, float] = {}
        """By URL, each download's declared size or, if that is more, what has arrived of it."""
        self._download_urls: dict[str, str] = {}
        self._devtools: driver.CDPSession | None = None
        page.on("console", self._on_console_message)
        page.on("pageerror", self._on_uncaught_exception)
        page.on("crash", self._on_crash)
        page.on("filechooser", self._on_file_chooser)

    async def connect_devtools(self) -> driver.CDPSession:
        """Return the tab's DevTools session, and open it if needed.

        DevTools reports what a page is about to do. Playwright reports only what it has done.
        """
        if self._devtools is None:
            self._devtools = await self.page.context.new_cdp_session(self.page)
            self._devtools.on("Page.windowOpen", self._on_opening_requested)
            self._devtools.on("Page.frameRequestedNavigation", self._on_navigation_requested)
            self._devtools.on("Page.fileChooserOpened", self._on_opening_requested)
            self._devtools.on("Page.downloadWillBegin", self._on_download_begun)
            self._devtools.on("Page.downloadProgress", self._on_download_progress)
            target = await self._devtools.send("Target.getTargetInfo")
            self.frame_id = target["targetInfo"]["targetId"]
            await self._devtools.send("Page.enable", {"enableFileChooserOpenedEvent": True})
        return self._devtools

    @contextmanager
    def allowing_downloads(self) -> Iterator[None]:
        """Let the current document start downloads during an action.

        If it starts none, it may start one later, as an export that takes a while does.
        """
        self._used_document = self.traffic.document_number
        self._is_in_use = self._owes_download = True
        try:
            yield
        finally:
            self._is_in_use = False

    def claim_download(self) -> bool:
        """Return whether a download that starts now follows from an action, and count it if so."""
        if self._used_document != self.traffic.document_number:
            return False
        is_asked_for = self._is_in_use or self._owes_download
        self._owes_download = False
        return is_asked_for

    async def previous_url(self) -> str | None:
        """Return the URL that going back leads to, or None if all earlier pages are blank."""
        devtools = await self.connect_devtools()
        history = await devtools.send("Page.getNavigationHistory")
        urls = [str(entry["url"]) for entry in history["entries"][: history["currentIndex"]]]
        return urls[-1] if any(url != "about:blank" for url in urls) else None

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

    async def version_of(self, frame: driver.Frame) -> str:
        """Return the version of a frame's document, or an empty string if it does not answer."""
        is_main_frame = frame is self.page.main_frame
        with (
            suppress(driver.Error),
            anyio.move_on_after(None if is_main_frame else FRAME_WAIT_SECONDS),
        ):
            return str(await run_in_page(frame, "version"))
        return ""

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

    def _on_download_begun(self, event: dict[str, Any]) -> None:
        if self._used_document == self.traffic.document_number:
            self._download_urls[event["guid"]] = event["url"]
            self.download_sizes[event["url"]] = 0

    def _on_download_progress(self, event: dict[str, Any]) -> None:
        if url := self._download_urls.get(event["guid"]):
            self.download_sizes[url] = max(event["totalBytes"], event["receivedBytes"])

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
