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

from handrail_core import HandrailError, UnavailableError, current_call
from handrail_core.files.locks import lock_file
from handrail_core.files.workspace import Workspace
from handrail_search import index, ranking, scanning
from handrail_search.index import Index
from handrail_search.narrowing import matching
from handrail_search.outline import outline
from handrail_search.ranking import Hit
from handrail_search.watch import Watch

_MARGIN = 2.0
"""Seconds of a call that are kept for searching what there is, if the index is not ready."""


@dataclass(frozen=True)
class Results:
    """`read_so_far` is set if the deadline came before the index was complete."""

    hits: list[Hit]
    read_so_far: int | None


class Library:
    """Every search first waits for whatever has changed to be read."""

    def __init__(self, workspace: Workspace, store: Index) -> None:
        self.workspace = workspace
        self._index = store
        self._watch = Watch(usable=workspace.is_local)
        self._scan: asyncio.Task[Exception | None]
        self._scope: anyio.CancelScope
        self._build = self._read = 0
        self._damaged: int | None = None

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Start on the index at once, and stop when the block ends."""
        self._start_scan()
        try:
            yield
        finally:
            self._scope.cancel()
            with anyio.CancelScope(shield=True):
                await self._scan
            self._watch.close()

    async def search(self, query: str, limit: int, glob: str | None) -> Results:
        roots = [root.path for root in self.workspace.roots]
        choose = functools.partial(matching, glob, roots) if glob else None
        for is_last_try in (False, False, True):
            complete = await self._catch_up()
            hits, is_current = await anyio.to_thread.run_sync(self._look_up, query, limit, choose)
            if is_current or not complete or (is_last_try and hits):
                return Results(hits, None if complete else self._read)
            self._watch.distrust()
        raise UnavailableError("the files or the index keep changing.", "Try again.")

    def lines_of(self, path: str) -> list[str]:
        """A file's lines as they were indexed: for HTML, without the markup."""
        with self.workspace.jail.open(path) as file:
            return outline(path, scanning.read_text(file))[0].removesuffix("\n").split("\n")

    async def _catch_up(self) -> bool:
        """False if the call's time ran out first."""
        call = current_call()
        with anyio.move_on_after(call.time_left - min(_MARGIN, call.time_left / 3)):
            await self._wait_for_scan()  # it may have passed a file before that was changed
            if self._scan.done() and (self._scan.result() or not self._watch.is_quiet()):
                self._start_scan()
            await self._wait_for_scan()
            if self._scan.done() and (error := self._scan.result()):
                raise error
            return True
        return False

    async def _wait_for_scan(self) -> None:
        scan = self._scan
        while not scan.done():
            current_call().status = f"Indexing: {self._read:,} files read"
            await asyncio.wait([scan], timeout=0.5)

    def _start_scan(self) -> None:
        async def scan(scope: anyio.CancelScope) -> Exception | None:
            with scope:
                try:
                    await anyio.to_thread.run_sync(self._refresh)
                except Exception as error:  # noqa: BLE001  (a search that waits for it raises it)
                    self._watch.distrust()
                    return error
            return None

        # In a context of its own: the work outlasts the call that asked for it, and its deadline.
        self._scope, self._read = anyio.CancelScope(), 0
        self._scan = asyncio.create_task(scan(self._scope), context=contextvars.Context())

    def _refresh(self) -> None:
        with lock_file(self._index.lock_path):
            try:
                self._update()
            except sqlite3.Error as error:
                if not index.is_damage(error):
                    raise
                self._index.discard()
                self._update()

    def _update(self) -> None:
        with self._index.connect() as database:
            if (build := index.prepare(database)) != self._build:
                self._build = build
                self._watch.distrust()
            if self._build == self._damaged:
                raise sqlite3.DatabaseError("a search found the index damaged")
            scanning.scan(self.workspace, database, self._watch, self._note_read)

    def _note_read(self, files: int) -> None:
        self._read = files

    def _look_up(
        self, query: str, limit: int, choose: Callable[[list[str]], set[str]] | None
    ) -> tuple[list[Hit], bool]:
        """The hits that are still true, and whether that was all of them."""
        try:
            with self._index.connect() as database:
                if (build := index.build_of(database)) == 0:
                    return [], False
                hits = ranking.best_passages(database, query, limit, choose)
        except sqlite3.Error as error:
            if not index.is_damage(error):
                raise
            self._damaged = self._build
            return [], False
        current = list(filter(self._is_current, hits))
        return current, current == hits and build == self._build

    def _is_current(self, hit: Hit) -> bool:
        with suppress(HandrailError), self.workspace.jail.locate(hit.path) as file:
            return hit.signature in ("", scanning.signature(file.existing()))
        return False


def translate(error: Exception) -> HandrailError | None:
    if isinstance(error, sqlite3.Error):
        return UnavailableError(f"the index cannot be used: {error}.", "Check the cache's disk.")
    return None
