"""Tools that wait for a page, or that answer a dialog for which the page is waiting."""

import time
from dataclasses import dataclass
from typing import Annotated

import anyio
from pydantic import Field

from handrail_browser.actions.navigation import answer_dialog, perform_action
from handrail_browser.actions.settle import settle, wait_for_channels
from handrail_browser.deadline import deadline_paused
from handrail_browser.dom.outline import Node
from handrail_browser.dom.script import run_in_page
from handrail_browser.render.words import shows_text
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab, View
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import CHANGES_REMOTE, READS_REMOTE, Server, TimedOutError, current_call
from handrail_core.output import note

_MAX_WAIT_SECONDS = 300
_TEXT_WAIT_SECONDS = 5
"""How long a wait for text lasts, on top of any time that the model gives."""
_CHECK_INTERVAL_SECONDS = 0.1


@dataclass(frozen=True)
class _TextCondition:
    """A text that must be visible, and a text that must not be. Either may be empty."""

    present: str
    absent: str

    def problem(self, view: View) -> str:
        """Say how a view fails the condition. Return an empty string if it meets it."""
        root = view.document.root if view.document else Node("page")
        if self.present and not shows_text(root, self.present):
            return f"{self.present!r} did not appear"
        if self.absent and shows_text(root, self.absent):
            return f"{self.absent!r} did not go"
        return ""


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_wait_for(
        session: Session,
        time: Annotated[float, Field(ge=0, le=_MAX_WAIT_SECONDS)] | None = None,
        text: str = "",
        textGone: str = "",
    ) -> str:
        """Wait for text to come or go, or for time (seconds). Rarely needed: actions wait."""
        call = current_call()
        call.status = "Waiting"
        time = await _wait_while_page_computes(session, time)
        tab = await session.ready_tab()
        if text or textGone:
            seconds = (time or 0) + _TEXT_WAIT_SECONDS
            call.extend(seconds)
            return await _wait_for_text(session, tab, _TextCondition(text, textGone), seconds)
        if time is None:
            await perform_action(session, tab, _adopt_unfinished_work(tab))
        else:
            call.extend(time)
            await perform_action(session, tab, anyio.sleep(time))
        return await replies.after_action(session)

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_handle_dialog(
        session: Session, accept: bool, promptText: str | None = None
    ) -> str:
        """Answer an alert, confirm or prompt."""
        result = await answer_dialog(session, accept=accept, text=promptText)
        return await replies.after_action(session, result or "")


async def _adopt_unfinished_work(tab: Tab) -> None:
    """Make this action own what earlier ones gave up on, so that settling waits for it."""
    tab.traffic.adopt_unanswered_requests()
    await run_in_page(tab.page.main_frame, "resumeTracking")
    await settle(tab)
    await wait_for_channels(tab)


async def _wait_while_page_computes(session: Session, seconds: float | None) -> float | None:
    """Spend a wait's time on a page that does not answer yet. Return the time that is left."""
    tab = session.window.current
    if not seconds or tab is None or session.window.dialogs:
        return seconds
    started = time.monotonic()
    with deadline_paused():
        await tab.responds_within(seconds)
    return max(seconds - (time.monotonic() - started), 0)


async def _wait_for_text(
    session: Session, tab: Tab, condition: _TextCondition, seconds: float
) -> str:
    """Wait until a condition holds, and reply with what changed."""
    # Without this note, a text that came before the call would get only "No change".
    confirmation = note("The text is there." if condition.present else "The text is gone.")
    view = await replies.read_view(session, tab)
    if not condition.problem(view) and not tab.traffic.is_changing_document:
        return await replies.after_action(session, confirmation, view=view)
    await perform_action(session, tab, _poll(session, tab, condition, seconds))
    return await replies.after_action(session, confirmation)


async def _poll(session: Session, tab: Tab, condition: _TextCondition, seconds: float) -> None:
    """Read a tab again and again until a condition holds. Raise when the time is up."""
    deadline = time.monotonic() + seconds
    while True:
        await anyio.sleep(_CHECK_INTERVAL_SECONDS)
        problem = condition.problem(await replies.read_view(session, tab))
        if not problem:
            return
        if time.monotonic() > deadline:
            hint = "Give a longer time, or see the page with browser_snapshot."
            raise TimedOutError(f"{problem} in {seconds:g} s.", hint)
