"""Waits until a tab has finished what an action began. It follows events, and never sleeps."""

from __future__ import annotations

import asyncio
import time
from contextlib import suppress

from handrail_browser import driver, page
from handrail_browser.tab import Tab
from handrail_core.errors import HandrailError

_RESTLESS_SECONDS = 0.85
"""The most that a page that never rests may cost. With reading it, that is under a second."""
_ANSWER_SECONDS = 5
_PARSE_SECONDS = 10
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
        # A slow answer to a click is worth its wait. What a page asks as it loads may be a poll.
        if not loaded and not _is_leaving(tab) and (slow := traffic.unanswered()):
            await traffic.until(
                lambda: not any(one in slow for one in traffic.unanswered()),
                _ANSWER_SECONDS,
            )
            await _rest(tab)
        if not _is_leaving(tab):
            break
    await traffic.until(lambda: not tab.opening, _ANSWER_SECONDS)
    tab.opening = False


def _is_leaving(tab: Tab) -> bool:
    return tab.traffic.arrived or tab.traffic.navigating_since is not None


async def _load(tab: driver.Page) -> None:
    with suppress(driver.Error):  # what is there by then is shown
        await tab.wait_for_load_state("domcontentloaded", timeout=_PARSE_SECONDS * 1000)
        await tab.wait_for_load_state("load", timeout=_LOAD_SECONDS * 1000)


async def _rest(tab: Tab) -> None:
    """Until the DOM, the action's timers and its requests are all quiet at once."""
    traffic = tab.traffic
    deadline = time.monotonic() + _RESTLESS_SECONDS

    def idle() -> bool:
        return not (traffic.pending or traffic.promised)

    while (left := deadline - time.monotonic()) > 0 and not tab.page.is_closed():
        events = traffic.events
        frames = {tab.page.main_frame, tab.touched}
        await asyncio.gather(*(_quiet(frame, left) for frame in frames if frame))
        if _is_leaving(tab) or (idle() and traffic.events == events):
            return
        await traffic.until(lambda: idle() or _is_leaving(tab), deadline - time.monotonic())
        if _is_leaving(tab):
            return


async def _quiet(frame: driver.Frame, seconds: float) -> None:
    # The frame may go while we wait; and one that may not run scripts has no timers to end it.
    with suppress(driver.Error, HandrailError, TimeoutError):
        async with asyncio.timeout(seconds):
            await page.ask(frame, "quiet", seconds * 1000)
