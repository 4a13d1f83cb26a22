"""Turns the wheel, and says how far that has scrolled."""

from __future__ import annotations

from dataclasses import dataclass

from handrail_browser.actions import mouse
from handrail_browser.actions.settle import settle
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import run_in_page
from handrail_browser.session.tab import Tab

_SHARE_OF_SCREEN = 0.9
"""A scroll by one screen keeps a little of the last one in view."""


@dataclass(frozen=True)
class Position:
    """Where a box that scrolls stands, in CSS pixels."""

    left: int
    top: int
    max_left: int
    max_top: int
    screen: int
    """The height of what it shows at once."""


async def page_can_scroll(tab: Tab) -> bool:
    """Return whether the page itself scrolls. In many apps only a box in it does."""
    position = await _position_around(tab, None)
    return position.max_top > 0 or position.max_left > 0


async def scroll(
    tab: Tab, spot: mouse.Spot | None, element: Element | None, across: float, down: float | None
) -> str:
    """Turn the wheel at a spot on an element or, with none, scroll the page. Say where it is then.

    With no distance at all, scroll down by one screen.
    """
    if spot:
        await mouse.move_to(spot, allow_disabled=True)
    before = await _position_around(tab, element)
    if down is None:
        down = 0 if across else round(before.screen * _SHARE_OF_SCREEN)
    if spot:
        await tab.page.mouse.wheel(across, down)
    else:
        await run_in_page(tab.page.main_frame, "scrollPage", [across, down])
    await settle(tab)
    after = await _position_around(tab, element)
    if abs(across) > abs(down):
        return _describe(before.left, after.left, after.max_left, "across")
    return _describe(before.top, after.top, after.max_top, "down")


async def _position_around(tab: Tab, element: Element | None) -> Position:
    return Position(**await run_in_page(element or tab.page.main_frame, "scrollPosition"))


def _describe(before: int, after: int, most: int, direction: str) -> str:
    """Say where a box stands. If a script took the wheel, as a map's does, there is no telling."""
    is_at_an_end = after <= 0 or after >= most
    if most <= 0 or (after == before and not is_at_an_end):
        return ""
    return f"Scrolled {after:,} of {most:,} px {direction}."
