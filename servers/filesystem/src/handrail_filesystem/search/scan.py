"""Finds the files of a walk that are worth searching line by line.

Most files are small and hold no match, so many are joined and searched at once. RE2 releases the
interpreter's lock, so one thread searches a batch while another reads the next.
"""

import bisect
import itertools
import os
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from handrail_core import HandrailError, InvalidInputError
from handrail_core.documents import Document, DocumentReader, format_by_name, format_of
from handrail_core.errors import reason_for
from handrail_core.files.globs import Globs
from handrail_core.files.walk import Listing, Walker
from handrail_core.sandbox.rules import CHECKED_BYTES, Access
from handrail_core.text.decoding import SAMPLE_BYTES, to_utf8
from handrail_filesystem.read.documents import DocumentText, is_binary_document, read_document
from handrail_filesystem.read.textfile import TextFile
from handrail_filesystem.search.lines import SearchableFile
from handrail_filesystem.search.matcher import Matcher

FILES_AT_ONCE = 32
"""How many files are read between two checks of the deadline."""
MAX_BATCH_FILES = 4_096
MAX_BATCH_BYTES = 3 << 20
_QUICK_SEARCH_SECONDS = 0.02
_SHARE_OF_TIME = 0.5
_IN_NO_TEXT = bytes(6)  # even UTF-32 has at most five NULs in a row
_BINARY_HEADER_BYTES = 1024
_NUL = 0
_CR = ord("\r")


class _Candidate(NamedTuple):
    """A file that holds a match, or that is too large to have been searched in a batch."""

    listing: Listing
    name: str
    text: bytes | None
    """The whole text, or None for a large file."""


@dataclass
class _Batch:
    """Files in the order of the walk, as parallel lists, which are quicker than many objects."""

    listings: list[Listing] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    texts: list[bytes] = field(default_factory=list)
    """The text of each file. It is empty if the file is large, binary or unreadable."""
    large: list[int] = field(default_factory=list)
    """The indexes of the files that are too large for one read, or may be documents."""
    size: int = 0

    def candidates(self, matcher: Matcher) -> list[_Candidate]:
        """Search all the texts at once, and return the files that match or are large."""
        joined = b"\n".join(self.texts)
        search = matcher.regex_for(joined).search
        ends = list(itertools.accumulate([len(text) + 1 for text in self.texts]))
        found: dict[int, bytes | None] = {}
        position = 0
        while position < len(joined) and (match := search(joined, position)):
            index = bisect.bisect(ends, match.start())
            found[index] = self.texts[index]
            position = ends[index]
        found |= dict.fromkeys(self.large)
        return [
            _Candidate(self.listings[index], self.names[index], found[index])
            for index in sorted(found)
        ]


class FolderScan:
    """Iterates over the files of a walk that may hold a match, in order. It skips secrets.

    Without a reader for `documents`, it names them as skipped, and takes a notebook as JSON.
    """

    def __init__(
        self,
        walker: Walker,
        matcher: Matcher,
        globs: Globs | None,
        documents: DocumentReader | None = None,
    ) -> None:
        self._documents = documents
        self._walker = walker
        self._matcher = matcher
        self._globs = globs
        self._batch_bytes = SAMPLE_BYTES
        self.files = 0
        """How many files have been looked at."""
        self.binary_files = 0

    def __iter__(self) -> Iterator[SearchableFile]:
        """Yield the candidates of each batch while the next batch is being searched."""
        with ThreadPoolExecutor(1, "grep") as searcher:
            searching = None
            for batch in self._batches():
                candidates = self._wait_for(searching)
                searching = searcher.submit(batch.candidates, self._matcher)
                yield from self._open(candidates)
            yield from self._open(self._wait_for(searching))

    def _wait_for(self, search: Future[list[_Candidate]] | None) -> list[_Candidate]:
        """Return the result of a batch's search, and choose the size of the next batch.

        A search cannot be interrupted, so batches grow only while the pattern proves quick.
        """
        started = time.monotonic()
        candidates = search.result() if search else []
        if time.monotonic() - started < _QUICK_SEARCH_SECONDS:
            self._batch_bytes = min(2 * self._batch_bytes, MAX_BATCH_BYTES)
        else:
            self._batch_bytes = SAMPLE_BYTES
        return candidates

    def _batches(self) -> Iterator[_Batch]:
        """Walk the folders, and yield their files in batches."""
        batch = _Batch()
        for listing in self._walker:
            names = listing.files
            if self._globs:
                names = sorted(self._globs.select(listing.prefix, names))
            names = self._walker.downloaded(listing, names)
            for start in range(0, len(names), FILES_AT_ONCE):
                if not self._walker.budget.keep_going():
                    break
                try:
                    self._read_into(batch, listing, names[start : start + FILES_AT_ONCE])
                except OSError as error:  # the folder has been removed since it was listed
                    self._note_unreadable(listing, "", error)
                    break
                if batch.size >= self._batch_bytes or len(batch.names) >= MAX_BATCH_FILES:
                    yield batch
                    batch = _Batch()
        yield batch

    def _read_into(self, batch: _Batch, listing: Listing, names: list[str]) -> None:
        """Add some files of one folder to a batch.

        Nearly all of a search's time is spent here, so plain ASCII files are not decoded.
        """
        texts = batch.texts
        open_by_name = self._walker.folder_of(listing).open
        for name in names:
            try:
                descriptor = open_by_name(name)
                try:
                    text = os.read(descriptor, SAMPLE_BYTES)
                finally:
                    os.close(descriptor)
            except OSError as error:
                text = b""
                self._note_unreadable(listing, name, error)
            if len(text) == SAMPLE_BYTES or (text and format_by_name(name)):
                text = b""
                batch.large.append(len(texts))
            elif not text.isascii() or _NUL in text or _CR in text:
                text = self._decode(text)
            texts.append(text)
        self.files += len(names)
        batch.listings += [listing] * len(names)
        batch.names += names
        batch.size += sum(map(len, texts[-len(names) :]))

    def _decode(self, data: bytes) -> bytes:
        """Return a file's text as UTF-8. Count a binary file, and return no text for it."""
        text = None if _looks_binary(data) else to_utf8(data)
        if text is None:
            self.binary_files += 1
            return b""
        return text

    def _open(self, candidates: list[_Candidate]) -> Iterator[SearchableFile]:
        """Yield the candidates that may be read."""
        for listing, name, text in candidates:
            if text is None:
                yield from self._open_large(listing, name)
            elif self._may_read(listing, name, text):
                blocks = [text]
                yield SearchableFile(listing.prefix + name, blocks.copy, self._walker.budget)

    def _open_large(self, listing: Listing, name: str) -> Iterator[SearchableFile]:
        """Yield a large file while it is open, unless it is a secret or binary."""
        if not self._walker.budget.keep_going():
            return
        try:
            with self._walker.folder_of(listing).open_file(name) as file:
                head = file.read(CHECKED_BYTES)
                if not self._may_read(listing, name, head):
                    return
                if document := self._read_document(name, file):
                    blocks = DocumentText(document, notes=False).blocks
                    path = listing.prefix + name
                    yield SearchableFile(path, blocks, self._walker.budget, document)
                    return
                text = None if _looks_binary(head) else TextFile(file)
                if text and text.encoding:
                    yield SearchableFile(listing.prefix + name, text.blocks, self._walker.budget)
                else:
                    self.binary_files += 1
        except OSError as error:
            self._note_unreadable(listing, name, error)
        except HandrailError as error:
            reason = error.problem.removeprefix(f"{name!r}: ").partition(":")[0].rstrip(".")
            self._walker.unreadable.add(f"{listing.prefix}{name} ({reason})")

    def _read_document(self, name: str, file: BinaryIO) -> Document | None:
        """Parse a document, in so little of the call's time that one file cannot use it up."""
        if self._documents:
            return read_document(self._documents, name, file, share=_SHARE_OF_TIME)
        if is_binary_document(name) and format_of(name, file):
            raise InvalidInputError("a document, which cannot be changed.")
        return None

    def _may_read(self, listing: Listing, name: str, head: bytes) -> bool:
        """Return whether the rules allow reading a file, given its first bytes.

        Refused files are not counted, because the count would reveal that a secret matched.
        """
        jail = self._walker.jail
        path = listing.folder.path_of(name)
        return not (jail.rule_against(path, Access.READ) or jail.rule_against_content(path, head))

    def _note_unreadable(self, listing: Listing, name: str, error: OSError) -> None:
        """Record a file or folder that could not be read, so that the reply mentions it."""
        self._walker.unreadable.add(f"{listing.prefix}{name} ({reason_for(error)})")


def _looks_binary(data: bytes) -> bool:
    """Return True for most binary files. Asking the detector would double a search's time."""
    return _IN_NO_TEXT in data[:_BINARY_HEADER_BYTES]
