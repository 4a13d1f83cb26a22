"""One model's browser. It runs work on a tab, and survives dialogs, hangs and crashes."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

import anyio

from handrail_browser import driver
from handrail_browser.deadline import current_timeouts, deadline_paused
from handrail_browser.dom.capture import Capture
from handrail_browser.dom.outline import Document, Node
from handrail_browser.dom.passwords import Passwords
from handrail_browser.dom.pdfs import Pdfs
from handrail_browser.dom.refs import Element, Refs
from handrail_browser.dom.targets import find_target
from handrail_browser.errors import DialogOpenError, PageGoneError
from handrail_browser.session.tab import Tab
from handrail_browser.session.window import Window
from handrail_browser.settings import Settings
from handrail_core import HandrailError, TimedOutError, UnavailableError, inert

T = TypeVar("T")

MAX_BUSY_SECONDS = 10
"""How long a page's scripts may keep a call waiting."""
MAX_HUNG_SECONDS = 4
"""How long a page gets to answer when the model leaves it, before its tab is replaced."""
_CHECK_INTERVAL_SECONDS = 1
_STOP_LOADING_SECONDS = 1


class Session:
    """The state that one caller's tools share. Its calls run one at a time."""

    def __init__(self, window: Window, refs: Refs, pdfs: Pdfs, settings: Settings) -> None:
        self.settings = settings
        self.window = window
        self.boundary = window.boundary
        self.files = window.files
        self.refs = refs
        self.passwords = Passwords()
        self._pdfs = pdfs
        self.lock = anyio.Lock()
        self.last_shown_tab: Tab | None = None
        """The tab that the last reply was about."""
        self.in_steps = False
        """Whether the call is a step of `browser_steps`, which shows the page only at its end."""
        self.closed = False
        """Whether the last call closed the session."""
        self._interrupted: asyncio.Task[Any] | None = None
        """The work that waits for the open dialog to be answered."""

    async def ready_tab(self) -> Tab:
        """Return the current tab, ready for work. Open a blank one if there is none."""
        if self.window.dialogs:
            raise DialogOpenError
        tab = await self.healthy_tab()
        if tab is None:
            tab = await self.window.open_tab("")
        if tab is not self.last_shown_tab:
            await self.supervise(tab, self.window.prepare_tab(tab))
        return tab

    async def healthy_tab(self, *, leaving: bool = False) -> Tab | None:
        """Return the current tab. If it has crashed, replace it with a blank one first.

        A page that hangs may yet recover, so it is replaced only if the model is `leaving` it.
        """
        tab = self.window.current
        if tab is None:
            return None
        seconds = MAX_HUNG_SECONDS if leaving else MAX_BUSY_SECONDS
        with deadline_paused():
            responds = await self._unless_dialog_opens(tab.responds_within(seconds))
        closed_meanwhile = tab is not self.window.current
        if closed_meanwhile or (responds and not tab.crashed):
            return self.window.current
        if not (leaving or tab.crashed):
            raise _busy_error()
        what_happened = "crashed" if tab.crashed else "hung"
        self.window.add_note(
            f"The page {what_happened}, and a blank one replaces it. It was {inert(tab.page.url)}"
        )
        return await self.window.open_tab(tab.context_name, replacing=tab)

    async def locate(self, tab: Tab, target: str) -> Element:
        """Return the element that a target names, and remember its frame as the one in use."""
        element = await find_target(tab.page, self.refs, target)
        tab.input_frame = element.frame
        return element

    async def read(
        self,
        tab: Tab,
        target: str = "",
        *,
        rich: bool = False,
        boxes: bool = False,
        blocks: dict[int, Node] | None = None,
    ) -> Document:
        """Return the outline of a tab, or of one element in it. `Capture` explains the rest."""

        async def capture() -> Document:
            where = await self.locate(tab, target) if target else tab.page.main_frame
            return await Capture(
                self.refs, self.passwords, self._pdfs, tab.traffic.was_posted, rich, boxes, blocks
            ).read(where)

        try:
            return await self.supervise(tab, capture())
        except driver.Error:  # The page may have navigated at just this moment.
            return await self.supervise(tab, capture())

    async def supervise(
        self, tab: Tab, work: Coroutine[Any, Any, T], *, resumable: bool = False
    ) -> T:
        """Run work on a tab, but raise as soon as a dialog opens or the page gets stuck.

        Either would block the work forever. `resumable` work goes on when the dialog has been
        answered. Any other work is cancelled.
        """
        task = asyncio.create_task(work)
        task.add_done_callback(_mark_exception_as_seen)
        watchdog = asyncio.create_task(_wait_until_stuck(tab))
        try:
            await self._unless_dialog_opens(_wait_for_first(task, watchdog))
            if not task.done():
                raise watchdog.result()
            return task.result()
        except DialogOpenError:
            if resumable and not task.done():
                self._interrupted = task
            raise
        finally:
            watchdog.cancel()
            if not task.done() and task is not self._interrupted:
                task.cancel()
                if tab.traffic.is_navigating and not self.window.dialogs:
                    with anyio.move_on_after(_STOP_LOADING_SECONDS, shield=True):
                        await tab.stop_loading()

    async def answer_dialog(
        self, *, accept: bool, text: str | None = None
    ) -> asyncio.Task[Any] | None:
        """Answer the oldest open dialog. Return the work that it interrupted, which now goes on."""
        dialog = self.window.dialogs[0]
        self.window.forget_dialog(dialog)
        with suppress(driver.Error):  # Its page may be gone.
            if accept:
                await dialog.accept(dialog.default_value if text is None else text)
            else:
                await dialog.dismiss()
        interrupted = self._interrupted
        self._interrupted = None
        return interrupted

    async def dismiss_dialogs(self) -> None:
        """Dismiss all open dialogs, and cancel the work that they interrupted."""
        while self.window.dialogs:
            self.window.add_note("The open dialog was dismissed.")
            if interrupted := await self.answer_dialog(accept=False):
                interrupted.cancel()

    async def close(self) -> None:
        """Cancel any interrupted work, and close all tabs. The session can be used again."""
        if self._interrupted:
            self._interrupted.cancel()
        self._interrupted = None
        self.last_shown_tab = None
        self.closed = True
        await self.window.close()

    async def _unless_dialog_opens(self, work: Coroutine[Any, Any, T]) -> T:
        """Return the result of some work, or cancel it and raise if a dialog opens first."""
        task = asyncio.create_task(work)
        dialog_wait = asyncio.create_task(self.window.wait_for_dialog())
        try:
            await _wait_for_first(task, dialog_wait)
            if not task.done():
                raise DialogOpenError
            return task.result()
        finally:
            dialog_wait.cancel()
            task.cancel()


async def _wait_for_first(*tasks: asyncio.Task[Any]) -> None:
    await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)


def _mark_exception_as_seen(task: asyncio.Task[Any]) -> None:
    """Keep asyncio from logging the failure of work that nobody waits for any more."""
    if not task.cancelled():
        task.exception()


async def _wait_until_stuck(tab: Tab) -> HandrailError:
    """Wait until a tab's site or its scripts have taken too long, and return the error to raise."""
    while True:
        await anyio.sleep(_CHECK_INTERVAL_SECONDS)
        navigating_since = tab.traffic.navigating_since
        if navigating_since is not None:
            seconds = current_timeouts().navigation
            if time.monotonic() - navigating_since > seconds:
                hint = "The server waits longer with --timeout-navigation."
                return TimedOutError(f"the site gave no answer in {seconds:g} s.", hint)
            # Only by asking do we learn that the driver has died.
            await tab.responds_within(_CHECK_INTERVAL_SECONDS)
            if tab.crashed:
                return PageGoneError()
        elif not await tab.responds_within(MAX_BUSY_SECONDS):
            return _busy_error()


def _busy_error() -> UnavailableError:
    return UnavailableError(
        f"the page has not answered for {MAX_BUSY_SECONDS} s. It is kept, and may be computing.",
        "Wait with browser_wait_for, or give it up with browser_navigate or browser_close.",
    )
