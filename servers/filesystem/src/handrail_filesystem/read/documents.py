"""Lets a document be read and searched like a text file."""

from collections.abc import Iterator
from typing import BinaryIO

from handrail_core import HandrailError, InvalidInputError
from handrail_core.documents import Document, DocumentReader, format_by_name, format_of

_BLOCK_BYTES = 256 << 10
_OLD_OFFICE = (".doc", ".ppt")


class DocumentText:
    """The Markdown of a document, or of some of its pages."""

    def __init__(self, document: Document, pages: str = "", *, notes: bool = True) -> None:
        self.document = document
        self._pieces = list(document.blocks(pages, notes=notes, restart={"offset": 1}))
        self.size = sum(map(len, self._pieces))

    def blocks(self, start: int = 0) -> Iterator[bytes]:
        """Yield the text from the byte `start` on, in blocks that end on a whole line."""
        for piece in self._pieces:
            while start < len(piece):
                end = piece.find(b"\n", start + _BLOCK_BYTES) + 1 or len(piece)
                yield piece[start:end]
                start = end
            start -= len(piece)


def read_document(
    reader: DocumentReader,
    path: str,
    file: BinaryIO,
    pages: str = "",
    *,
    share: float = 1.0,
    hurry: bool = False,
) -> Document | None:
    """Parse a file as `DocumentReader.read` does, or return None if it is not a document."""
    form = format_of(path, file)
    if form is None:
        return None
    try:
        return reader.read(file, form, pages, share=share, hurry=hurry)
    except HandrailError as error:
        if form == "ipynb" and not pages:  # a broken notebook is still text, and can be mended
            return None
        raise type(error)(f"{path!r}: {error.problem}", error.hint) from None


def is_binary_document(name: str) -> bool:
    """Return whether a name is that of a document which is not a text file."""
    return format_by_name(name) not in (None, "ipynb") or name.lower().endswith(_OLD_OFFICE)


def refuse_text_as_document(path: str, content: str) -> None:
    """Refuse to write text under a name such as `a.docx`, since no program could open the file."""
    if is_binary_document(path):
        raise InvalidInputError(
            f"{path!r} names a document, not a text file, so plain text would not open as one.",
            "Write a .md, .csv or .html file instead.",
        )
    if format_by_name(path) == "ipynb" and not content.lstrip().startswith("{"):
        raise InvalidInputError("a notebook is JSON.", "Read it with raw=true, and edit that.")
