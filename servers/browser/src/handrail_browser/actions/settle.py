"""Waits until a tab has finished what an action began. It follows events, and never just sleeps."""

from __future__ import annotations

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import anyio

from handrail_browser import driver
from handrail_browser.deadline import current_timeouts
from handrail_browser.dom.script import run_in_page
from handrail_browser.session.tab import Tab
from handrail_browser.session.traffic import is_data_request
from handrail_core import HandrailError

_MAX_RESPONSE_WAIT_SECONDS = 5
_MAX_PARSE_WAIT_SECONDS = 12  # This is longer than it takes to find that a page hangs.
_MAX_LOAD_WAIT_SECONDS = 3
_MAX_START_WAIT_SECONDS = 10
_MAX_GROWTH_WAIT_SECONDS = 5  # A feed may grow forever.
_MAX_DOCUMENTS = 5
_ANSWER_MARGIN_SECONDS = 0.25
_OVERDUE_AFTER_SECONDS = 0.5


@dataclass(frozen=True)
class Quiet:
    """How a wait for a frame, or for a whole tab, has ended."""

    download_requested: bool = False
    awaited_channel: str = ""
    """"WebSocket" or "worker", if one has not finished answering."""
    has_grown: bool = False
    """Whether the page has more elements than when the wait began."""
    shared_worker_urls: Sequence[str] = ()
    timed_out: bool = False
    """Whether the page or its requests were still busy."""


async def settle(tab: Tab) -> None:
    """Wait for the navigations, page changes and requests that an action has started."""
    traffic = tab.traffic
    for _ in range(_MAX_DOCUMENTS):  # A page may redirect by script, and the next one again.
        await _settle_document(tab)
        if not traffic.is_changing_document:
            break
    await traffic.wait_until(
        lambda: traffic.effects.has_opened or not traffic.effects.expects_opening,
        _MAX_RESPONSE_WAIT_SECONDS,
    )
    tab.overdue_urls = [
        request.url
        for request, logged in traffic.effects.pending.items()
        if is_data_request(request) and time.monotonic() - logged.started > _OVERDUE_AFTER_SECONDS
    ]


async def wait_for_channels(tab: Tab, seconds: float = _MAX_RESPONSE_WAIT_SECONDS) -> None:
    """Go on waiting while a socket or a worker has not finished answering."""
    deadline = time.monotonic() + seconds
    while tab.awaited_channel and time.monotonic() < deadline:
        if tab.traffic.is_changing_document:
            return
        await _wait_until_quiet(tab)


async def _settle_document(tab: Tab) -> None:
    """Wait until the current or the coming document has settled, or starts to navigate."""
    traffic = tab.traffic
    await traffic.wait_until(lambda: not traffic.is_navigating, None)
    is_new_document = traffic.has_new_document
    traffic.has_new_document = False
    if is_new_document:
        await _wait_for_load(tab.page)
    quiet = await _wait_until_quiet(tab)
    # A slow answer to a click is worth waiting for. A request that a page makes as it loads may be
    # a poll, so there the page itself must show that it is not ready.
    if is_new_document:
        await _wait_for_app_to_start(tab, quiet)
    else:
        await _wait_for_responses(tab)


async def _wait_for_app_to_start(tab: Tab, quiet: Quiet) -> None:
    """Wait while a new page is still being built, or shows that it is waiting for some work."""
    started = time.monotonic()
    traffic = tab.traffic
    while time.monotonic() - started < _MAX_START_WAIT_SECONDS and not traffic.is_changing_document:
        may_grow = time.monotonic() - started < _MAX_GROWTH_WAIT_SECONDS
        is_fed = traffic.is_loading_scripts() or tab.awaited_channel == "WebSocket"
        is_being_built = quiet.timed_out and (quiet.has_grown or is_fed)
        is_under_way = quiet.timed_out or traffic.has_unanswered_requests()
        if not ((may_grow and is_being_built) or (is_under_way and await _looks_busy(tab))):
            return
        quiet = await _wait_until_quiet(tab)


async def _wait_for_load(page: driver.Page) -> None:
    """Wait for a document to be parsed and loaded. After a timeout, it is shown as it is."""
    with suppress(driver.Error):
        await page.wait_for_load_state("domcontentloaded", timeout=_MAX_PARSE_WAIT_SECONDS * 1000)
        await page.wait_for_load_state("load", timeout=_MAX_LOAD_WAIT_SECONDS * 1000)


async def _looks_busy(tab: Tab) -> bool:
    """Return whether the page is empty, or shows that it is loading."""
    if tab.traffic.is_changing_document:
        return False
    with suppress(driver.Error):  # The page may have just navigated.
        return bool(await run_in_page(tab.page.main_frame, "looksBusy"))
    return False


async def _wait_for_responses(tab: Tab) -> None:
    """Wait for the answers to the action's requests, and to the requests that follow from them."""
    traffic = tab.traffic
    deadline = time.monotonic() + _MAX_RESPONSE_WAIT_SECONDS

    def is_done() -> bool:
        return traffic.is_changing_document or not traffic.has_unanswered_requests()

    while not is_done() and time.monotonic() < deadline:
        await traffic.wait_until(is_done, deadline - time.monotonic())
        await _wait_until_quiet(tab)


async def _wait_until_quiet(tab: Tab) -> Quiet:
    """Wait until the DOM, the action's timers and its requests are all quiet at the same time."""
    traffic = tab.traffic
    effects = traffic.effects
    deadline = time.monotonic() + current_timeouts().settle

    def is_network_idle() -> bool:
        return not effects.pending and not effects.expects_navigation

    has_grown = False
    while time.monotonic() < deadline and not traffic.is_changing_document:
        events_before = effects.request_events
        frames = {tab.page.main_frame, tab.input_frame or tab.page.main_frame}
        seconds_left = deadline - time.monotonic()
        reports = await anyio.gather(*(_wait_for_frame(frame, seconds_left) for frame in frames))
        if any(report.download_requested for report in reports):
            effects.expects_opening = True
        traffic.stop_awaiting_urls({url for one in reports for url in one.shared_worker_urls})
        has_grown |= any(report.has_grown for report in reports)
        tab.awaited_channel = max(report.awaited_channel for report in reports)
        if tab.page.is_closed() or (is_network_idle() and effects.request_events == events_before):
            break
        await traffic.wait_until(
            lambda: is_network_idle() or traffic.is_changing_document, deadline - time.monotonic()
        )
    return Quiet(has_grown=has_grown, timed_out=time.monotonic() >= deadline)


async def _wait_for_frame(frame: driver.Frame, seconds: float) -> Quiet:
    """Wait until a frame is quiet."""
    # A frame that may not run scripts never ends the wait itself.
    try:
        with anyio.fail_after(seconds + _ANSWER_MARGIN_SECONDS):
            return Quiet(**await run_in_page(frame, "waitUntilQuiet", seconds * 1000))
    except TimeoutError:
        return Quiet(has_grown=True)  # Its scripts are too busy to answer, so it may have.
    except (driver.Error, HandrailError):
        return Quiet()  # The frame has gone.
