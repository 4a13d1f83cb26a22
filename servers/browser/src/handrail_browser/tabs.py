"""A session's browser contexts and their tabs, and what happens in them unasked."""

from __future__ import annotations

import asyncio
import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio

from handrail_browser import driver, page
from handrail_browser.chromium import Chromium
from handrail_browser.errors import reason_of
from handrail_browser.files import Files
from handrail_browser.network.boundary import Boundary
from handrail_browser.network.gate import Gate
from handrail_browser.tab import Side, Tab
from handrail_browser.traffic import is_favicon
from handrail_core import HandrailError, InvalidInputError, TooLargeError, inert
from handrail_core.output import count

MOST_TABS = 30
MOST_CONTEXTS = 8
_MOST_NOTES = 30
_CLOSE_SECONDS = 5


@dataclass
class _Context:
    context: driver.BrowserContext
    gate: Gate
    ended: bool = False


class Tabs:
    """The open tabs in their order, one of which is current."""

    def __init__(self, browsers: dict[bool, Chromium], boundary: Boundary, files: Files) -> None:
        self.all: list[Tab] = []
        self.current: Tab | None = None
        self.notes: list[str] = []
        """What the next reply must say."""
        self.failures: dict[str, str] = {}
        """Connections that pages did not get: each problem, with its hint."""
        self.dialogs: list[driver.Dialog] = []
        self.dialog_opened = asyncio.Event()
        self.downloads: set[asyncio.Task[None]] = set()
        self.viewport: driver.ViewportSize | None = None
        self.media: dict[str, Any] = {}
        """With `viewport`, what was set for this session, and holds for its later tabs too."""
        self._browsers = browsers
        self.boundary = boundary
        self.files = files
        self._contexts: dict[Side, _Context] = {}

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < _MOST_NOTES:
            self.notes.append(text)

    def at(self, index: int | None) -> Tab:
        """The tab of this index, or with none the current one."""
        if index is None and self.current:
            return self.current
        if index is None or not 0 <= index < len(self.all):
            problem = f"there is no such tab: the session has {count(len(self.all), 'tab')}."
            raise InvalidInputError(problem, "browser_tabs lists them, counting from 0.")
        return self.all[index]

    def failure(self, tab: Tab, url: str) -> HandrailError | None:
        """Why the gate gave `tab` no connection for `url`, if it gave none."""
        opened = self._contexts.get(tab.side)
        return opened.gate.failure(url) if opened else None

    async def open(self, side: Side, replacing: Tab | None = None) -> Tab:
        """Make a blank tab the current one."""
        if len(self.all) >= MOST_TABS and not replacing:
            raise TooLargeError(f"{MOST_TABS} tabs are open.", "Close some with browser_tabs.")
        known = self._contexts.get(side)
        context = await self._context(side)
        is_new = known is not self._contexts[side]
        # A profile starts with a tab, and an attached browser has its user's.
        there = context.pages[0] if is_new and context.pages else None
        self.current = tab = self._adopt(there or await context.new_page(), side)
        if replacing in self.all:
            self.all.remove(tab)
            self.all[self.all.index(replacing)] = tab
            await self.close(replacing)
        await self.prepare(tab)
        return tab

    async def select(self, index: int) -> None:
        self.current = self.at(index)
        await self.current.page.bring_to_front()

    async def prepare(self, tab: Tab) -> None:
        """Bring a tab in line with what was set for the session."""
        await tab.devtools()
        if self.viewport and self.viewport != tab.page.viewport_size:
            await tab.page.set_viewport_size(self.viewport)
        if self.media:
            await tab.page.emulate_media(**self.media)

    async def close(self, tab: Tab) -> None:
        self._drop(tab)
        with suppress(driver.Error), anyio.move_on_after(_CLOSE_SECONDS):
            await tab.page.close()

    async def close_all(self) -> None:
        """Forget the tabs, and with their contexts all cookies and storage but a profile's."""
        self.all, self.current, self.dialogs = [], None, []
        self.viewport, self.media = None, {}
        for download in self.downloads:
            download.cancel()
        with anyio.CancelScope(shield=True):
            while self._contexts:
                side, opened = self._contexts.popitem()
                await self._browsers[side.local].release(opened.context)
                await opened.gate.close()

    async def _context(self, side: Side) -> driver.BrowserContext:
        if opened := self._contexts.get(side):
            if await self._browsers[side.local].has(opened.context):
                return opened.context
            self._context_closed(side)
            for tab in [tab for tab in self.all if tab.side == side]:
                self._drop(tab)
            await self._contexts.pop(side).gate.close()
        if len(self._contexts) >= MOST_CONTEXTS:
            raise TooLargeError(f"{MOST_CONTEXTS} contexts are open.", "browser_close ends them.")
        gate = Gate(self.boundary, local=side.local)
        try:
            proxy = await gate.open() if self.boundary.enforced else None
            browser = self._browsers[side.local]
            context = await browser.new_context(proxy, isolated=bool(side.isolated_as))
        except BaseException:
            await gate.close()
            raise
        self._contexts[side] = _Context(context, gate)
        context.on("page", lambda new: self._appeared(new, side))
        context.on("close", lambda _: self._context_closed(side))
        context.on("dialog", self._dialog_opened)
        context.on("dialogclosed", self.dialog_closed)
        context.on("requestfailed", lambda request: self._not_connected(gate, request.url))
        for already_open in context.pages:
            self._adopt(already_open, side)
        with anyio.CancelScope(shield=True):
            await context.add_init_script(page.script())
        return context

    async def _appeared(self, new: driver.Page, side: Side) -> None:
        tab = self._adopt(new, side)
        if len(self.all) > MOST_TABS + 1:
            self.note(f"A new tab was closed: {MOST_TABS} are open.")
            await self.close(tab)

    def _adopt(self, new: driver.Page, side: Side) -> Tab:
        if known := next((tab for tab in self.all if tab.page is new), None):
            return known
        tab, gate = Tab(new, side), self._contexts[side].gate
        new.on("close", lambda _: self._closed_itself(tab))
        new.on("download", self._download_began)
        new.on("filechooser", lambda _: self.note("A file chooser is open: browser_file_upload."))
        new.on(
            "websocket",
            lambda socket: socket.on(
                "socketerror", lambda _: self._not_connected(gate, socket.url)
            ),
        )
        self.all.append(tab)
        self._end_waits_for_openings()
        return tab

    def _end_waits_for_openings(self) -> None:
        for tab in self.all:
            tab.traffic.opened()

    def _context_closed(self, side: Side) -> None:
        if (opened := self._contexts.get(side)) and not opened.ended:
            opened.ended = True
            self.note("The browser ended, and a new one takes its place.")

    def _closed_itself(self, tab: Tab) -> None:
        if tab is self.current:
            self.note(f"The tab closed. It showed {inert(tab.page.url)}")
        self._drop(tab)

    def _drop(self, tab: Tab) -> None:
        if tab in self.all:
            self.all.remove(tab)
        if tab is self.current:
            self.current = self.all[-1] if self.all else None
        self.dialogs = [dialog for dialog in self.dialogs if dialog.page is not tab.page]

    def _dialog_opened(self, dialog: driver.Dialog) -> None:
        self.dialogs.append(dialog)
        self.dialog_opened.set()

    def dialog_closed(self, dialog: driver.Dialog) -> None:
        self.dialogs = [other for other in self.dialogs if other is not dialog]

    def _not_connected(self, gate: Gate, url: str) -> None:
        if (
            (error := gate.failure(url))
            and not is_favicon(url)
            and len(self.failures) < _MOST_NOTES
        ):
            self.failures[error.problem] = error.hint

    def _download_began(self, download: driver.Download) -> None:
        name = json.dumps(download.suggested_filename, ensure_ascii=False)
        task = asyncio.create_task(self._keep(download, name), name=name)
        self.downloads.add(task)
        task.add_done_callback(self.downloads.discard)
        self._end_waits_for_openings()

    async def _keep(self, download: driver.Download, name: str) -> None:
        try:
            with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
                await download.save_as(arrived := Path(folder, "download"))
                await download.delete()
                path = await self.files.keep_download(download.suggested_filename, arrived)
        except HandrailError as error:
            self.note(f"The download of {name} was not kept: {error.problem}")
        except (driver.Error, OSError) as error:
            self.note(f"The download of {name} failed: {reason_of(error)}.")
        else:
            self.note(f"Downloaded to {inert(path)}")
