"""Going places, and following an action to wherever it leads: a new page, tab or side."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Callable, Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import Any, TypeVar

from handrail_browser import driver, page
from handrail_browser.errors import DialogOpenError, is_gone
from handrail_browser.network.boundary import complete_url, origin_of
from handrail_browser.session import Session
from handrail_browser.settle import settle
from handrail_browser.tab import LONGEST_TRAIL, Side, Tab
from handrail_core import ConflictError, UnavailableError

T = TypeVar("T")

_DOWNLOAD_SECONDS = 5


async def perform(
    session: Session,
    tab: Tab,
    work: Coroutine[Any, Any, T],
    then: Callable[[], Coroutine[Any, Any, None]] | None = None,
) -> T | None:
    """Do something to a tab, wait for what follows, and `then` check on it.

    Returns None if a dialog came before the work's end.
    """
    before = list(session.tabs.all)
    result = None
    tab.traffic.begin_action()
    try:
        with suppress(DialogOpenError):
            try:
                result = await session.watch(tab, work, resume=True)
            except driver.Error:
                if not (tab.page.is_closed() and session.tabs.all):  # a pop-up may close on a click
                    raise
            await _follow(session, tab, before)
            if then:
                await session.watch(tab, then())
    finally:
        tab.traffic.end_action()
    return result


async def _follow(session: Session, tab: Tab, before: list[Tab]) -> None:
    tabs = session.tabs
    await session.watch(tab, settle(tab))
    if opened := [new for new in tabs.all if new not in before]:
        tabs.current = tab = opened[-1]
        tabs.note(f"A new tab opened, and is now the current one: tab {tabs.all.index(tab)}.")
        tab.traffic.begin_action()
        tab.traffic.arrived = True
        with suppress(driver.Error):  # it may be gone at once
            await session.watch(tab, tabs.prepare(tab))
            await session.watch(tab, settle(tab))
        tab.traffic.end_action()
    if tabs.downloads:
        await asyncio.wait(tabs.downloads, timeout=_DOWNLOAD_SECONDS)
    if tab is tabs.current and await _stands_in(session, tab):
        url = tab.page.url
        await _go(session, await _tab_for(session, tab, url), url)


async def _stands_in(session: Session, tab: Tab) -> bool:
    """Whether the tab shows the local side's stand-in for a page that can be opened elsewhere."""
    url = tab.page.url
    if not (tab.side.local and origin_of(url)) or session.boundary.is_local(url):
        return False
    status: int = await session.watch(tab, page.ask(tab.page.main_frame, "status"))
    return status == HTTPStatus.OK


async def navigate(session: Session, typed: str) -> None:
    url = _permitted(session, typed)
    await session.dismiss_dialogs()
    try:
        tab = await session.sound_tab()
    except DialogOpenError:  # the page asks again and again, and would never let us leave
        if tab := session.tabs.current:
            tab = await session.tabs.open(tab.side, replacing=tab)
    await _go(session, await _tab_for(session, tab, url), url)


async def open_tab(session: Session, typed: str, isolated_as: str) -> None:
    url = _permitted(session, typed or "about:blank")
    await session.dismiss_dialogs()
    tab = await session.tabs.open(Side(session.boundary.is_local(url), isolated_as))
    await _go(session, tab, url)


async def go_back(session: Session) -> None:
    await session.dismiss_dialogs()
    tab = await session.tab()
    if await tab.can_go_back():
        going = tab.page.go_back(wait_until="commit", timeout=0)
        await perform(session, tab, _load(session, tab, going))
    elif tab.earlier:
        *earlier, url = tab.earlier
        tab = await session.tabs.open(tab.side._replace(local=session.boundary.is_local(url)), tab)
        tab.earlier = earlier
        await _go(session, tab, url)
    else:
        raise ConflictError("this tab has no earlier page.")


async def answer_dialog(session: Session, *, accept: bool, text: str | None) -> str | None:
    """Returns the result of the script that the dialog interrupted, if it was one of ours."""
    if not (session.tabs.dialogs and (tab := session.tabs.current)):
        raise ConflictError("no dialog is open.", "A page's own pop-up is clicked by its ref.")
    tab.traffic.begin_action()  # already, as the page goes on at once
    interrupted = await session.answer_dialog(accept=accept, text=text)

    async def resume() -> str | None:
        return await interrupted if interrupted else None

    return await perform(session, tab, resume())


def _permitted(session: Session, typed: str) -> str:
    url = complete_url(typed)
    if refusal := session.boundary.refusal(url):
        raise refusal
    return url


async def _tab_for(session: Session, tab: Tab | None, url: str) -> Tab:
    """`tab`, or one in its place on the side where `url` belongs."""
    local = session.boundary.is_local(url)
    if tab is None:
        return await session.tabs.open(Side(local))
    if tab.side.local == local or url == "about:blank":
        return tab
    visited = [old for old, _ in itertools.groupby(tab.trail) if origin_of(old)]
    own = [old for old in visited if session.boundary.is_local(old) == tab.side.local]
    moved = await session.tabs.open(tab.side._replace(local=local), replacing=tab)
    moved.earlier = [*tab.earlier, *own][-LONGEST_TRAIL:]
    return moved


async def _go(session: Session, tab: Tab, url: str) -> None:
    going = tab.page.goto(url, wait_until="commit", timeout=0)
    await perform(session, tab, _load(session, tab, going))


async def _load(session: Session, tab: Tab, going: Coroutine[Any, Any, object]) -> None:
    try:
        await going
    except driver.Error as error:
        if is_gone(error):
            raise
        if "Download is starting" in error.message:
            tab.traffic.wake.opens = True
            return
        if "ERR_ABORTED" in error.message or "interrupted by another" in error.message:
            if (last := tab.traffic.last_navigation()) and last.outcome == "HTTP 204":
                session.tabs.note("The site sent no page (HTTP 204), so the tab stays as it was.")
            return  # the reply shows where the tab is
        await settle(tab)  # Chromium's error page would otherwise break into the next navigation
        if (failed := tab.traffic.last_navigation()) is None:
            raise
        if "ERR_HTTP_RESPONSE_CODE_FAILURE" in error.message:
            raise UnavailableError(f"the site answered {failed.outcome}, with no page.") from error
        reason = session.tabs.failure(tab, failed.request.url)
        if reason and "ERR_SOCKS" in error.message:
            session.tabs.failures.pop(reason.problem, None)
            raise type(reason)(reason.problem, reason.hint) from error
        raise
