"""Reads documents through the workers, and keeps the latest ones so as not to parse them again."""

import hashlib
import os
import threading
from functools import partial
from typing import Any, BinaryIO

from handrail_core.calls import current_call
from handrail_core.documents.model import Document, Part
from handrail_core.errors import InvalidInputError, TimedOutError, TooLargeError
from handrail_core.workers import MAX_ANSWER_BYTES, MAX_MEMORY_BYTES, Answer
from handrail_core.workers.pool import WorkerError, Workers, WorkerTimeoutError

MAX_FILE_BYTES = 256 << 20
MAX_SECONDS = 120.0
"""The longest that one file is parsed for, in a call without a deadline too."""
MAX_WORKERS = max(2, min(4, os.cpu_count() or 1))
_MAX_KEPT_DOCUMENTS = 1_000
_PIECE_BYTES = 1 << 20


class DocumentReader:
    """Reads documents from open files. Its methods block, so call them in a worker thread.

    Create it before `landlock.confine`. It starts no process until the first document is read.
    """

    def __init__(self) -> None:
        self._workers = Workers(f"{__package__}.worker", size=MAX_WORKERS)
        self._kept: dict[bytes, Document] = {}
        """By the hash of the file's content, with the most recently used last."""
        self._lock = threading.Lock()

    def read(
        self, file: BinaryIO, form: str, pages: str = "", *, share: float = 1.0, hurry: bool = False
    ) -> Document:
        """Parse a file in the format that `format_of` gave. The chosen `pages` are parsed first.

        It may take this `share` of the call's time. No new part is begun after half of that, or
        in a `hurry` after a moment. The document's text then says how to go on.
        """
        key = _hash(file, form)
        with self._lock:
            known = self._kept.get(key)
        if known and known.has_read(pages):
            self._keep(key, known)
            return known
        if known and known.size > MAX_ANSWER_BYTES // 2:
            known = None  # make room for the parts that are wanted now
        old_parts = known.parts if known else ()
        skip = [index for index, part in enumerate(old_parts) if part.text is not None]
        ask = partial(self._ask, file, form, share, pages=pages, skip=skip, hurry=hurry)
        try:
            header, texts = ask(read_ahead=True)
        except TooLargeError:
            if not pages:
                raise
            header, texts = ask(read_ahead=False)  # the heavy part may be one of the others
        parts = list(old_parts) or [Part(name) for name in header["names"]]
        for (index, notes, is_whole), text in zip(header["parts"], texts, strict=True):
            parts[index] = Part(parts[index].name, text, notes, is_whole)
        document = Document(header["unit"], parts, header["notes"])
        self._keep(key, document)
        return document

    def picture(self, file: BinaryIO, form: str, number: int) -> bytes:
        """Return a PDF's page as a PNG, or another document's picture as it is stored.

        Both count from 1.
        """
        _, (picture,) = self._ask(file, form, picture=number)
        return picture

    def close(self) -> None:
        """End the idle workers now. Otherwise they end after a minute, or with this process."""
        self._workers.close()

    def _ask(self, file: BinaryIO, form: str, share: float = 1.0, **request: Any) -> Answer:
        _check_size(file)
        seconds = share * min(current_call().time_left, MAX_SECONDS)
        try:
            header, blocks = self._workers.ask({"format": form, **request}, file, seconds)
        except WorkerTimeoutError:
            raise TimedOutError("parsing it takes too long.", "Ask for fewer pages.") from None
        except WorkerError:
            raise _too_heavy() from None
        if header.get("is_out_of_memory"):
            raise _too_heavy()
        if "problem" in header:
            error = TooLargeError if header["is_too_large"] else InvalidInputError
            raise error(header["problem"], header["hint"])
        return header, blocks

    def _keep(self, key: bytes, document: Document) -> None:
        """Keep a document, and drop the least recently used ones that no longer fit."""
        with self._lock:
            self._kept.pop(key, None)
            size = document.size + sum(kept.size for kept in self._kept.values())
            while self._kept and (size > MAX_ANSWER_BYTES or len(self._kept) > _MAX_KEPT_DOCUMENTS):
                size -= self._kept.pop(next(iter(self._kept))).size
            self._kept[key] = document


def _too_heavy() -> TooLargeError:
    return TooLargeError(
        f"parsing it needs over {MAX_MEMORY_BYTES >> 20} MB of memory, or crashes the parser.",
        "Other pages of it may be readable.",
    )


def _check_size(file: BinaryIO) -> None:
    if file.seek(0, os.SEEK_END) > MAX_FILE_BYTES:
        raise TooLargeError(f"a document of over {MAX_FILE_BYTES >> 20} MB cannot be read.")


def _hash(file: BinaryIO, form: str) -> bytes:
    """Return a key for a file's content. Unlike its name and times, that cannot be out of date."""
    _check_size(file)
    file.seek(0)
    digest = hashlib.sha256(form.encode())
    while piece := file.read(_PIECE_BYTES):
        digest.update(piece)
    return digest.digest()
