"""Clicks through the calendar of a date picker whose field cannot be typed into."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date

from handrail_browser.actions import mouse
from handrail_browser.actions.settle import settle
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import run_in_page
from handrail_browser.session.tab import Tab
from handrail_core import ConflictError

_MAX_MONTHS_AWAY = 120


@dataclass(frozen=True)
class _Step:
    """What to click next: the day itself if it is no months away, and else a button that turns."""

    address: tuple[str, int]
    months_away: int


async def pick_date(tab: Tab, field: Element, day: date) -> None:
    """Open a field's calendar, turn it to a month, and click a day."""
    await run_in_page(field, "startPickingDate")
    await mouse.click(mouse.Spot.on(field))
    months_left = _MAX_MONTHS_AWAY + 1
    while months_left:
        await settle(tab)
        found = await run_in_page(field, "nextStepToDate", [day.year, day.month, day.day])
        step = _Step(**found) if found else None
        if step is None or abs(step.months_away) >= months_left:
            problem = f"{field.ref} is read-only, and no way to {day} was found in what it opens."
            raise ConflictError(problem, "See it with browser_snapshot, and click through it.")
        months_left = abs(step.months_away)
        document_id, element_id = step.address
        part = Element(field.frame, document_id, element_id, f"the calendar of {field.ref}")
        await mouse.click(mouse.Spot.on(part))
