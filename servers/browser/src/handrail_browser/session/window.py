"""A session's tabs, the browser contexts that they live in, and their dialogs and downloads."""

from __future__ import annotations

from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import anyio

from handrail_browser import driver
from handrail_browser.dom.bundle import page_script
from handrail_browser.launch.chromium import Chromium
from handrail_browser.network.proxy import PolicyProxy
from handrail_browser.session.downloads import Downloads
from handrail_browser.session.files import Files
from handrail_browser.session.routes import Route
from handrail_browser.session.tab import Tab
from handrail_browser.session.traces import Traces
from handrail_browser.session.traffic import is_favicon
from handrail_browser.settings import Settings
from handrail_core import HandrailError, InvalidInputError, TooLargeError, inert
from handrail_core.output import count

MAX_TABS = 30
MAX_CONTEXTS = 8
_MAX_NOTES = 30
_CLOSE_TAB_SECONDS = 5
_SAVE_SECONDS = 30
_PAGE_PARTS = ("font", "image", "media", "script", "stylesheet")


@dataclass
class _OpenContext:
    """A browser context, and the proxy that it connects through."""

    context: driver.BrowserContext
    proxy: PolicyProxy
    end_reported: bool = False


class Window:
    """What a user would see as one window: tabs in their order, one of which is current."""

    def __init__(self, browser: Chromium, settings: Settings, files: Files) -> None:
        self.boundary = settings.boundary
        self.gate = browser.gate
        self.files = files
        self.tabs: list[Tab] = []
        self.current: Tab | None = None
        self.notes: list[str] = []
        """What the next reply must say."""
        self.code: list[str] = []
        """The test code of the actions since the last reply, if the server records any."""
        self.connection_failures: dict[str, str] = {}
        """The problem and the hint of each connection that a page did not get."""
        self.dialogs: list[driver.Dialog] = []
        self.downloads = Downloads(files, self.add_note)
        self.traces = Traces(files, self.add_note)
        self.routes: list[Route] = []
        self.viewport: driver.ViewportSize | None = None
        """The size that the model has set. Like `media`, it also applies to later tabs."""
        self.media: dict[str, Any] = {}
        self._browser = browser
        self._settings = settings
        self._contexts: dict[str, _OpenContext] = {}
        self._dialog_opened = anyio.Event()
        self._hosts_of_missing_parts: deque[str] = deque(maxlen=_MAX_NOTES)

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
        opened = self._contexts.get(tab.context_name)
        return opened.proxy.failure(url) if opened else None

    async def open_tab(self, name: str, replacing: Tab | None = None) -> Tab:
        """Open a tab and make it the current one. It takes the position of a tab it replaces."""
        if len(self.tabs) >= MAX_TABS and not replacing:
            raise TooLargeError(f"{MAX_TABS} tabs are open.", "Close some with browser_tabs.")
        context = await self._live_context(name)
        if context is None:
            context = await self._open_context(name)
            # A profile starts with a tab, and an attached browser has its user's tabs.
            page = context.pages[0] if context.pages else await context.new_page()
        else:
            page = await context.new_page()
        tab = self._adopt_page(page, name)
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

    async def add_route(self, route: Route) -> None:
        """Apply a route to all tabs, also to later ones."""
        for opened in self._contexts.values():
            await opened.context.route(route.pattern, route.handle)
        self.routes.append(route)

    async def remove_routes(self, pattern: str) -> int:
        """Remove the routes that have a pattern or, with none, all. Return how many there were."""
        removed = [route for route in self.routes if pattern in ("", route.pattern)]
        self.routes = [route for route in self.routes if route not in removed]
        for opened in self._contexts.values():
            for route in removed:
                await opened.context.unroute(route.pattern)
        return len(removed)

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
        self.routes = []
        self._hosts_of_missing_parts.clear()
        for download in self.downloads.tasks:
            download.cancel()
        with anyio.CancelScope(shield=True):
            while self._contexts:
                _, opened = self._contexts.popitem()
                if opened.context in self.traces.contexts:
                    with suppress(driver.Error, HandrailError), anyio.move_on_after(_SAVE_SECONDS):
                        await self.traces.stop(opened.context)
                await self._browser.release(opened.context)
                await opened.proxy.close()

    async def wait_for_dialog(self) -> None:
        """Return as soon as a dialog is open in any tab."""
        if not self.dialogs:
            await self._dialog_opened.wait()

    def forget_dialog(self, dialog: driver.Dialog) -> None:
        """Stop treating a dialog as open."""
        self.dialogs = [other for other in self.dialogs if other is not dialog]

    async def _live_context(self, name: str) -> driver.BrowserContext | None:
        """Return a context if it is open and alive. A dead one is forgotten, with its tabs."""
        opened = self._contexts.get(name)
        if opened is None:
            return None
        if await self._browser.is_context_alive(opened.context):
            return opened.context
        self._on_context_closed(name)
        for tab in list(self.tabs):
            if tab.context_name == name:
                self._forget_tab(tab)
        await self._contexts.pop(name).proxy.close()
        return None

    async def _open_context(self, name: str) -> driver.BrowserContext:
        """Open a context behind its own proxy, listen to its events, and give it our script."""
        if len(self._contexts) >= MAX_CONTEXTS:
            raise TooLargeError(f"{MAX_CONTEXTS} contexts are open.", "browser_close ends them.")
        proxy = PolicyProxy(self.boundary, self.gate)
        try:
            proxy_url = await proxy.open() if self.boundary.enforced else None
            context = await self._browser.new_context(proxy_url, isolated=bool(name))
        except BaseException:
            await proxy.close()
            raise
        self._contexts[name] = _OpenContext(context, proxy)
        context.on("page", lambda page: self._on_new_page(page, name))
        context.on("close", lambda _: self._on_context_closed(name))
        context.on("dialog", self._on_dialog)
        context.on("dialogclosed", self.forget_dialog)
        context.on("requestfailed", lambda request: self._on_request_failed(proxy, request))
        for page in context.pages:
            self._adopt_page(page, name)
        with anyio.CancelScope(shield=True):
            for script in (page_script(), *self._settings.init_scripts):
                await context.add_init_script(script)
            for route in self.routes:
                await context.route(route.pattern, route.handle)
            if self._settings.save_trace:
                await self.traces.start(context)
        return context

    def _adopt_page(self, page: driver.Page, name: str) -> Tab:
        """Return the tab of a page. A page that is new to us is added as the last tab."""
        for known in self.tabs:
            if known.page is page:
                return known
        tab = Tab(page, name)
        proxy = self._contexts[name].proxy

        def on_websocket(socket: driver.WebSocket) -> None:
            socket.on("socketerror", lambda _: self._on_connection_failed(proxy, socket.url))

        page.on("close", lambda _: self._on_tab_closed(tab))
        page.on("download", lambda download: self._on_download(tab, download))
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

    async def _on_new_page(self, page: driver.Page, name: str) -> None:
        """Adopt a new page, or close it if there are too many."""
        tab = self._adopt_page(page, name)
        # One more is allowed, because a replacement opens before the old tab closes.
        if len(self.tabs) > MAX_TABS + 1:
            self.add_note(f"A new tab was closed: {MAX_TABS} are open.")
            await self.close_tab(tab)

    def _on_context_closed(self, name: str) -> None:
        """Report, once, a context that ended although we did not close it."""
        opened = self._contexts.get(name)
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

    def _on_request_failed(self, proxy: PolicyProxy, request: driver.Request) -> None:
        """Report a failed connection. A script or an image that every page loads is told once."""
        if request.resource_type in _PAGE_PARTS:
            host = urlsplit(request.url).netloc
            if host in self._hosts_of_missing_parts:
                return
            if proxy.failure(request.url):
                self._hosts_of_missing_parts.append(host)
        self._on_connection_failed(proxy, request.url)

    def _on_connection_failed(self, proxy: PolicyProxy, url: str) -> None:
        """Keep the reason for the next reply, if it was our proxy that gave no connection."""
        error = proxy.failure(url)
        if error and not is_favicon(url) and len(self.connection_failures) < _MAX_NOTES:
            self.connection_failures[error.problem] = error.hint

    async def _on_download(self, tab: Tab, download: driver.Download) -> None:
        """Save a download if an action asked for it, in this tab or in the one that opened it."""
        is_blank = tab.page.url in ("", "about:blank")
        asked_for = any(opener.claim_download() for opener in (self.tabs if is_blank else [tab]))
        self._note_opened()
        await self.downloads.handle(tab, download, asked_for=asked_for)
