"""Waits that the model asks for."""

import asyncio
import time

from handrail_browser import navigation, replies
from handrail_browser.render.search import without_markup
from handrail_browser.session import Session
from handrail_browser.tab import Tab
from handrail_core.calls import current_call
from handrail_core.errors import TimedOutError

TEXT_SECONDS = 5
_LOOK_INTERVAL = 0.1


async def wait_for(session: Session, seconds: float | None, text: str, gone: str) -> None:
    """With a text, the wait ends as soon as that holds, and may run a little past `seconds`."""
    tab = await session.tab()
    limit = (seconds or 0) + (TEXT_SECONDS if text or gone else 0)
    current_call().extend(limit)
    current_call().status = "Waiting"
    work = _until_text(session, tab, text, gone, limit) if text or gone else asyncio.sleep(limit)
    await navigation.perform(session, tab, work)


async def _until_text(session: Session, tab: Tab, text: str, gone: str, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while True:
        shown = " ".join((await replies.look(session, tab)).lines)
        if text and not _has(shown, text):
            problem = f"{text!r} did not appear"
        elif gone and _has(shown, gone):
            problem = f"{gone!r} did not go"
        else:
            return
        if time.monotonic() > deadline:
            hint = "Give a longer time, or see the page with browser_snapshot."
            raise TimedOutError(f"{problem} in {seconds:g} s.", hint)
        await asyncio.sleep(_LOOK_INTERVAL)


def _has(shown: str, text: str) -> bool:
    wanted = " ".join(text.casefold().split())
    return wanted in shown.casefold() or wanted in without_markup(shown).casefold()
