"""Opens URLs, and follows an action to where it leads: a new page, a new tab or the other side.

`network/boundary.py` explains the two sides. A tab changes sides by being replaced with a new one.
"""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import Any, TypeVar

from handrail_browser import driver
from handrail_browser.actions.settle import settle
from handrail_browser.dom.script import run_in_page
from handrail_browser.errors import DialogOpenError, is_page_gone
from handrail_browser.network.boundary import complete_url, origin_of
from handrail_browser.session.session import Session
from handrail_browser.session.tab import MAX_HISTORY_ENTRIES, ContextKey, Tab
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
        tab = await session.healthy_tab()
    except DialogOpenError:
        # The page opens one dialog after another, and would never let us leave.
        tab = session.window.current
        if tab:
            tab = await session.window.open_tab(tab.context_key, replacing=tab)
    tab = await _tab_on_right_side(session, tab, url)
    await _go_to(session, tab, url)


async def open_in_new_tab(session: Session, address: str, isolated_name: str) -> None:
    """Open an address, or a blank page, in a new tab."""
    url = _allowed_url(session, address or "about:blank")
    await session.dismiss_dialogs()
    tab = await session.window.open_tab(ContextKey(session.boundary.is_local(url), isolated_name))
    await _go_to(session, tab, url)


async def go_back(session: Session) -> None:
    """Go to the previous page, also if that was on the other side."""
    await session.dismiss_dialogs()
    tab = await session.ready_tab()
    if await tab.can_go_back():
        navigation = tab.page.go_back(wait_until="commit", timeout=0)
        await perform_action(session, tab, _await_navigation(session, tab, navigation))
    elif tab.inherited_history:
        *history, url = tab.inherited_history
        tab = await _replace_tab(session, tab, url, history)
        await _go_to(session, tab, url)
    else:
        raise ConflictError("this tab has no earlier page.")


async def answer_dialog(session: Session, *, accept: bool, text: str | None) -> str | None:
    """Answer the open dialog. If it interrupted the model's script, return that script's result."""
    tab = session.window.current
    if tab is None or not session.window.dialogs:
        raise ConflictError("no dialog is open.", "A page's own pop-up is clicked by its ref.")
    tab.traffic.begin_action()  # This cannot wait, because the page goes on at once.
    interrupted = await session.answer_dialog(accept=accept, text=text)

    async def finish_interrupted_work() -> str | None:
        return await interrupted if interrupted else None

    return await perform_action(session, tab, finish_interrupted_work())


async def _follow_action(session: Session, tab: Tab, tabs_before: list[Tab]) -> None:
    """Let a tab settle, then follow any new tab, download or link to the other side."""
    window = session.window
    await session.supervise(tab, settle(tab))
    if new_tabs := [other for other in window.tabs if other not in tabs_before]:
        tab = new_tabs[-1]
        await _switch_to_new_tab(session, tab)
    if window.downloads:
        await asyncio.wait(window.downloads, timeout=_MAX_DOWNLOAD_WAIT_SECONDS)
    if tab is window.current and await _shows_placeholder(session, tab):
        url = tab.page.url
        tab = await _tab_on_right_side(session, tab, url)
        await _go_to(session, tab, url)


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


async def _shows_placeholder(session: Session, tab: Tab) -> bool:
    """Return whether a local tab shows the placeholder of a page that the public side can open."""
    url = tab.page.url
    is_public_url = origin_of(url) is not None and not session.boundary.is_local(url)
    if not (tab.context_key.local and is_public_url):
        return False
    status: int = await session.supervise(tab, run_in_page(tab.page.main_frame, "httpStatus"))
    return status == HTTPStatus.OK


def _allowed_url(session: Session, address: str) -> str:
    """Complete an address to a URL, and raise if the policy refuses it."""
    url = complete_url(address)
    if refusal := session.boundary.refusal(url):
        raise refusal
    return url


async def _tab_on_right_side(session: Session, tab: Tab | None, url: str) -> Tab:
    """Return a tab in which a URL can be opened: the given one, or a new one in its place."""
    is_local = session.boundary.is_local
    if tab is None:
        return await session.window.open_tab(ContextKey(is_local(url)))
    if tab.context_key.local == is_local(url) or url == "about:blank":
        return tab
    history = list(tab.inherited_history)
    for visited, _reloads in itertools.groupby(tab.visited_urls):
        # Blank pages and placeholders are left out.
        if origin_of(visited) and is_local(visited) == tab.context_key.local:
            history.append(visited)
    return await _replace_tab(session, tab, url, history)


async def _replace_tab(session: Session, tab: Tab, url: str, history: list[str]) -> Tab:
    """Replace a tab with a blank one, on the side where a URL belongs, that inherits a history."""
    key = tab.context_key._replace(local=session.boundary.is_local(url))
    replacement = await session.window.open_tab(key, replacing=tab)
    replacement.inherited_history = history[-MAX_HISTORY_ENTRIES:]
    return replacement


async def _go_to(session: Session, tab: Tab, url: str) -> None:
    """Load a URL in a tab, and wait until it has settled."""
    navigation = tab.page.goto(url, wait_until="commit", timeout=0)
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
        if reason and "ERR_SOCKS" in error.message:
            # The error says it, so no note has to. It is a copy, because tools change its text.
            session.window.connection_failures.pop(reason.problem, None)
            raise type(reason)(reason.problem, reason.hint) from error
        raise
