"""Reads one file for the index: its passages, or the reason why it has none."""

import os
import posixpath
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from handrail_core import HandrailError, InvalidInputError, Jail, TooLargeError
from handrail_core.documents import Document, DocumentReader, format_by_name, format_of
from handrail_core.sandbox.folder import Folder
from handrail_core.sandbox.rules import CHECKED_BYTES, Access
from handrail_core.text.decoding import to_utf8
from handrail_search.index import skipped
from handrail_search.text.passages import Passage, passages

MAX_FILE_BYTES = 16 << 20
# Written by programs, and never the answer to a question.
_GENERATED = (".min.js", ".min.css", ".map", ".svg", ".lock", "package-lock.json")
_SHARE_OF_TIME = 0.25
"""Of the two minutes that a document may take. Every later file waits for it."""


class Content(NamedTuple):
    """A file's passages, and why some or all of it is not among them."""

    passages: list[Passage]
    skipped: str = ""


def read_text(file: BinaryIO) -> str:
    """Return the text of an open file. Refuse one that is too large, or is not text."""
    if os.fstat(file.fileno()).st_size > MAX_FILE_BYTES:
        raise TooLargeError(f"the file is over {MAX_FILE_BYTES >> 20} MiB, and is not indexed.")
    if (text := to_utf8(file.read())) is None:
        raise InvalidInputError("the file is not text.")
    return text.decode(errors="replace")


def read_content(jail: Jail, documents: DocumentReader, folder: Folder, name: str) -> Content:
    """Read a text file or a document. Only an `OSError`, which may pass, is raised."""
    path = folder.path_of(name)
    if jail.rule_against(path, Access.READ):
        return Content([], skipped.SECRET)
    if name.endswith(_GENERATED):
        return Content([], skipped.GENERATED)
    try:
        with folder.open_file(name) as file:
            if jail.rule_against_content(path, file.read(CHECKED_BYTES)):
                return Content([], skipped.SECRET)
            content = _passages_of(documents, name, file)
    except TooLargeError:
        return Content([], skipped.TOO_LARGE)
    except HandrailError:
        return Content([], skipped.UNREADABLE if format_by_name(name) else skipped.BINARY)
    # An empty note, or a scan, can still be found by its name.
    by_name = Passage(1, title=_readable(posixpath.splitext(name)[0]), within="", text="")
    return content if content.passages else Content([by_name], content.skipped)


def _passages_of(documents: DocumentReader, name: str, file: BinaryIO) -> Content:
    if form := format_of(name, file):
        document = documents.read(file, form, share=_SHARE_OF_TIME)
        found = list(_document_passages(document))
        return Content(found, "" if document.is_whole else skipped.PARTLY)
    file.seek(0)
    return Content(list(passages(name, read_text(file))))


def _document_passages(document: Document) -> Iterator[Passage]:
    """Cut each part by itself, so that a passage lies on one page."""
    section = ""
    for part, text_line in zip(document.parts, document.text_lines, strict=True):
        if part.text is None:
            return
        place = document.place(text_line - 1)
        for passage in passages("part.md", part.text.decode()):
            if document.unit == "cell":  # a notebook's section goes on over many cells
                section = passage.title or section
            yield passage._replace(
                first_line=text_line + passage.first_line - 1,
                title=passage.title or _readable(part.name),
                within=passage.within if passage.title else section,
                place=place,
            )


def _readable(name: str) -> str:
    return name.encode(errors="replace").decode()  # a name need not be UTF-8
