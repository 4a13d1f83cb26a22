"""The server's side of the worker processes: it starts them, asks them and kills them.

A request is a line of JSON and then the file's bytes. An answer is a line of JSON and then the
bytes that it announces. A worker is never given a path.
"""

import json
import os
import subprocess
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import IO, Any, BinaryIO, cast

from handrail_core.calls import current_call, stop_if_cancelled
from handrail_core.errors import InvalidInputError, TimedOutError, TooLargeError

MAX_MEMORY_BYTES = 768 << 20
MAX_ANSWER_BYTES = 32 << 20
MAX_WORKERS = max(2, min(4, os.cpu_count() or 1))
_PIECE_BYTES = 1 << 20
_SECONDS_BETWEEN_CHECKS = 0.05
_IDLE_SECONDS = 60
# A worker gets none of the server's other variables, which may hold keys.
_PASSED_VARIABLES = ("SYSTEMROOT", "PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH")

Answer = tuple[dict[str, Any], list[bytes]]


def too_heavy() -> TooLargeError:
    """Return the error for a document that a worker died on."""
    return TooLargeError(
        f"parsing it needs over {MAX_MEMORY_BYTES >> 20} MB of memory, or crashes the parser.",
        "Other pages of it may be readable.",
    )


class Workers:
    """A few worker processes. Each starts when it is needed, and ends after a minute unused."""

    def __init__(self) -> None:
        self._idle: dict[_Worker, threading.Timer] = {}
        self._lock = threading.Lock()
        self._places = threading.Semaphore(MAX_WORKERS)
        # Landlock forbids starting a program, but it binds only the threads that start after it.
        # This thread does nothing but start workers, and each of those confines itself.
        self._starter = ThreadPoolExecutor(1, "start-worker")
        self._starter.submit(int).result()

    def ask(self, request: dict[str, Any], file: BinaryIO, seconds: float) -> Answer:
        """Send a request to a worker. It is killed after `seconds`, or if the call is cancelled."""
        while not self._places.acquire(timeout=_SECONDS_BETWEEN_CHECKS):
            stop_if_cancelled()
        try:
            stop_if_cancelled()
            worker = self._take()
            answer = worker.ask(request, file, seconds)
            self._put_back(worker)
        finally:
            self._places.release()
        header, _ = answer
        if "problem" in header:
            error = TooLargeError if header["is_too_large"] else InvalidInputError
            raise error(header["problem"], header["hint"])
        return answer

    def close(self) -> None:
        """End the workers that are not in use."""
        for worker in list(self._idle):
            self._retire(worker)

    def _take(self) -> "_Worker":
        with self._lock:
            while self._idle:
                worker, timer = self._idle.popitem()
                timer.cancel()
                if worker.is_alive:
                    return worker
        return self._starter.submit(_Worker).result()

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

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            # -P keeps the current folder, which may be one of the user's, off the import path.
            [sys.executable, "-P", "-m", "handrail_core.documents.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={name: os.environ[name] for name in _PASSED_VARIABLES if name in os.environ},
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self.end = weakref.finalize(self, _end, self._process)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def ask(self, request: dict[str, Any], file: BinaryIO, seconds: float) -> Answer:
        """Wait for the answer while another thread uses the pipes, which cannot be polled."""
        call = current_call()
        with ThreadPoolExecutor(1, "document") as pipes:
            answer = pipes.submit(self._exchange, request, file)
            try:
                while wait([answer], _SECONDS_BETWEEN_CHECKS).not_done:
                    seconds -= _SECONDS_BETWEEN_CHECKS
                    self._check_limits(min(seconds, call.time_left))
                return answer.result()
            except BaseException:
                self._process.kill()
                wait([answer])
                self.end()
                raise

    def _check_limits(self, seconds_left: float) -> None:
        stop_if_cancelled()
        if seconds_left <= 0:
            raise TimedOutError("parsing it takes too long.", "Ask for fewer pages.")
        if _memory_of(self._process.pid) > MAX_MEMORY_BYTES:
            raise too_heavy()

    def _exchange(self, request: dict[str, Any], file: BinaryIO) -> Answer:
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
            raise too_heavy()
        header = json.loads(line)
        if sum(header["sizes"]) > MAX_ANSWER_BYTES:
            raise too_heavy()
        blocks = [answers.read(size) for size in header["sizes"]]
        if [len(block) for block in blocks] != header["sizes"]:
            raise too_heavy()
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
