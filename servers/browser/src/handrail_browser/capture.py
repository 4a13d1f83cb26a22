"""Reads a page, with all of its frames, into one outline whose controls have refs."""

from __future__ import annotations

import asyncio
import functools
from dataclasses import dataclass

from pydantic import TypeAdapter

from handrail_browser import driver, page
from handrail_browser.elements import FRAME_SECONDS, handle_of
from handrail_browser.outline import Document, Node
from handrail_browser.passwords import Passwords
from handrail_browser.refs import Element, Refs
from handrail_core import HandrailError


@functools.cache
def _documents() -> TypeAdapter[Document]:
    return TypeAdapter(Document)


@dataclass
class Capture:
    """`rich` adds what extraction needs: URLs, emphasis, and images that have no words."""

    refs: Refs
    passwords: Passwords
    rich: bool = False
    boxes: bool = False

    async def read(self, where: driver.Frame | Element) -> Document:
        """The outline of a frame, or of one element in it."""
        frame = where.frame if isinstance(where, Element) else where
        read = await page.ask(where, "capture", {"rich": self.rich, "boxes": self.boxes})
        document = _documents().validate_python(read)
        for field, password in document.passwords:
            self.passwords.add(password, field)
        inner_frames = []
        for node in document.root.descendants("control", "frame"):
            if node.kind == "control":
                node.ref = self.refs.name(frame, document.id, node.id).ref
            else:
                inner_frames.append((node, Element(frame, (document.id, node.id), "a frame")))
        await asyncio.gather(*(self._fill_frame(document, *one) for one in inner_frames))
        return document

    async def _fill_frame(self, outer: Document, node: Node, owner: Element) -> None:
        try:
            async with handle_of(owner) as handle:
                frame = await handle.content_frame()
            if frame is None or not frame.url or frame.url.startswith("chrome-error:"):
                node.problem = "not loaded"
                return
            async with asyncio.timeout(FRAME_SECONDS):
                await page.ask(frame, "check")
            inner = await self.read(frame)
            node.children = inner.children
            outer.glimpses += inner.glimpses
        except (TimeoutError, driver.Error, HandrailError):
            node.problem = "not answering"
