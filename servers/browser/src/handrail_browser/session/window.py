"""A session's tabs, the browser contexts that they live in, and their dialogs and downloads."""

from __future__ import annotations

import asyncio
import json
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio

from handrail_browser import driver
from handrail_browser.dom.bundle import page_script
from handrail_browser.errors import reason_of
from handrail_browser.launch.chromium import Chromium
from handrail_browser.network.boundary import Boundary
from handrail_browser.network.proxy import PolicyProxy
from handrail_browser.session.files import Files
from handrail_browser.session.tab import ContextKey, Tab
from handrail_browser.session.traffic import is_favicon
from handrail_core import HandrailError, InvalidInputError, TooLargeError, inert
from handrail_core.output import count

MAX_TABS = 30
MAX_CONTEXTS = 8
_MAX_NOTES = 30
_CLOSE_TAB_SECONDS = 5


@dataclass
class _OpenContext:
    """A browser context, and the proxy that it connects through."""

    context: driver.BrowserContext
    proxy: PolicyProxy
    end_reported: bool = False


class Window:
    """What a user would see as one window: tabs in their order, one of which is current."""

    def __init__(self, browsers: dict[bool, Chromium], boundary: Boundary, files: Files) -> None:
        """`browsers` has the local side's browser under True, and the public side's under False."""
        self.boundary = boundary
        self.files = files
        self.tabs: list[Tab] = []
        self.current: Tab | None = None
        self.notes: list[str] = []
        """What the next reply must say."""
        self.connection_failures: dict[str, str] = {}
        """The problem and the hint of each connection that a page did not get."""
        self.dialogs: list[driver.Dialog] = []
        self.downloads: set[asyncio.Task[None]] = set()
        """The downloads in progress. Each task is named after its file."""
        self.viewport: driver.ViewportSize | None = None
        """The size that the model has set. Like `media`, it also applies to later tabs."""
        self.media: dict[str, Any] = {}
        self._browsers = browsers
        self._contexts: dict[ContextKey, _OpenContext] = {}
        self._dialog_opened = anyio.Event()

    def add_note(self, text: str) -> None:
        """Keep a sentence for the next reply, unless it is a repeat or there are too many."""
        if text not in self.notes and len(self.notes) < _MAX_NOTES:
            self.notes.append(text)

    def tab_at(self, index: int | None) -> Tab:
        """Return the tab at an index or, with no index, the current tab."""
        if index is None and self.current:
            return self.current
        if index is None or not 0 <= index < len(self.tabs):
            problem = f"there is no such tab: the session has {count(len(self.tabs), 'tab')}."
            raise InvalidInputError(problem, "browser_tabs lists them, counting from 0.")
        return self.tabs[index]

    def connection_failure(self, tab: Tab, url: str) -> HandrailError | None:
        """Return why our proxy gave a tab no connection for a URL, or None if it gave one."""
        opened = self._contexts.get(tab.context_key)
        return opened.proxy.failure(url) if opened else None

    async def open_tab(self, key: ContextKey, replacing: Tab | None = None) -> Tab:
        """Open a tab and make it the current one. It takes the position of a tab it replaces."""
        if len(self.tabs) >= MAX_TABS and not replacing:
            raise TooLargeError(f"{MAX_TABS} tabs are open.", "Close some with browser_tabs.")
        context = await self._live_context(key)
        if context is None:
            context = await self._open_context(key)
            # A profile starts with a tab, and an attached browser has its user's tabs.
            page = context.pages[0] if context.pages else await context.new_page()
        else:
            page = await context.new_page()
        tab = self._adopt_page(page, key)
        self.current = tab
        if replacing in self.tabs:
            self.tabs.remove(tab)
            self.tabs[self.tabs.index(replacing)] = tab
            await self.close_tab(replacing)
        await self.prepare_tab(tab)
        return tab

    async def select_tab(self, index: int) -> None:
        """Make the tab at an index the current one."""
        self.current = self.tab_at(index)
        await self.current.page.bring_to_front()

    async def prepare_tab(self, tab: Tab) -> None:
        """Listen to a tab's DevTools events, and give it the session's viewport and media."""
        await tab.connect_devtools()
        if self.viewport and self.viewport != tab.page.viewport_size:
            await tab.page.set_viewport_size(self.viewport)
        if self.media:
            await tab.page.emulate_media(**self.media)

    async def close_tab(self, tab: Tab) -> None:
        """Close a tab. If its page hangs, it is only forgotten."""
        self._forget_tab(tab)
        with suppress(driver.Error), anyio.move_on_after(_CLOSE_TAB_SECONDS):
            await tab.page.close()

    async def close(self) -> None:
        """Close all tabs and contexts. Cookies and storage are lost, unless a profile has them."""
        self.tabs = []
        self.current = None
        self.dialogs = []
        self.viewport = None
        self.media = {}
        for download in self.downloads:
            download.cancel()
        with anyio.CancelScope(shield=True):
            while self._contexts:
                key, opened = self._contexts.popitem()
                await self._browsers[key.local].release(opened.context)
                await opened.proxy.close()

    async def wait_for_dialog(self) -> None:
        """Return as soon as a dialog is open in any tab."""
        if not self.dialogs:
            await self._dialog_opened.wait()

    def forget_dialog(self, dialog: driver.Dialog) -> None:
        """Stop treating a dialog as open."""
        self.dialogs = [other for other in self.dialogs if other is not dialog]

    async def _live_context(self, key: ContextKey) -> driver.BrowserContext | None:
        """Return a context if it is open and alive. A dead one is forgotten, with its tabs."""
        opened = self._contexts.get(key)
        if opened is None:
            return None
        if await self._browsers[key.local].is_context_alive(opened.context):
            return opened.context
        self._on_context_closed(key)
        for tab in list(self.tabs):
            if tab.context_key == key:
                self._forget_tab(tab)
        await self._contexts.pop(key).proxy.close()
        return None

    async def _open_context(self, key: ContextKey) -> driver.BrowserContext:
        """Open a context behind its own proxy, listen to its events, and give it our script."""
        if len(self._contexts) >= MAX_CONTEXTS:
            raise TooLargeError(f"{MAX_CONTEXTS} contexts are open.", "browser_close ends them.")
        proxy = PolicyProxy(self.boundary, local=key.local)
        try:
            proxy_url = await proxy.open() if self.boundary.enforced else None
            browser = self._browsers[key.local]
            context = await browser.new_context(proxy_url, isolated=bool(key.isolated_name))
        except BaseException:
            await proxy.close()
            raise
        self._contexts[key] = _OpenContext(context, proxy)
        context.on("page", lambda page: self._on_new_page(page, key))
        context.on("close", lambda _: self._on_context_closed(key))
        context.on("dialog", self._on_dialog)
        context.on("dialogclosed", self.forget_dialog)
        context.on("requestfailed", lambda request: self._on_connection_failed(proxy, request.url))
        for page in context.pages:
            self._adopt_page(page, key)
        with anyio.CancelScope(shield=True):
            await context.add_init_script(page_script())
        return context

    def _adopt_page(self, page: driver.Page, key: ContextKey) -> Tab:
        """Return the tab of a page. A page that is new to us is added as the last tab."""
        for known in self.tabs:
            if known.page is page:
                return known
        tab = Tab(page, key)
        proxy = self._contexts[key].proxy

        def on_websocket(socket: driver.WebSocket) -> None:
            socket.on("socketerror", lambda _: self._on_connection_failed(proxy, socket.url))

        page.on("close", lambda _: self._on_tab_closed(tab))
        page.on("download", self._on_download)
        page.on("filechooser", self._on_file_chooser)
        page.on("websocket", on_websocket)
        self.tabs.append(tab)
        self._note_opened()
        return tab

    def _forget_tab(self, tab: Tab) -> None:
        """Remove a tab and its dialogs. If it was current, the last tab becomes current."""
        if tab in self.tabs:
            self.tabs.remove(tab)
        if tab is self.current:
            self.current = self.tabs[-1] if self.tabs else None
        self.dialogs = [dialog for dialog in self.dialogs if dialog.page is not tab.page]

    def _note_opened(self) -> None:
        """End the wait of any action that expects a new tab or a download."""
        for tab in self.tabs:
            tab.traffic.note_opened()

    async def _on_new_page(self, page: driver.Page, key: ContextKey) -> None:
        """Adopt a new page, or close it if there are too many."""
        tab = self._adopt_page(page, key)
        # One more is allowed, because a replacement opens before the old tab closes.
        if len(self.tabs) > MAX_TABS + 1:
            self.add_note(f"A new tab was closed: {MAX_TABS} are open.")
            await self.close_tab(tab)

    def _on_context_closed(self, key: ContextKey) -> None:
        """Report, once, a context that ended although we did not close it."""
        opened = self._contexts.get(key)
        if opened and not opened.end_reported:
            opened.end_reported = True
            self.add_note("The browser ended, and a new one takes its place.")

    def _on_tab_closed(self, tab: Tab) -> None:
        if tab is self.current:
            self.add_note(f"The tab closed. It showed {inert(tab.page.url)}")
        self._forget_tab(tab)

    def _on_dialog(self, dialog: driver.Dialog) -> None:
        self.dialogs.append(dialog)
        self._dialog_opened.set()
        self._dialog_opened = anyio.Event()

    def _on_file_chooser(self, _chooser: object) -> None:
        self.add_note("A file chooser is open: browser_file_upload.")

    def _on_connection_failed(self, proxy: PolicyProxy, url: str) -> None:
        """Keep the reason for the next reply, if it was our proxy that gave no connection."""
        error = proxy.failure(url)
        if error and not is_favicon(url) and len(self.connection_failures) < _MAX_NOTES:
            self.connection_failures[error.problem] = error.hint

    def _on_download(self, download: driver.Download) -> None:
        """Save a download in a task of its own, since it may outlast the call."""
        quoted_name = json.dumps(download.suggested_filename, ensure_ascii=False)
        task = asyncio.create_task(self._save_download(download, quoted_name), name=quoted_name)
        self.downloads.add(task)
        task.add_done_callback(self.downloads.discard)
        self._note_opened()

    async def _save_download(self, download: driver.Download, quoted_name: str) -> None:
        """Wait for a download, move it to the output folder, and leave a note of the outcome."""
        try:
            with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
                temporary_file = Path(folder, "download")
                await download.save_as(temporary_file)
                await download.delete()
                path = await self.files.save_download(download.suggested_filename, temporary_file)
        except HandrailError as error:
            self.add_note(f"The download of {quoted_name} was not kept: {error.problem}")
        except (driver.Error, OSError) as error:
            self.add_note(f"The download of {quoted_name} failed: {reason_of(error)}.")
        else:
            self.add_note(f"Downloaded to {inert(path)}")
