"""Which files of a walk are worth a search line by line.

Most are small and hold no match, so they are searched many at a time. RE2 runs without the
interpreter's lock, which lets one thread search a batch while another reads the next.
"""

import bisect
import itertools
import os
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from handrail_core.files.globs import Globs
from handrail_core.files.walk import Listing, Walker
from handrail_core.sandbox.rules import Access
from handrail_core.text.decoding import SAMPLE_BYTES, to_utf8
from handrail_filesystem.grep import Haystack, Matcher
from handrail_filesystem.textfile import TextFile

FILES_AT_ONCE = 32
"""Between two looks at the clock: few enough to keep the deadline on a slow disk."""
BATCH_FILES = 4_096
BATCH_BYTES = 3 << 20
_LONGEST_WAIT = 0.02
_CR = ord("\r")

_Candidate = tuple[Listing, str, bytes | None]
"""Where a file is, its name, and its text unless it is too large for one read."""


@dataclass
class _Batch:
    """Files in the order of the walk. One that is `large`, binary or unreadable has no text."""

    listings: list[Listing] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    texts: list[bytes] = field(default_factory=list)
    large: list[int] = field(default_factory=list)
    size: int = 0

    def candidates(self, matcher: Matcher) -> list[_Candidate]:
        whole = b"\n".join(self.texts)
        search = matcher.regex_for(whole).search
        ends = list(itertools.accumulate([len(text) + 1 for text in self.texts]))
        found: dict[int, bytes | None] = {}
        at = 0
        while at < len(whole) and (match := search(whole, at)):
            index = bisect.bisect(ends, match.start())
            found[index], at = self.texts[index], ends[index]
        found |= dict.fromkeys(self.large)
        return [(self.listings[index], self.names[index], found[index]) for index in sorted(found)]


class Sweep:
    """The files of a walk that may hold a match, in its order. Secrets are not among them."""

    def __init__(self, walker: Walker, matcher: Matcher, globs: Globs | None) -> None:
        self._walker = walker
        self._matcher = matcher
        self._globs = globs
        self._batch_bytes = SAMPLE_BYTES
        self.files = self.binary = 0

    def __iter__(self) -> Iterator[Haystack]:
        with ThreadPoolExecutor(1, "grep") as searcher:
            searching = None
            for batch in self._batches():
                found = self._wait_for(searching)
                searching = searcher.submit(batch.candidates, self._matcher)
                yield from self._haystacks(found)
            yield from self._haystacks(self._wait_for(searching))

    def _wait_for(self, search: Future[list[_Candidate]] | None) -> list[_Candidate]:
        """A search cannot be interrupted, so batches grow only while the pattern proves quick."""
        started = time.monotonic()
        found = search.result() if search else []
        was_quick = time.monotonic() - started < _LONGEST_WAIT
        self._batch_bytes = min(2 * self._batch_bytes, BATCH_BYTES) if was_quick else SAMPLE_BYTES
        return found

    def _batches(self) -> Iterator[_Batch]:
        batch = _Batch()
        for listing in self._walker:
            names = listing.files
            if self._globs:
                names = sorted(self._globs.select(listing.prefix, names))
            for at in range(0, len(names), FILES_AT_ONCE):
                if not self._walker.budget.keep_going():
                    break
                try:
                    self._read(listing, names[at : at + FILES_AT_ONCE], batch)
                except OSError as error:  # it went while a large file elsewhere was searched
                    self._note_unreadable(listing, "", error)
                    break
                if batch.size >= self._batch_bytes or len(batch.names) >= BATCH_FILES:
                    yield batch
                    batch = _Batch()
        yield batch

    def _read(self, listing: Listing, names: list[str], batch: _Batch) -> None:
        """This loop takes nearly all the time, so a plain file passes it without decoding."""
        texts, open_name = batch.texts, self._walker.folder_of(listing).open
        for name in names:
            try:
                fd = open_name(name)
                try:
                    text = os.read(fd, SAMPLE_BYTES)
                finally:
                    os.close(fd)
            except OSError as error:
                text = b""
                self._note_unreadable(listing, name, error)
            if len(text) == SAMPLE_BYTES:
                text = b""
                batch.large.append(len(texts))
            elif not text.isascii() or 0 in text or _CR in text:
                text = self._decoded(text)
            texts.append(text)
        self.files += len(names)
        batch.listings += [listing] * len(names)
        batch.names += names
        batch.size += sum(map(len, texts[-len(names) :]))

    def _decoded(self, data: bytes) -> bytes:
        text = to_utf8(data)
        self.binary += text is None
        return text or b""

    def _haystacks(self, candidates: list[_Candidate]) -> Iterator[Haystack]:
        for listing, name, text in candidates:
            if text is None:
                yield from self._large(listing, name)
            elif self._may_read(listing, name, text):
                yield Haystack(listing.prefix + name, (text,).__iter__, self._walker.budget)

    def _large(self, listing: Listing, name: str) -> Iterator[Haystack]:
        try:
            with self._walker.folder_of(listing).open_file(name) as file:
                if not self._may_read(listing, name, file.read(SAMPLE_BYTES)):
                    return
                if (text := TextFile(file)).encoding:
                    yield Haystack(listing.prefix + name, text.blocks, self._walker.budget)
                else:
                    self.binary += 1
        except OSError as error:
            self._note_unreadable(listing, name, error)

    def _may_read(self, listing: Listing, name: str, head: bytes) -> bool:
        """A refusal is not counted: the count would tell whether the secret matched."""
        jail = self._walker.jail
        path = listing.folder.path_of(name)
        return not (jail.rule_against(path, Access.READ) or jail.rule_against_content(head))

    def _note_unreadable(self, listing: Listing, name: str, error: OSError) -> None:
        self._walker.unreadable.add(f"{listing.prefix}{name} ({error.strerror})")
