"""Where the mouse must go to meet an element, through any frames around it."""

from contextlib import suppress
from dataclasses import replace

from handrail_browser import driver, page
from handrail_browser.refs import Element

Point = tuple[float, float]

_AIMS = 4


async def point_at(element: Element, **options: bool) -> Point:
    """Move the mouse there, and follow if its coming moves the element."""
    mouse = element.frame.page.mouse
    point = await aim(element, **options)
    for _ in range(_AIMS):
        await mouse.move(*point)
        before, point = point, await aim(element, **options)
        if before == point:
            return point
    await mouse.move(*point)
    return point


async def has_slipped(element: Element) -> bool:
    """Whether pressing the button has moved the element away, so that the click would be lost."""
    with suppress(driver.Error):  # the press alone may have led to another page
        return bool(await page.ask(element.frame, "slipped"))
    return False


async def aim(element: Element, **options: bool) -> Point:
    """A point of the tab at which the mouse meets this element, and nothing else."""
    point = await page.ask(element, "aim", options)
    frame = element.frame
    while parent := frame.parent_frame:
        owner = await frame.frame_element()
        try:
            (found,) = await owner.evaluate(f"frame => {page.DOOR}.matches([frame])")
        finally:
            await owner.dispose()
        outer = replace(element, frame=parent, place=tuple(found["place"]))
        point, frame = await page.ask(outer, "through", point), parent
    return point[0], point[1]
