"""Clicks, hovers and drags with the real mouse, through any frames around an element."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from handrail_browser import driver
from handrail_browser.actions.keys import holding_keys
from handrail_browser.dom.bundle import PAGE_API
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import run_in_page

Button = Literal["left", "right", "middle"]
Point = tuple[float, float]

_MAX_MOVES = 4
_DRAG_START_PIXELS = 5
_DRAG_STEPS = 5


async def click(
    element: Element,
    button: Button = "left",
    modifiers: Sequence[str] = (),
    *,
    double: bool = False,
) -> None:
    """Click an element. If pressing the button moves it away, click it again where it now is."""
    page = element.frame.page
    await move_to(element)
    async with holding_keys(page.keyboard, modifiers):
        await page.mouse.down(button=button)
        if await _has_moved_away(element):
            await page.mouse.up(button=button)
            await move_to(element)
            await page.mouse.down(button=button)
        await page.mouse.up(button=button)
        if double:
            await page.mouse.down(button=button, click_count=2)
            await page.mouse.up(button=button, click_count=2)


async def drag(source: Element, destination: Element) -> None:
    """Press the button on one element, and release it on another."""
    mouse = source.frame.page.mouse
    x, y = await move_to(source)
    await run_in_page(destination, "ping")  # A stale destination must fail before the press.
    await mouse.down()
    try:
        # A drag begins with the first move, which must come before any scrolling.
        await mouse.move(x + _DRAG_START_PIXELS, y + _DRAG_START_PIXELS)
        # The dragged element may cover the destination.
        point = await _find_point(destination, allow_disabled=True, allow_covered=True)
        await mouse.move(*point, steps=_DRAG_STEPS)
        await mouse.move(*point)  # A drop needs a `dragover` after the `dragenter`.
    finally:
        await mouse.up()


async def move_to(element: Element, *, allow_disabled: bool = False) -> Point:
    """Move the mouse onto an element, and return the point. Follow it if hovering moves it."""
    mouse = element.frame.page.mouse
    point = await _find_point(element, allow_disabled=allow_disabled)
    for _ in range(_MAX_MOVES):
        await mouse.move(*point)
        new_point = await _find_point(element, allow_disabled=allow_disabled)
        if new_point == point:
            return point
        point = new_point
    await mouse.move(*point)
    return point


async def _has_moved_away(element: Element) -> bool:
    """Return whether pressing the button has moved an element from under the mouse."""
    with suppress(driver.Error):  # The press alone may have led to another page.
        return bool(await run_in_page(element.frame, "targetMovedAway"))
    return False


async def _find_point(
    element: Element, *, allow_disabled: bool, allow_covered: bool = False
) -> Point:
    """Return a point, in the tab's coordinates, at which the mouse hits an element."""
    options = {"allowDisabled": allow_disabled, "allowCovered": allow_covered}
    x, y = await run_in_page(element, "findMousePoint", options)
    frame = element.frame
    while parent := frame.parent_frame:
        handle = await frame.frame_element()
        try:
            document_id, frame_id = await handle.evaluate(f"frame => {PAGE_API}.addressOf(frame)")
        finally:
            await handle.dispose()
        # It carries the inner element's ref, since that is the one an error should name.
        frame_element = Element(parent, document_id, frame_id, element.ref)
        x, y = await run_in_page(frame_element, "pointOutsideFrame", [x, y])
        frame = parent
    return x, y
