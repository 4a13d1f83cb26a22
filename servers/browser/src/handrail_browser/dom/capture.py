"""Reads a page, with all of its frames, into one outline whose controls have refs."""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass

import anyio
from pydantic import TypeAdapter

from handrail_browser import driver
from handrail_browser.dom.outline import Document, Node
from handrail_browser.dom.passwords import Passwords
from handrail_browser.dom.pdfs import PDF_MEDIA_TYPE, Pdfs
from handrail_browser.dom.refs import Element, Refs
from handrail_browser.dom.script import FRAME_WAIT_SECONDS, element_handle, run_in_page
from handrail_core import HandrailError


@functools.cache
def _document_parser() -> TypeAdapter[Document]:
    """Return the parser of captured documents. It is built at first use, for a quicker start."""
    return TypeAdapter(Document)


@dataclass
class Capture:
    """Reads outlines. It registers each control in `refs`, and each password in `passwords`."""

    refs: Refs
    passwords: Passwords
    pdfs: Pdfs
    was_posted: Callable[[driver.Frame], bool]
    """Tells whether a frame's document is the answer to a form."""
    rich: bool = False
    """Whether to add what extraction needs: URLs, emphasis, and images that have no words."""
    boxes: bool = False
    """Whether to add each control's position and size."""
    blocks: dict[int, Node] | None = None
    """By id, the main frame's blocks that need not be read again. `read` replaces them."""

    async def read(self, where: driver.Frame | Element) -> Document:
        """Return the outline of a frame, or of one element in it."""
        frame = where.frame if isinstance(where, Element) else where
        blocks = self.blocks if frame is frame.page.main_frame else None
        known_blocks = None if blocks is None else list(blocks)
        options = {"rich": self.rich, "boxes": self.boxes, "knownBlocks": known_blocks}
        captured = await run_in_page(where, "capture", options)
        document = _document_parser().validate_python(captured)
        document.frame_versions[frame] = document.version
        if document.media_type == PDF_MEDIA_TYPE:
            document.children = await self.pdfs.read(
                frame, document.id, was_posted=self.was_posted(frame)
            )
        for address, password in document.passwords:
            self.passwords.add(password, address)
        frame_nodes, block_nodes = [], []
        for node in document.root.descendants("control", "partial", "frame", "block"):
            if node.kind == "frame":
                frame_nodes.append(node)
            elif node.kind == "block":
                block_nodes.append(node)
            else:
                node.ref = self.refs.register(frame, document.id, node.id).ref
        if blocks is not None:
            _exchange_blocks(blocks, block_nodes)
        await anyio.gather(*(self._read_inner_frame(frame, document, node) for node in frame_nodes))
        return document

    async def _read_inner_frame(self, parent: driver.Frame, document: Document, node: Node) -> None:
        """Fill a frame's node with the frame's content, or with why it cannot be read."""
        frame_element = Element(parent, document.id, node.id, ref="a frame")
        try:
            async with element_handle(frame_element) as handle:
                frame = await handle.content_frame()
            if frame is None or not frame.url or frame.url.startswith("chrome-error:"):
                is_file = node.url.startswith("http")
                node.problem = f"embedded file: {node.url}" if is_file else "not loaded"
                return
            with anyio.fail_after(FRAME_WAIT_SECONDS):
                await run_in_page(frame, "ping")
            inner_document = await self.read(frame)
        except (TimeoutError, driver.Error, HandrailError):
            node.problem = "not answering"
            return
        node.children = inner_document.children
        document.frame_versions |= inner_document.frame_versions
        document.transient_texts += inner_document.transient_texts
        document.looks.changed |= inner_document.looks.changed
        document.looks.gained_classes += inner_document.looks.gained_classes


def _exchange_blocks(known: dict[int, Node], captured: list[Node]) -> None:
    """Fill the reused blocks of a capture from the known ones, which it then replaces."""
    for block in captured:
        if block.reused:
            block.children, block.written = known[block.id].children, known[block.id].written
        else:
            block.written = {}
    known.clear()
    known.update({block.id: block for block in captured if block.id})
