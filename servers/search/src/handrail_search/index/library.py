"""The folders and their index, kept up to date in the background."""

import asyncio
import contextvars
import functools
import sqlite3
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

import anyio
import anyio.to_thread

from handrail_core import HandrailError, InvalidInputError, UnavailableError, current_call
from handrail_core.calls import CallerThreads
from handrail_core.documents import DocumentReader, format_of
from handrail_core.files.locks import lock_file
from handrail_core.files.workspace import Workspace
from handrail_search.index import ranking, scanning, storage
from handrail_search.index.narrowing import files_matching
from handrail_search.index.ranking import Hit
from handrail_search.index.reading import read_text
from handrail_search.index.skipped import REFUSED, Skipped, WalkRecord, merged, tally_of
from handrail_search.index.storage import Index
from handrail_search.index.watch import watch_for
from handrail_search.text.outline import outline

_SECONDS_TO_SEARCH = 2.0
"""The end of a call's time, which is kept for searching a partial index."""
_MAX_TRIES = 3
_THREADS = 2


@dataclass(frozen=True)
class Results:
    """The hits of a search. `read_so_far` is set if the index was not complete in time."""

    hits: list[Hit]
    read_so_far: int | None
    skipped: Skipped


class Library:
    """The folders that are searched. Each search first waits for changed files to be indexed."""

    def __init__(self, workspace: Workspace, store: Index) -> None:
        self.workspace = workspace
        self._index = store
        self._documents = DocumentReader()
        self._query_threads = CallerThreads(_THREADS)
        self._reading_threads = CallerThreads(_THREADS)
        self._passed_over = WalkRecord()
        self._watch = watch_for(workspace)
        self._scan: asyncio.Task[Exception | None]
        self._scope: anyio.CancelScope
        self._build = 0
        self._files_read = 0
        self._damaged_build: int | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Start indexing at once, and stop when the block ends."""
        self._start_scan()
        try:
            yield
        finally:
            self._scope.cancel()
            with anyio.CancelScope(shield=True):
                await self._scan
            self._watch.close()
            self._documents.close()

    async def search(self, query: str, limit: int, glob: str | None) -> Results:
        """Return the best passages for a query. If a file changes meanwhile, search again."""
        choose = functools.partial(files_matching, glob, self.workspace.jail) if glob else None
        for attempt in range(1, _MAX_TRIES + 1):
            complete = await self._catch_up()
            look_up = functools.partial(self._look_up, query, limit, choose)
            hits, skipped, is_current = await self._query_threads.run(look_up)
            if is_current or not complete or (attempt == _MAX_TRIES and hits):
                return Results(hits, None if complete else self._files_read, skipped)
            self._watch.distrust()
        raise UnavailableError("the files or the index keep changing.", "Try again.")

    async def lines_of(self, path: str, pages: str = "") -> list[str]:
        """Return a file's lines as they were indexed. HTML has lost its markup."""
        return await self._reading_threads.run(lambda: self._read_lines(path, pages))

    def _read_lines(self, path: str, pages: str) -> list[str]:
        with self.workspace.jail.open(path) as file:
            if form := format_of(path, file):
                text = self._documents.read(file, form, pages).text(pages)
            elif pages:
                raise InvalidInputError("the file has no pages.", "Give a line.")
            else:
                text, _ = outline(path, read_text(file))
        return text.removesuffix("\n").split("\n")

    async def _catch_up(self) -> bool:
        """Wait until the index is up to date. Return False if the call's time runs out first."""
        call = current_call()
        with anyio.move_on_after(call.time_left - min(_SECONDS_TO_SEARCH, call.time_left / 3)):
            await self._wait_for_scan()  # it may have passed a file before the file changed
            if self._scan.done() and (self._scan.result() or not self._watch.is_quiet()):
                self._start_scan()
            await self._wait_for_scan()
            if self._scan.done() and (error := self._scan.result()):
                raise error
            return True
        return False

    async def _wait_for_scan(self) -> None:
        """Wait for the running scan, and report its progress to the host."""
        scan = self._scan
        while not scan.done():
            current_call().status = f"Indexing: {self._files_read:,} files read"
            await asyncio.wait([scan], timeout=0.5)

    def _start_scan(self) -> None:
        """Start a scan in the background. Its task returns its error, if it has one."""

        async def scan(scope: anyio.CancelScope) -> Exception | None:
            with scope:
                try:
                    await anyio.to_thread.run_sync(self._refresh)
                except Exception as error:  # noqa: BLE001  (a search that waits for it raises it)
                    self._watch.distrust()
                    return error
            return None

        # In a context of its own: the work outlasts the call that asked for it, and its deadline.
        self._scope = anyio.CancelScope()
        self._files_read = 0
        self._scan = asyncio.create_task(scan(self._scope), context=contextvars.Context())

    def _refresh(self) -> None:
        """Update the index under its lock. A damaged index is deleted and built again."""
        with lock_file(self._index.lock_path):
            try:
                self._update()
            except sqlite3.Error as error:
                if not storage.is_damage(error):
                    raise
                self._index.discard()
                self._update()

    def _update(self) -> None:
        """Index whatever has changed."""
        with self._index.connect() as database:
            build = storage.prepare(database)
            if build != self._build:  # the index is new, so every file must be looked at
                self._build = build
                self._watch.distrust()
            if self._build == self._damaged_build:
                raise sqlite3.DatabaseError("a search found the index damaged")
            sources = scanning.Sources(self.workspace, self._documents, self._passed_over)
            scanning.scan(sources, database, self._watch, self._note_read)

    def _note_read(self, files: int) -> None:
        self._files_read = files

    def _look_up(
        self, query: str, limit: int, choose: Callable[[list[str]], set[str]] | None
    ) -> tuple[list[Hit], Skipped, bool]:
        """Return the hits whose files are unchanged, what is left out, and if all was current."""
        try:
            with self._index.connect() as database:
                build = storage.build_of(database)
                if build == 0:
                    return [], {}, False
                database.execute("BEGIN")  # one snapshot for all the statements
                files = ranking.chosen_files(database, choose)
                hits = ranking.best_passages(database, query, limit, files)
                skipped = storage.skipped_files(database, files)
        except sqlite3.Error as error:
            if not storage.is_damage(error):
                raise
            self._damaged_build = self._build
            return [], {}, False
        current = list(filter(self._is_current, hits))
        for tally in skipped.values():
            tally.examples = list(map(self.workspace.jail.display, tally.examples))
        refused = {REFUSED: tally_of(self.workspace.jail.refused_roots)}
        skipped = merged([skipped, self._passed_over.totals(), refused])
        return current, skipped, current == hits and build == self._build

    def _is_current(self, hit: Hit) -> bool:
        """Return whether a hit's file is still as it was when it was indexed."""
        with suppress(HandrailError), self.workspace.jail.locate(hit.path) as file:
            return hit.signature in ("", str(scanning.Signature.of(hit.path, file.existing())))
        return False
