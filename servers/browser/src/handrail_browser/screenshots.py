"""Pictures of a page, small enough for every host and sharp enough to read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from handrail_browser import driver, page
from handrail_browser.elements import handle_of
from handrail_browser.refs import Element
from handrail_core import InvalidInputError, TooLargeError

Format = Literal["png", "jpeg", "webp"]

MOST_BYTES = 700_000
"""In base64, this stays under the 1 MB that Claude Desktop takes."""
TILE = 2000
"""The most CSS pixels on a side. A model is shown a larger picture scaled down past reading."""
_QUALITIES = (80, 50, 25, 10)
_SHOT_MS = 20_000


@dataclass(frozen=True)
class Shot:
    """A picture, and where in the height of its subject it ends."""

    image: bytes
    format: Format
    end: int = 0
    height: int = 0


@dataclass(frozen=True)
class Camera:
    """Aimed at an element, at the whole page, or at the viewport."""

    tab: driver.Page
    element: Element | None
    full_page: bool
    options: dict[str, Any]

    async def whole(self, kind: Format) -> bytes:
        """For a file, which has no limit."""
        options: dict[str, Any] = self.options | {"type": kind, "timeout": _SHOT_MS}
        if self.element is None:
            return await self.tab.screenshot(full_page=self.full_page, **options)
        async with handle_of(self.element) as handle:
            return await handle.screenshot(**options)

    async def tile(self, kind: Format, offset: int) -> Shot:
        """The part from `offset` down, made coarser until it fits in a reply."""
        left, top, width, height = await self._subject()
        if offset and not 0 < offset < height:
            raise InvalidInputError(f"offset={offset} is outside the picture.", "Leave offset out.")
        end = min(offset + TILE, height)
        options: dict[str, Any] = self.options | {"timeout": _SHOT_MS}
        if height:
            clip = {
                "x": left,
                "y": top + offset,
                "width": min(width, 2 * TILE),
                "height": end - offset,
            }
            options |= {"full_page": True, "clip": clip}
        image = await self.tab.screenshot(type=kind, **options)
        for quality in _QUALITIES:
            if len(image) > MOST_BYTES:
                kind, options["scale"] = "jpeg", "css"
                image = await self.tab.screenshot(type=kind, quality=quality, **options)
        if len(image) > MOST_BYTES:
            raise TooLargeError("the picture does not fit in a reply.", "Give a filename.")
        return Shot(image, kind, end, height)

    async def _subject(self) -> tuple[float, float, float, int]:
        """Its box on the page; nothing for the viewport."""
        if self.element is None and not self.full_page:
            return 0, 0, 0, 0
        box = None
        if self.element:
            async with handle_of(self.element) as handle:
                await handle.evaluate(
                    "it => it.scrollIntoView({block: 'nearest', behavior: 'instant'})"
                )
                box = await handle.bounding_box()
            if not (box and box["width"] and box["height"]):
                raise InvalidInputError(f"{self.element.ref} is not visible.")
        left, top, width, height = await page.ask(self.tab.main_frame, "extent")
        if box:
            return left + box["x"], top + box["y"], box["width"], max(round(box["height"]), 1)
        return 0, 0, width, height
