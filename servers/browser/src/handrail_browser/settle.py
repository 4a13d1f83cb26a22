"""Waits until a tab has finished what an action began. It follows events, and never sleeps."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress

from handrail_browser import driver, page
from handrail_browser.tab import Tab
from handrail_browser.traffic import DATA
from handrail_core import HandrailError

_RESTLESS_SECONDS = 0.75
"""The most that a page that never rests may cost. With reading it, that is under a second."""
_OVERDUE_SECONDS = 0.5
_ANSWER_SECONDS = 5
_PARSE_SECONDS = 12  # longer than it takes to find that a page hangs
_LOAD_SECONDS = 3
_MOST_DOCUMENTS = 5


async def settle(tab: Tab) -> None:
    traffic = tab.traffic
    for _ in range(_MOST_DOCUMENTS):  # a script may send us on, and the next one again
        await traffic.until(lambda: traffic.navigating_since is None, None)
        loaded, traffic.arrived = traffic.arrived, False
        if loaded:
            await _load(tab.page)
        await _rest(tab)
        # A slow answer to a click is worth its wait. What a page asks as it loads may be a poll,
        # unless the page itself waits.
        if not loaded or (traffic.unanswered() and await _looks_busy(tab)):
            await _answers(tab)
        if not tab.traffic.leaving:
            break
    await traffic.until(lambda: traffic.wake.opened or not traffic.wake.opens, _ANSWER_SECONDS)
    tab.overdue = [
        request.url
        for request, exchange in traffic.wake.pending.items()
        if request.resource_type in DATA and time.monotonic() - exchange.started > _OVERDUE_SECONDS
    ]


async def _load(tab: driver.Page) -> None:
    with suppress(driver.Error):  # what is there by then is shown
        await tab.wait_for_load_state("domcontentloaded", timeout=_PARSE_SECONDS * 1000)
        await tab.wait_for_load_state("load", timeout=_LOAD_SECONDS * 1000)


async def _looks_busy(tab: Tab) -> bool:
    with suppress(driver.Error):  # it may have sent us on
        return not tab.traffic.leaving and bool(await page.ask(tab.page.main_frame, "looksBusy"))
    return False


async def _answers(tab: Tab) -> None:
    """One answer often leads to the next request, as when a page saves and then reloads."""
    deadline = time.monotonic() + _ANSWER_SECONDS

    def done() -> bool:
        return tab.traffic.leaving or not tab.traffic.unanswered()

    while not done() and (left := deadline - time.monotonic()) > 0:
        await tab.traffic.until(done, left)
        await _rest(tab)


async def _rest(tab: Tab) -> None:
    """Until the DOM, the action's timers and its requests are all quiet at once."""
    wake = tab.traffic.wake
    deadline = time.monotonic() + _RESTLESS_SECONDS

    def idle() -> bool:
        return not (wake.pending or wake.promised)

    while (left := deadline - time.monotonic()) > 0 and not tab.traffic.leaving:
        events = wake.events
        frames = filter(None, {tab.page.main_frame, tab.touched})
        if any(await asyncio.gather(*(_quiet(frame, left) for frame in frames))):
            wake.opens = True
        if tab.page.is_closed() or (idle() and wake.events == events):
            return
        await tab.traffic.until(lambda: idle() or tab.traffic.leaving, deadline - time.monotonic())


async def _quiet(frame: driver.Frame, seconds: float) -> bool:
    """Returns whether the frame has asked for a download."""
    # The frame may go while we wait; and one that may not run scripts has no timers to end it.
    with suppress(driver.Error, HandrailError, TimeoutError):
        async with asyncio.timeout(seconds):
            return bool(await page.ask(frame, "quiet", seconds * 1000))
    return False
