"""The server's side of the workers: it starts them, asks them and kills them."""

import io
import json
import logging
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from typing import IO, BinaryIO, cast

from handrail_core.calls import current_call, stop_if_cancelled
from handrail_core.errors import InvalidInputError
from handrail_core.workers import MAX_ANSWER_BYTES, MAX_MEMORY_BYTES, Answer, Request

_PIECE_BYTES = 1 << 20
_SECONDS_BETWEEN_CHECKS = 0.05
_IDLE_SECONDS = 60
_SECONDS_TO_START = 30
# A worker gets none of the server's other variables, which may hold keys.
_PASSED_VARIABLES = ("SYSTEMROOT", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")

logger = logging.getLogger(__name__)


class WorkerError(Exception):
    """A worker gave no answer: it crashed, or needed too much memory."""


class WorkerTimeoutError(WorkerError):
    """A worker gave no answer in time."""


class Workers:
    """Up to `size` processes that run `module`.

    Each starts when it is needed, and ends after a minute unused. Create this before
    `landlock.confine`.
    """

    def __init__(self, module: str, arguments: Sequence[str] = (), *, size: int) -> None:
        # -P keeps the current folder, which may be one of the user's, off the import path.
        self._command = [sys.executable, "-P", "-m", module, *arguments]
        self.size = size
        self._idle: dict[_Worker, threading.Timer] = {}
        self._started: weakref.WeakSet[_Worker] = weakref.WeakSet()
        self._lock = threading.Lock()
        self._callers_at_work: list[str] = []
        self._place_freed = threading.Condition()
        # Landlock forbids starting a program, but it binds only the threads that start after it.
        # This thread does nothing but start workers, and each of those confines itself.
        self._starter = ThreadPoolExecutor(1, "start-worker")
        self._starter.submit(int).result()
        self._starting_all = threading.Lock()

    def ask(self, request: Request, file: BinaryIO, seconds: float) -> Answer:
        """Send a request to a worker. It is killed after `seconds`, or if the call is cancelled."""
        with self._place():
            worker = self._take_for(current_call().caller)
            answer = worker.ask(request, file, seconds)
            self._put_back(worker)
        return answer

    @contextmanager
    def _place(self) -> Iterator[None]:
        """Wait until the current caller may use a worker."""
        caller = current_call().caller
        # Where there are several callers, none may take every worker.
        share = max(1, self.size - 1) if caller else self.size
        with self._place_freed:
            at_work = self._callers_at_work
            while len(at_work) >= self.size or at_work.count(caller) >= share:
                self._place_freed.wait(_SECONDS_BETWEEN_CHECKS)
                stop_if_cancelled()
            stop_if_cancelled()
            at_work.append(caller)
        try:
            yield
        finally:
            with self._place_freed:
                at_work.remove(caller)
                self._place_freed.notify_all()

    def ask_if_free(self, request: Request, seconds: float, stop: threading.Event) -> Answer | None:
        """Ask a worker that is running and idle, if there is one. Setting `stop` kills it."""
        if not (worker := self._take_idle()):
            return None
        answer = worker.ask(request, io.BytesIO(), seconds, stop.is_set)
        self._put_back(worker)
        return answer

    @property
    def running(self) -> int:
        """How many of the workers that `start_all` started are ready or at work."""
        with self._lock:
            return sum(worker.is_alive for worker in self._started)

    def start_all(self) -> None:
        """Start the workers that are missing, and do not wait for them."""
        if self.running < self.size and self._starting_all.acquire(blocking=False):
            threading.Thread(target=self._start_missing, daemon=True).start()

    def _start_missing(self) -> None:
        try:
            for worker in [self._start_one() for _ in range(self.size - self.running)]:
                worker.ask({}, io.BytesIO(), _SECONDS_TO_START)  # it answers when it is ready
                with self._lock:
                    self._started.add(worker)
                self._put_back(worker)
        except (WorkerError, OSError, RuntimeError):  # the last, if the server is ending
            logger.debug("A worker did not start.", exc_info=True)
        finally:
            self._starting_all.release()

    def _start_one(self) -> "_Worker":
        return self._starter.submit(_Worker, self._command).result()

    def close(self) -> None:
        """End the workers that are not in use."""
        for worker in list(self._idle):
            self._retire(worker)

    def _take_for(self, caller: str) -> "_Worker":
        """Leave another caller's idle worker alone if there is room for one more.

        Otherwise a caller whose files keep killing workers would make the others wait for a start.
        """
        worker = self._take_idle(lambda idle: idle.caller == caller)
        if not worker and len(self._idle) + len(self._callers_at_work) > self.size:
            worker = self._take_idle()
        worker = worker or self._start_one()
        worker.caller = caller
        return worker

    def _take_idle(self, suits: Callable[["_Worker"], bool] = lambda _: True) -> "_Worker | None":
        with self._lock:
            for worker in reversed(list(filter(suits, self._idle))):
                self._idle.pop(worker).cancel()
                if worker.is_alive:
                    return worker
        return None

    def _put_back(self, worker: "_Worker") -> None:
        timer = threading.Timer(_IDLE_SECONDS, self._retire, [worker])
        timer.daemon = True
        with self._lock:
            self._idle[worker] = timer
        timer.start()

    def _retire(self, worker: "_Worker") -> None:
        with self._lock:
            timer = self._idle.pop(worker, None)
        if timer:
            timer.cancel()
            worker.end()


class _Worker:
    """One process, which serves one request at a time."""

    def __init__(self, command: Sequence[str]) -> None:
        self._process = subprocess.Popen(  # noqa: S603  (our own module)
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: os.environ[name] for name in _PASSED_VARIABLES if name in os.environ},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.end = weakref.finalize(self, _end, self._process)
        self.caller = ""
        """Whom it served last."""

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(
        self,
        request: Request,
        file: BinaryIO,
        seconds: float,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> Answer:
        """Wait for the answer while another thread uses the pipes, which cannot be polled."""
        call = current_call()
        with ThreadPoolExecutor(1, "worker-pipes") as pipes:
            answer = pipes.submit(self._exchange, request | {"seconds": seconds}, file)
            try:
                while wait([answer], _SECONDS_BETWEEN_CHECKS).not_done:
                    seconds -= _SECONDS_BETWEEN_CHECKS
                    self._check_limits(0 if should_stop() else min(seconds, call.time_left))
                return answer.result()
            except BaseException:
                self._process.kill()
                wait([answer])
                self.end()
                raise

    def _check_limits(self, seconds_left: float) -> None:
        stop_if_cancelled()
        if seconds_left <= 0:
            raise WorkerTimeoutError
        if _memory_of(self._process.pid) > MAX_MEMORY_BYTES:
            raise WorkerError

    def _exchange(self, request: Request, file: BinaryIO) -> Answer:
        requests = cast("IO[bytes]", self._process.stdin)
        answers = cast("IO[bytes]", self._process.stdout)
        bytes_left = file.seek(0, os.SEEK_END)
        file.seek(0)
        _send(requests, json.dumps(request | {"size": bytes_left}).encode() + b"\n")
        while bytes_left:
            piece = file.read(min(bytes_left, _PIECE_BYTES))
            if not piece:
                raise InvalidInputError("it changed while it was being read.", "Try again.")
            _send(requests, piece)
            bytes_left -= len(piece)
        line = answers.readline(MAX_ANSWER_BYTES)
        if not line.endswith(b"\n"):
            raise WorkerError
        header = json.loads(line)
        if sum(header["sizes"]) > MAX_ANSWER_BYTES:
            raise WorkerError
        blocks = [answers.read(size) for size in header["sizes"]]
        if [len(block) for block in blocks] != header["sizes"]:
            raise WorkerError
        return header, blocks


def _send(pipe: IO[bytes], data: bytes) -> None:
    """Write to a worker. If it has died, reading its answer shows that."""
    with suppress(OSError):
        pipe.write(data)
        pipe.flush()


def _end(process: subprocess.Popen[bytes]) -> None:
    """Kill a process, close its pipes and wait for it."""
    with suppress(OSError), process:
        process.kill()


def _memory_of(process_id: int) -> int:
    """Return the bytes that a worker holds, or 0 on Linux, where the kernel applies the cap."""
    used = 0
    if sys.platform != "linux":
        import psutil  # noqa: PLC0415  (installed only where it is needed)

        with suppress(psutil.Error):
            process = psutil.Process(process_id)
            # On Windows, a virtual environment's python.exe starts the real one as its child.
            children = process.children() if sys.platform == "win32" else []
            used = sum(one.memory_info().rss for one in (process, *children))
    return used
