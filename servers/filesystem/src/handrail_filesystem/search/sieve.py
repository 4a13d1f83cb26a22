"""Rules out the files that hold no match, which are nearly all of them, as quickly as it can.

It has the last word only on those. Each file that it keeps is opened again under the jail's rules,
so the same code can run in a worker process that knows none of them.
"""

import bisect
import codecs
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from handrail_core.calls import TimeBudget
from handrail_core.documents import format_by_name
from handrail_core.sandbox.folder import Folder
from handrail_core.text.decoding import SAMPLE_BYTES, as_plain_utf8
from handrail_filesystem.read.textfile import MAX_BLOCK_BYTES
from handrail_filesystem.search.matcher import Matcher

_FILES_AT_ONCE = 32
"""How many small files are searched as one text. The deadline is checked between two searches."""
_BYTES_AT_ONCE = 128 << 10
_MAX_SIFTED_BYTES = 32 << 20
"""A larger file is kept unread, since reading it twice would take long."""
_NUL = 0
_IN_NO_TEXT = bytes(6)  # even UTF-32 has at most five NULs in a row
_BINARY_HEADER_BYTES = 1024


class Group(NamedTuple):
    """Some files of one folder."""

    parts: tuple[str, ...]
    """The names that lead to the folder from the top of the walk."""
    names: list[str]


Place = tuple[tuple[str, ...], str]
"""One file: the names that lead to its folder, and its own."""


class Sieve:
    """Sifts files for one pattern, and counts them. `open_folder` takes a group's `parts`."""

    def __init__(
        self, matcher: Matcher, open_folder: Callable[[tuple[str, ...]], Folder], budget: TimeBudget
    ) -> None:
        self._matcher = matcher
        self._open_folder = open_folder
        self._budget = budget
        self.files = 0
        self.binary_files = 0

    def sift(self, groups: Sequence[Group]) -> Iterator[Place]:
        """Yield, in order, the files that match or that only a closer look can judge."""
        places = [(parts, name) for parts, names in groups for name in names]
        done = 0
        while done < len(places):
            batch = places[done : done + _FILES_AT_ONCE]
            texts, kept = self._read(batch)
            kept += self._matching(texts)
            done += len(texts)
            self.files += len(texts)
            for index in sorted(kept):
                yield batch[index]
            if not self._budget.keep_going():
                return

    def _read(self, places: list[Place]) -> tuple[list[bytes], list[int]]:
        """Read enough of these files for one search. Return their texts, and which to keep anyway.

        A file that needs no further search has an empty text.
        """
        texts: list[bytes] = []
        kept: list[int] = []
        size = 0
        open_parts = None
        for parts, name in places:
            try:
                if parts is not open_parts:
                    folder = self._open_folder(parts)
                    open_parts = parts
                text = None if format_by_name(name) else self._text_of(folder, name)
            except OSError:  # the closer look will say why it cannot be read
                text = None
            if text is None:
                kept.append(len(texts))
                text = b""
            texts.append(text)
            size += len(text)
            if size >= _BYTES_AT_ONCE:
                break
        return texts, kept

    def _text_of(self, folder: Folder, name: str) -> bytes | None:
        """Return the text to search for a file, or None to keep the file."""
        descriptor = folder.open(name)
        try:
            data = os.read(descriptor, SAMPLE_BYTES)
            if _NUL in data and _IN_NO_TEXT in data[:_BINARY_HEADER_BYTES]:
                self.binary_files += 1
                return b""
            if len(data) == SAMPLE_BYTES:
                return None if self._must_keep_large(descriptor) else b""
        finally:
            os.close(descriptor)
        return as_plain_utf8(data.removeprefix(codecs.BOM_UTF8))

    def _must_keep_large(self, descriptor: int) -> bool:
        """Search a large file by itself, in blocks of whole lines."""
        with open(descriptor, "rb", closefd=False) as file:
            if file.seek(0, os.SEEK_END) > _MAX_SIFTED_BYTES:
                return True
            file.seek(0)
            if file.read(len(codecs.BOM_UTF8)) != codecs.BOM_UTF8:
                file.seek(0)
            while (start := file.read(_BYTES_AT_ONCE)) and self._budget.keep_going():
                end_of_line = file.readline(MAX_BLOCK_BYTES)
                text = as_plain_utf8(start + end_of_line)
                if text is None or len(end_of_line) == MAX_BLOCK_BYTES:
                    return True
                if self._matcher.regex_for(text).search(text):
                    return True
        return False

    def _matching(self, texts: list[bytes]) -> Iterator[int]:
        """Yield the index of each text that has a match. One search of all is the quickest way."""
        joined = b"\n".join([*texts, b""])
        search = self._matcher.regex_for(joined).search
        ends = list(itertools.accumulate([len(text) + 1 for text in texts]))
        position = 0
        while (match := search(joined, position)) and match.start() < len(joined):
            index = bisect.bisect(ends, match.start())
            if texts[index]:
                yield index
            position = ends[index]
