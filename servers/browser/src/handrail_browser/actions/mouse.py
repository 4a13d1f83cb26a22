"""Clicks, hovers and drags with the real mouse, through any frames around an element."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Self

import anyio

from handrail_browser import driver
from handrail_browser.actions.keys import holding_keys
from handrail_browser.dom.bundle import PAGE_API
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import run_in_page
from handrail_browser.dom.targets import Offsets, Point, point_in_viewport

Button = Literal["left", "right", "middle"]

_MAX_MOVES = 4
_DRAG_START_PIXELS = 5
_DRAG_STEPS = 10
_STEPS_BETWEEN_STOPS = 3
_PAUSE_BEFORE_DROP_SECONDS = 0.1


@dataclass(frozen=True)
class Spot:
    """Where the mouse is to go: anywhere on an element, or to a point in it or in the viewport."""

    page: driver.Page
    element: Element | None = None
    offsets: Offsets | None = None

    @classmethod
    def on(cls, element: Element) -> Self:
        """Return the spot for any point at which the mouse hits an element."""
        return cls(element.frame.page, element)


async def click(
    spot: Spot,
    button: Button = "left",
    modifiers: Sequence[str] = (),
    *,
    times: int = 1,
    hold_seconds: float = 0,
) -> None:
    """Click a spot. If pressing the button moves its element away, click that where it now is."""
    mouse = spot.page.mouse
    await move_to(spot)
    async with holding_keys(spot.page.keyboard, modifiers):
        await mouse.down(button=button)
        if await _has_moved_away(spot):
            await mouse.up(button=button)
            await move_to(spot)
            await mouse.down(button=button)
        if hold_seconds:
            await anyio.sleep(hold_seconds)
        await mouse.up(button=button)
        for click_count in range(2, times + 1):
            await mouse.down(button=button, click_count=click_count)
            await mouse.up(button=button, click_count=click_count)


async def drag(start: Spot, stops: Sequence[Spot], end: Spot) -> None:
    """Press the button at one spot, move in steps by way of the `stops`, and release it."""
    mouse = start.page.mouse
    x, y = await move_to(start)
    # A point is fixed before the press, since it may be given in the element that is dragged.
    fixed_points = {spot: await _find_point(spot) for spot in (*stops, end) if spot.offsets}
    if end.element:
        await run_in_page(end.element, "ping")  # A stale destination must fail before the press.
    await mouse.down()
    try:
        if not end.offsets:
            # A drag begins with the first move, which must come before any scrolling.
            await mouse.move(x + _DRAG_START_PIXELS, y + _DRAG_START_PIXELS)
        for spot in (*stops, end):
            point = fixed_points.get(spot) or await _find_point(spot, any_state=True, covered=True)
            await mouse.move(*point, steps=_STEPS_BETWEEN_STOPS if stops else _DRAG_STEPS)
        # After a pause, a map does not glide on. A drop needs a `dragover` after the `dragenter`.
        await anyio.sleep(_PAUSE_BEFORE_DROP_SECONDS)
        await mouse.move(*point)
    finally:
        await mouse.up()


async def move_to(spot: Spot, *, allow_disabled: bool = False) -> Point:
    """Move the mouse to a spot, and return the point. Follow an element that hovering moves."""
    point = await _find_point(spot, any_state=allow_disabled)
    for _ in range(0 if spot.offsets else _MAX_MOVES):
        await spot.page.mouse.move(*point)
        new_point = await _find_point(spot, any_state=allow_disabled)
        if new_point == point:
            return point
        point = new_point
    await spot.page.mouse.move(*point)
    return point


async def _has_moved_away(spot: Spot) -> bool:
    """Return whether pressing the button has moved an element from under the mouse."""
    if spot.element and not spot.offsets:
        with suppress(driver.Error):  # The press alone may have led to another page.
            return bool(await run_in_page(spot.element.frame, "targetMovedAway"))
    return False


async def _find_point(spot: Spot, *, any_state: bool = False, covered: bool = False) -> Point:
    """Return a spot's point in the tab's coordinates.

    With `any_state` its element may be disabled, and with `covered` it may lie under another.
    """
    element = spot.element
    if element is None:
        return await point_in_viewport(spot.page, spot.offsets or ("50%", "50%"))
    if spot.offsets:
        x, y = await run_in_page(element, "pointInElement", spot.offsets)
    else:
        options = {"allowDisabled": any_state, "allowCovered": covered}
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
