"""Waits that the model asks for."""

import asyncio
import time

from handrail_browser import navigation, page, replies
from handrail_browser.render.hidden import in_sight
from handrail_browser.render.search import says
from handrail_browser.session import Session
from handrail_browser.tab import Tab, View
from handrail_core import TimedOutError, current_call

TEXT_SECONDS = 5
_LOOK_INTERVAL = 0.1


async def wait_for(session: Session, seconds: float | None, text: str, gone: str) -> str:
    """With a text, the wait ends as soon as that holds, and may run a little past `seconds`."""
    tab = await session.tab()
    limit = (seconds or 0) + (TEXT_SECONDS if text or gone else 0)
    current_call().extend(limit)
    current_call().status = "Waiting"
    # Or a text that came before the call would get "No change", as if it had not come.
    met = "[The text is there.]" if text else "[The text is gone.]" if gone else ""
    if text or gone:
        view = await replies.look(session, tab)
        if not (_problem(view, text, gone) or tab.traffic.leaving):
            return await replies.outcome(session, met, view=view)
        work = _until_text(session, tab, text, gone, limit)
    else:
        work = _until_loaded(tab) if seconds is None else asyncio.sleep(limit)
    await navigation.perform(session, tab, work)
    return await replies.outcome(session, met)


async def _until_loaded(tab: Tab) -> None:
    """What earlier actions gave up on becomes this one's, which settling then waits for."""
    tab.traffic.adopt_unanswered()
    await page.ask(tab.page.main_frame, "arm")


async def _until_text(session: Session, tab: Tab, text: str, gone: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        await asyncio.sleep(_LOOK_INTERVAL)
        if not (problem := _problem(await replies.look(session, tab), text, gone)):
            return
        if time.monotonic() > deadline:
            hint = "Give a longer time, or see the page with browser_snapshot."
            raise TimedOutError(f"{problem} in {seconds:g} s.", hint)


def _problem(view: View, text: str, gone: str) -> str:
    shown = in_sight(view.lines)
    if text and not says(shown, text):
        return f"{text!r} did not appear"
    return f"{gone!r} did not go" if gone and says(shown, gone) else ""
