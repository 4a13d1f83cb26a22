"""Shares the sifting of a long search with worker processes, so that it uses every core.

The workers only speed a search up. It never waits for one to start or to be free, and it sifts by
itself whatever a worker did not answer.
"""

import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any

from handrail_core import current_call
from handrail_core.files.walk import Walker
from handrail_core.workers.pool import WorkerError, Workers
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.sieve import Group, Place, Sieve

_MAX_WORKERS = 4
"""One thread lists the folders, and it cannot keep more than these busy."""
_SECONDS_BEFORE_STARTING = 0.1
"""A shorter search would be over before a worker had started."""
_SHARES_AHEAD = 12
_MIN_SHARED_FILES = 128
_MAX_SECONDS = 600
_SECONDS_BETWEEN_CHECKS = 0.05

Share = list[Group]
"""The files that are handed to a worker at once."""
Asked = Future[dict[str, Any]] | None
"""A worker's answer to come, if the share was offered to one."""


def sieve_workers(directories: Sequence[str]) -> Workers:
    """Return the pool for a server of these directories. Call this before `landlock.confine`."""
    size = min(os.cpu_count() or 1, _MAX_WORKERS)
    return Workers(f"{__package__}.sieve_worker", directories, size=size)


class SharedSieve(Sieve):
    """A sieve for one walk, which hands files to the workers that are free."""

    def __init__(self, matcher: Matcher, walker: Walker, workers: Workers) -> None:
        super().__init__(matcher, walker.descent.go_to, walker.budget)
        self._workers = workers
        self._seconds = min(current_call().time_left, _MAX_SECONDS)
        identity = walker.descent.go_to(()).identity()
        self._request = {"top": walker.path, "identity": identity, "matcher": matcher.arguments}
        self._stop = threading.Event()

    def sift_all(self, shares: Iterable[Share]) -> Iterator[Place]:
        """Yield the files that `sift` would, while later shares are listed and sifted."""
        threads = ThreadPoolExecutor(self._workers.size, "sieve")
        try:
            for share, asked in self._handed_over(shares, threads):
                yield from self._finish(share, asked)
                if self._budget.ran_out:
                    return
        finally:
            self._stop.set()
            threads.shutdown(wait=False, cancel_futures=True)

    def _handed_over(
        self, shares: Iterable[Share], threads: ThreadPoolExecutor
    ) -> Iterator[tuple[Share, Asked]]:
        """Yield each share in order, when its answer has come or enough others wait behind it."""
        start_workers_at = time.monotonic() + _SECONDS_BEFORE_STARTING
        waiting: deque[tuple[Share, Asked]] = deque()
        for share in shares:
            if time.monotonic() > start_workers_at:
                self._workers.start_all()
            files = sum(len(group.names) for group in share)
            is_worth_sending = files >= _MIN_SHARED_FILES and self._workers.running
            waiting.append((share, threads.submit(self._ask, share) if is_worth_sending else None))
            while waiting:
                _, oldest = waiting[0]
                if oldest and not oldest.done() and len(waiting) < _SHARES_AHEAD:
                    break
                yield waiting.popleft()
        yield from waiting

    def _ask(self, share: Share) -> dict[str, Any]:
        """Return a worker's answer, or an empty one if none is free or it fails."""
        request = self._request | {"groups": share}
        with suppress(WorkerError):
            if answer := self._workers.ask_if_free(request, self._seconds, self._stop):
                header, _ = answer
                return header
        return {}

    def _finish(self, share: Share, asked: Asked) -> Iterator[Place]:
        """Yield the files of a share that its worker kept, or else sift the share here."""
        while asked and wait([asked], _SECONDS_BETWEEN_CHECKS).not_done:
            if not self._budget.keep_going():
                return
        answer = asked.result() if asked else {}
        if "kept" not in answer:
            yield from self.sift(share)
            return
        self.files += answer["files"]
        self.binary_files += answer["binary_files"]
        for parts, name in answer["kept"]:
            yield tuple(parts), name
