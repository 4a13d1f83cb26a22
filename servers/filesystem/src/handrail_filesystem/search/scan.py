"""Finds the files of a walk that are worth searching line by line, and opens them."""

from collections.abc import Iterator
from typing import BinaryIO

from handrail_core import HandrailError, InvalidInputError
from handrail_core.documents import Document, DocumentReader, format_of
from handrail_core.errors import reason_for
from handrail_core.files.globs import Globs
from handrail_core.files.walk import Tally, Walker
from handrail_core.sandbox.rules import CHECKED_BYTES, Access
from handrail_core.workers.pool import Workers
from handrail_filesystem.read.documents import DocumentText, is_binary_document, read_document
from handrail_filesystem.read.textfile import TextFile
from handrail_filesystem.search.lines import SearchableFile
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.names import Omissions, omissions_of
from handrail_filesystem.search.sharing import Share, SharedSieve
from handrail_filesystem.search.sieve import Group

_FIRST_SHARE_FILES = 32
_MAX_SHARE_FILES = 1024
_SHARE_OF_TIME = 0.5


class FolderScan:
    """Iterates over the files of a walk that may hold a match, in order. It skips secrets.

    Without a reader for `documents`, it names them as skipped, and takes a notebook as JSON.
    """

    def __init__(
        self,
        walker: Walker,
        matcher: Matcher,
        globs: Globs | None,
        workers: Workers,
        documents: DocumentReader | None = None,
    ) -> None:
        self._documents = documents
        self._walker = walker
        self._globs = globs
        self._matcher = matcher
        self._guessed = Tally()
        self.sieve = SharedSieve(matcher, walker, workers)
        """It counts the files that have been looked at, and the binary ones."""

    def __iter__(self) -> Iterator[SearchableFile]:
        """Yield each file while it is open."""
        for parts, name in self.sieve.sift_all(self._shares()):
            path = "/".join([*parts, name])
            try:
                folder = self._walker.descent.go_to(parts)
                with folder.open_file(name) as file:
                    if self._may_read(folder.path_of(name), file):
                        yield from self._as_searchable(path, file)
            except OSError as error:
                self._walker.unreadable.add(f"{path} ({reason_for(error)})")
            except HandrailError as error:
                reason = error.problem.removeprefix(f"{path!r}: ").partition(":")[0].rstrip(".")
                self._walker.unreadable.add(f"{path} ({reason})")
            if not self._walker.budget.keep_going():
                return

    def omissions(self) -> Omissions:
        """Return what the scan has left out so far, or may have."""
        return omissions_of(self._walker)._replace(guessed=self._guessed)

    def _shares(self) -> Iterator[Share]:
        """Yield the walk's files in shares. The first are small, so that a search can end early."""
        share: Share = []
        room = size = _FIRST_SHARE_FILES
        for listing in self._walker:
            names = listing.files
            if self._globs:
                names = sorted(self._globs.select(listing.prefix, names))
            names = self._walker.downloaded(listing, names)
            taken = 0
            while taken < len(names):
                group = Group(listing.parts, names[taken : taken + room])
                share.append(group)
                taken += len(group.names)
                room -= len(group.names)
                if not room:
                    yield share
                    share = []
                    room = size = min(2 * size, _MAX_SHARE_FILES)
        yield share

    def _as_searchable(self, path: str, file: BinaryIO) -> Iterator[SearchableFile]:
        """Yield an open file as a document or as text. Count it instead if it is binary."""
        budget = self._walker.budget
        if document := self._read_document(path, file):
            yield SearchableFile(path, DocumentText(document, notes=False).blocks, budget, document)
            return
        text = TextFile(file)
        if text.encoding:
            yield SearchableFile(path, text.blocks, budget)
            if text.encoding.is_guess and not self._matcher.is_ascii:
                self._guessed.add(path)
        else:
            self.sieve.binary_files += 1

    def _read_document(self, name: str, file: BinaryIO) -> Document | None:
        """Parse a document, in so little of the call's time that one file cannot use it up."""
        if self._documents:
            return read_document(self._documents, name, file, share=_SHARE_OF_TIME)
        if is_binary_document(name) and format_of(name, file):
            raise InvalidInputError("a document, which cannot be changed.")
        return None

    def _may_read(self, path: str, file: BinaryIO) -> bool:
        """Return whether the rules allow reading a file.

        Refused files are not counted, because the count would reveal that a secret matched.
        """
        jail = self._walker.jail
        if jail.rule_against(path, Access.READ):
            return False
        return not jail.rule_against_content(path, file.read(CHECKED_BYTES))
