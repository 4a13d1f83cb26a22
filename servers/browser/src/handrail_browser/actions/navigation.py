"""Opens URLs, and follows an action to where it leads: a new page, a new tab or a download."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

from handrail_browser import driver
from handrail_browser.actions.settle import settle
from handrail_browser.errors import REFUSED_BY_SERVER, DialogOpenError, is_page_gone
from handrail_browser.network.boundary import origin_of
from handrail_browser.network.urls import complete_url
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab
from handrail_core import ConflictError, UnavailableError

T = TypeVar("T")

_MAX_DOWNLOAD_WAIT_SECONDS = 5


async def perform_action(
    session: Session,
    tab: Tab,
    action: Coroutine[Any, Any, T],
    afterwards: Callable[[], Coroutine[Any, Any, None]] | None = None,
) -> T | None:
    """Run an action on a tab, wait for all that follows from it, and then run `afterwards`.

    Return the action's result, or None if a dialog opened before the action had finished.
    """
    tabs_before = list(session.window.tabs)
    result = None
    tab.traffic.begin_action()
    try:
        with suppress(DialogOpenError):
            try:
                result = await session.supervise(tab, action, resumable=True)
            except driver.Error:
                is_closed_popup = tab.page.is_closed() and len(session.window.tabs) > 0
                if not is_closed_popup:  # A click may well close a pop-up, which is no failure.
                    raise
            await _follow_action(session, tab, tabs_before)
            if afterwards:
                await session.supervise(tab, afterwards())
    finally:
        tab.traffic.end_action()
    return result


async def navigate(session: Session, address: str) -> None:
    """Open an address in the current tab. Any open dialog is dismissed first."""
    url = _allowed_url(session, address)
    await session.dismiss_dialogs()
    try:
        tab = await session.healthy_tab(leaving=True)
    except DialogOpenError:
        # The page opens one dialog after another, and would never let us leave.
        tab = session.window.current
        if tab:
            tab = await session.window.open_tab(tab.context_name, replacing=tab)
    await _go_to(session, tab or await session.window.open_tab(""), url)


async def open_in_new_tab(session: Session, address: str, isolated_name: str) -> None:
    """Open an address, or a blank page, in a new tab."""
    url = _allowed_url(session, address or "about:blank")
    await session.dismiss_dialogs()
    tab = await session.window.open_tab(isolated_name)
    await _go_to(session, tab, url)


async def go_back(session: Session) -> None:
    """Go to the previous page."""
    await session.dismiss_dialogs()
    tab = await session.ready_tab()
    url = await tab.previous_url()
    if url is None:
        raise ConflictError("this tab has no earlier page.")
    if gate := session.window.gate:
        await gate.expect(tab.frame_id, url, going_back=True)
    navigation = tab.page.go_back(wait_until="commit", timeout=0)
    await perform_action(session, tab, _await_navigation(session, tab, navigation))


async def answer_dialog(session: Session, *, accept: bool, text: str | None) -> str | None:
    """Answer the open dialog. If it interrupted the model's script, return that script's result."""
    tab = session.window.current
    if tab is None or not session.window.dialogs:
        raise ConflictError("no dialog is open.", "A page's own pop-up is clicked by its ref.")
    tab.traffic.begin_action()  # This cannot wait, because the page goes on at once.
    interrupted = await session.answer_dialog(accept=accept, text=text)

    async def finish_interrupted_work() -> str | None:
        return await interrupted if interrupted else None

    with tab.allowing_downloads() if accept else nullcontext():
        return await perform_action(session, tab, finish_interrupted_work())


async def _follow_action(session: Session, tab: Tab, tabs_before: list[Tab]) -> None:
    """Let a tab settle, then follow any new tab or download."""
    window = session.window
    await session.supervise(tab, settle(tab))
    if new_tabs := [other for other in window.tabs if other not in tabs_before]:
        await _switch_to_new_tab(session, new_tabs[-1])
    if window.downloads.tasks:
        await asyncio.wait(window.downloads.tasks, timeout=_MAX_DOWNLOAD_WAIT_SECONDS)


async def _switch_to_new_tab(session: Session, tab: Tab) -> None:
    """Make a tab that a page has opened the current one, and wait for it to load."""
    window = session.window
    window.current = tab
    window.add_note(f"A new tab opened, and is now the current one: tab {window.tabs.index(tab)}.")
    tab.traffic.begin_action()
    tab.traffic.has_new_document = True
    with suppress(driver.Error):  # It may close at once.
        await session.supervise(tab, window.prepare_tab(tab))
        await session.supervise(tab, settle(tab))
    tab.traffic.end_action()


def _allowed_url(session: Session, address: str) -> str:
    """Complete an address to a URL, and raise if the policy refuses it."""
    url = complete_url(address)
    origin, gate = origin_of(url), session.window.gate
    is_allowed_by_user = origin and gate and gate.hosts.is_known(origin.host)
    if not is_allowed_by_user and (refusal := session.boundary.refusal(url)):
        raise refusal
    return url


async def _go_to(session: Session, tab: Tab, url: str) -> None:
    """Load a URL in a tab, and wait until it has settled."""
    if gate := session.window.gate:
        await session.supervise(tab, session.window.prepare_tab(tab))
        await gate.expect(tab.frame_id, url)
    navigation = tab.page.goto(url, wait_until="commit", timeout=0)
    with tab.allowing_downloads():  # The URL may be that of a file.
        await perform_action(session, tab, _await_navigation(session, tab, navigation))


async def _await_navigation(
    session: Session, tab: Tab, navigation: Coroutine[Any, Any, object]
) -> None:
    """Await a navigation, and explain its failure. A download or an abort is no failure."""
    try:
        await navigation
    except driver.Error as error:
        if is_page_gone(error):
            raise
        if "Download is starting" in error.message:
            tab.traffic.effects.expects_opening = True
            return
        if "ERR_ABORTED" in error.message or "interrupted by another" in error.message:
            aborted = tab.traffic.last_navigation()
            if aborted and aborted.outcome == "HTTP 204":
                note = "The site sent no page (HTTP 204), so the tab stays as it was."
                session.window.add_note(note)
            return  # The reply shows where the tab is.

        await settle(tab)  # Otherwise Chromium's error page would interrupt the next navigation.
        failed = tab.traffic.last_navigation()
        if failed is None:
            raise
        if "ERR_HTTP_RESPONSE_CODE_FAILURE" in error.message:
            raise UnavailableError(f"the site answered {failed.outcome}, with no page.") from error
        reason = session.window.connection_failure(tab, failed.request.url)
        if reason and REFUSED_BY_SERVER.search(error.message):
            # The error says it, so no note has to. It is a copy, because tools change its text.
            session.window.connection_failures.pop(reason.problem, None)
            raise type(reason)(reason.problem, reason.hint) from error
        raise
