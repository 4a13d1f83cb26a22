"""Takes pictures of a page that are small enough for every host and sharp enough to read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from handrail_browser import driver
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import element_handle, run_in_page
from handrail_core import InvalidInputError, TooLargeError

ImageFormat = Literal["png", "jpeg", "webp"]

MAX_IMAGE_BYTES = 700_000
"""In base64, this stays under the 1 MB that Claude Desktop takes."""
MAX_TILE_HEIGHT = 2000
"""In CSS pixels. A host scales a taller picture down until a model cannot read it."""
MAX_TILE_WIDTH = 4000
_JPEG_QUALITIES = (80, 50, 25, 10)
_TIMEOUT_MS = 20_000
_SCROLL_INTO_VIEW = "element => element.scrollIntoView({block: 'nearest', behavior: 'instant'})"


class _Area(NamedTuple):
    """A rectangle on the page, in CSS pixels."""

    x: float
    y: float
    width: float
    height: int


@dataclass(frozen=True)
class Tile:
    """A picture of a subject, or of a horizontal strip of a tall one."""

    image: bytes
    format: ImageFormat
    bottom: int = 0
    """How far down the subject the picture ends. Like `subject_height`, it is 0 for a viewport."""
    subject_height: int = 0


@dataclass(frozen=True)
class Camera:
    """Takes pictures of one subject: an element, the full page, or else the viewport."""

    page: driver.Page
    element: Element | None
    full_page: bool
    options: dict[str, Any]
    """Further options for Playwright's `screenshot`."""

    async def take_whole(self, image_format: ImageFormat) -> bytes:
        """Return a picture of the whole subject, at any size. This is for saving to a file."""
        options: dict[str, Any] = self.options | {"type": image_format, "timeout": _TIMEOUT_MS}
        if self.element is None:
            return await self.page.screenshot(full_page=self.full_page, **options)
        async with element_handle(self.element) as handle:
            return await handle.screenshot(**options)

    async def take_tile(self, image_format: ImageFormat, offset: int) -> Tile:
        """Return the strip that starts `offset` pixels down, in a quality that fits a reply."""
        area = await self._subject_area()
        height = area.height if area else 0
        if offset and not 0 < offset < height:
            raise InvalidInputError(f"offset={offset} is outside the picture.", "Leave offset out.")
        bottom = min(offset + MAX_TILE_HEIGHT, height)
        options: dict[str, Any] = self.options | {"timeout": _TIMEOUT_MS}
        if area:
            options["full_page"] = True
            options["clip"] = {
                "x": area.x,
                "y": area.y + offset,
                "width": min(area.width, MAX_TILE_WIDTH),
                "height": bottom - offset,
            }

        image = await self.page.screenshot(type=image_format, **options)
        if len(image) <= MAX_IMAGE_BYTES:
            return Tile(image, image_format, bottom, height)
        options["scale"] = "css"
        for quality in _JPEG_QUALITIES:
            image = await self.page.screenshot(type="jpeg", quality=quality, **options)
            if len(image) <= MAX_IMAGE_BYTES:
                return Tile(image, "jpeg", bottom, height)
        raise TooLargeError("the picture does not fit in a reply.", "Give a filename.")

    async def _subject_area(self) -> _Area | None:
        """Return where the subject is on the page, or None if it is the viewport."""
        if self.element:
            return await self._element_area(self.element)
        if self.full_page:
            size = await run_in_page(self.page.main_frame, "scrollAndSize")
            return _Area(0, 0, size["width"], size["height"])
        return None

    async def _element_area(self, element: Element) -> _Area:
        """Scroll an element into view, and return where it is on the page."""
        async with element_handle(element) as handle:
            await handle.evaluate(_SCROLL_INTO_VIEW)
            box = await handle.bounding_box()
        if not (box and box["width"] and box["height"]):
            raise InvalidInputError(f"{element.ref} is not visible.")
        scroll = await run_in_page(self.page.main_frame, "scrollAndSize")
        height = max(round(box["height"]), 1)
        return _Area(
            scroll["scrollX"] + box["x"], scroll["scrollY"] + box["y"], box["width"], height
        )
