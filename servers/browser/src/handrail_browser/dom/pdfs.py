"""Reads the text of a PDF that a frame shows. The browser's viewer keeps it out of the DOM."""

from __future__ import annotations

import base64
import io

from anyio.to_thread import run_sync

from handrail_browser import driver
from handrail_browser.dom.outline import Node
from handrail_browser.dom.script import run_in_page
from handrail_core import HandrailError
from handrail_core.documents import Document, DocumentReader

PDF_MEDIA_TYPE = "application/pdf"
_MAX_BYTES = 50_000_000
_PIECE_BYTES = 1_000_000  # A long message from the browser would hold up every other caller.


class Pdfs:
    """Reads one session's PDFs, and keeps the bytes of the last one."""

    def __init__(self, reader: DocumentReader) -> None:
        self._reader = reader
        self._last: tuple[str, bytes] = ("", b"")

    async def read(
        self, frame: driver.Frame, document_id: str, *, was_posted: bool
    ) -> list[str | Node]:
        """Return the outline of a frame's PDF, or a note on why there is none."""
        if was_posted:
            return [_not_read("it answers a form, which is not sent a second time.")]
        try:
            if self._last[0] != document_id:
                self._last = document_id, await _fetch(frame)
            document = await run_sync(self._reader.read, io.BytesIO(self._last[1]), "pdf")
        except HandrailError as error:
            return [_not_read(error.problem)]
        return _outline(document)


async def _fetch(frame: driver.Frame) -> bytes:
    """Fetch a frame's file again, with its cookies and from the cache if it is there."""
    size = await run_in_page(frame, "fetchOwnFile", _MAX_BYTES)
    pieces = [
        base64.b64decode(await run_in_page(frame, "pieceOfOwnFile", [start, start + _PIECE_BYTES]))
        for start in range(0, size, _PIECE_BYTES)
    ]
    return b"".join(pieces)


def _outline(document: Document) -> list[str | Node]:
    """Return each page's text under a note with its number."""
    nodes: list[str | Node] = [_note(text) for text in document.notes]
    total = len(document.parts)
    for number, page in enumerate(document.parts, start=1):
        if page.text is None:
            nodes.append(_note(f"Pages from {number} on are not read yet. Read again for more."))
            break
        nodes += [
            _note(" ".join([f"PDF page {number} of {total}.", *page.notes])),
            page.text.decode(),
        ]
    return nodes


def _not_read(reason: str) -> Node:
    return _note(f"This PDF was not read: {reason} Try a screenshot.")


def _note(text: str) -> Node:
    return Node("note", name=text)
