"""One model's browser: runs work on the current tab, and survives whatever the page does."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import anyio

from handrail_browser import driver
from handrail_browser.capture import Capture
from handrail_browser.deadline import call_not_timed
from handrail_browser.elements import locate
from handrail_browser.errors import DialogOpenError, PageGoneError
from handrail_browser.outline import Document
from handrail_browser.passwords import Passwords
from handrail_browser.refs import Element, Refs
from handrail_browser.tab import Side, Tab
from handrail_browser.tabs import Tabs
from handrail_core import HandrailError, TimedOutError, UnavailableError, inert

T = TypeVar("T")

NAVIGATION_SECONDS = 30
BUSY_SECONDS = 10
"""How long a page's scripts may keep a call waiting."""
HUNG_SECONDS = 4
"""How long a page gets to answer at the start of a call, before it is replaced."""


class Session:
    """Its calls run one at a time."""

    def __init__(self, tabs: Tabs, refs: Refs, max_output: int) -> None:
        self.tabs = tabs
        self.boundary = tabs.boundary
        self.files = tabs.files
        self.max_output = max_output
        self.refs = refs
        self.passwords = Passwords()
        self.lock = asyncio.Lock()
        self.shown: Tab | None = None
        """The tab that the last reply was about."""
        self.in_steps = False
        """Whether the call is one of several, of which only the whole shows the page."""
        self.closed = False
        """Whether its last call was to close it."""
        self._interrupted: asyncio.Task[Any] | None = None

    async def tab(self) -> Tab:
        """The current tab, ready for work; a blank one if there is none."""
        if self.tabs.dialogs:
            raise DialogOpenError
        tab = await self.sound_tab() or await self.tabs.open(Side())
        if tab is not self.shown:
            await self.watch(tab, self.tabs.prepare(tab))
        return tab

    async def sound_tab(self) -> Tab | None:
        """The current tab, or its replacement if it has crashed or hangs."""
        if (tab := self.tabs.current) is None:
            return None
        with call_not_timed():
            hangs = not await self._racing_dialogs(asyncio.create_task(tab.responds(HUNG_SECONDS)))
        if tab is not self.tabs.current or not (hangs or tab.crashed):
            return self.tabs.current  # another, if it has closed meanwhile
        fate = "crashed" if tab.crashed else "hung"
        self.tabs.note(
            f"The page {fate}, and a blank one replaces it. It was {inert(tab.page.url)}"
        )
        return await self.tabs.open(tab.side, replacing=tab)

    async def locate(self, tab: Tab, target: str) -> Element:
        element = await locate(tab.page, self.refs, target)
        tab.touched = element.frame
        return element

    async def read(self, tab: Tab, target: str = "", **detail: bool) -> Document:
        """The outline of the tab, or of one element in it."""

        async def capture() -> Document:
            where = await self.locate(tab, target) if target else tab.page.main_frame
            return await Capture(self.refs, self.passwords, **detail).read(where)

        try:
            return await self.watch(tab, capture())
        except driver.Error:  # as when a page sends itself on just now
            return await self.watch(tab, capture())

    async def watch(self, tab: Tab, work: Coroutine[Any, Any, T], *, resume: bool = False) -> T:
        """Do work that a dialog or a hung page would block for ever.

        Work that should `resume` goes on once its dialog is answered; any other is dropped.
        """
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _: task.cancelled() or task.exception())  # never "unseen"
        watchdog = asyncio.create_task(_until_stuck(tab))
        try:
            await self._racing_dialogs(asyncio.create_task(_first_of(task, watchdog)))
            if not task.done():
                raise watchdog.result()
            return task.result()
        except DialogOpenError:
            if resume and not task.done():
                self._interrupted = task
            raise
        finally:
            watchdog.cancel()
            if not task.done() and task is not self._interrupted:
                task.cancel()
                if tab.traffic.navigating_since is not None and not self.tabs.dialogs:
                    with anyio.move_on_after(1, shield=True):
                        await tab.stop_loading()

    async def answer_dialog(
        self, *, accept: bool, text: str | None = None
    ) -> asyncio.Task[Any] | None:
        """Returns the work that the dialog interrupted, which now goes on."""
        dialog = self.tabs.dialogs[0]
        self.tabs.dialog_closed(dialog)
        text = dialog.default_value if text is None else text
        with suppress(driver.Error):  # its page has gone
            await (dialog.accept(text) if accept else dialog.dismiss())
        interrupted, self._interrupted = self._interrupted, None
        return interrupted

    async def dismiss_dialogs(self) -> None:
        """Leaving a page is an answer to what it asks."""
        while self.tabs.dialogs:
            self.tabs.note("The open dialog was dismissed.")
            if interrupted := await self.answer_dialog(accept=False):
                interrupted.cancel()

    async def close(self) -> None:
        if self._interrupted:
            self._interrupted.cancel()
        self._interrupted = self.shown = None
        self.closed = True
        await self.tabs.close_all()

    async def _racing_dialogs(self, task: asyncio.Task[T]) -> T:
        if not self.tabs.dialogs:
            self.tabs.dialog_opened.clear()
        alarm = asyncio.create_task(self.tabs.dialog_opened.wait())
        try:
            await _first_of(task, alarm)
            if not task.done():
                raise DialogOpenError
            return task.result()
        finally:
            alarm.cancel()
            task.cancel()


async def _first_of(*tasks: asyncio.Task[Any]) -> None:
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)


async def _until_stuck(tab: Tab) -> HandrailError:
    while True:
        await asyncio.sleep(1)
        if (since := tab.traffic.navigating_since) is not None:
            if time.monotonic() - since > NAVIGATION_SECONDS:
                return TimedOutError(f"the site gave no answer in {NAVIGATION_SECONDS} s.")
            await tab.responds(1)  # only by asking do we learn that the driver has died
            if tab.crashed:
                return PageGoneError()
        elif not await tab.responds(BUSY_SECONDS):
            return UnavailableError(
                f"the page's scripts have not let go for {BUSY_SECONDS} s.",
                "The next call replaces the page, unless it has recovered.",
            )
