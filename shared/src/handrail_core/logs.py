"""The diagnostic log on stderr and the audit log. Secrets are masked in both."""

import json
import logging
import os
import queue
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from handrail_core import windows
from handrail_core.redaction import Secrets

logger = logging.getLogger(__name__)

_MAX_AUDITED_CHARS = 2_000
_MAX_WAITING_LINES = 1_000
_MAX_FLUSH_SECONDS = 1
_STDERR = 2
_FORMAT = logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s")


class _MaskingFormatter(logging.Formatter):
    """Masks the secrets in what another formatter writes."""

    def __init__(self, inner: logging.Formatter, secrets: Secrets) -> None:
        super().__init__()
        self._inner = inner
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.mask(self._inner.format(record))


class _StderrHandler(logging.Handler):
    """Writes to stderr from a thread, so a host that never reads it cannot freeze the server.

    While stderr is full, lines are dropped and counted.
    """

    def __init__(self) -> None:
        super().__init__()
        self._waiting: queue.Queue[str] = queue.Queue(_MAX_WAITING_LINES)
        self._writer = threading.Thread(target=self._write_forever, daemon=True)
        self._dropped = 0

    def emit(self, record: logging.LogRecord) -> None:
        if not self._writer.is_alive():
            self._writer.start()
        notice = f"({self._dropped:,} log lines were dropped)\n" if self._dropped else ""
        try:
            self._waiting.put_nowait(f"{notice}{self.format(record)}\n")
            self._dropped = 0
        except queue.Full:
            self._dropped += 1
        except Exception:  # noqa: BLE001  (as in every handler, a bad record fails no call)
            self.handleError(record)

    def flush(self) -> None:
        """Wait a moment for the last lines. `logging` calls this at exit."""
        deadline = time.monotonic() + _MAX_FLUSH_SECONDS
        while self._waiting.unfinished_tasks and time.monotonic() < deadline:
            time.sleep(0.005)

    def _write_forever(self) -> None:
        # This does not use `sys.stderr`, because Python waits for that stream's lock at exit.
        while True:
            data = self._waiting.get().encode(errors="backslashreplace")
            with suppress(OSError):
                while data:
                    data = data[os.write(_STDERR, data) :]
            self._waiting.task_done()


def log_to_stderr(level: str, secrets: Secrets) -> None:
    """Send the process's log and warnings to stderr, masked, in place of any other handlers."""
    handler = _StderrHandler()
    handler.setFormatter(_MaskingFormatter(_FORMAT, secrets))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(capture=True)


def mask_root_logger(level: str, secrets: Secrets) -> None:
    """Mask the log handlers that the program has set up. If it has none, log to stderr."""
    handlers = logging.getLogger().handlers
    if not handlers:
        log_to_stderr(level, secrets)
    for handler in handlers:
        if not isinstance(handler.formatter, _MaskingFormatter):
            handler.setFormatter(_MaskingFormatter(handler.formatter or _FORMAT, secrets))


def append_privately(path: Path, data: bytes) -> None:
    """Append to a file that only its owner can read, in one write, so processes can share it.

    The file is opened each time, so it can be rotated while the server runs.
    """
    with open(path, "ab", buffering=0, opener=_open_private) as file:
        if sys.platform == "win32":  # there an append is a seek and then a write
            windows.lock_until_closed(file.fileno())
        file.write(data)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class AuditLog:
    """A file with one JSON line for each request that reaches a tool, a resource or a prompt."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        self._path = path
        self._secrets = secrets
        append_privately(path, b"")  # a log that cannot be written should stop the start

    def record(self, **fields: Any) -> None:
        """Append a line with the time and these fields, masked and shortened."""
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        try:
            entry = {"time": now} | _cut_long_strings(self._secrets.mask_json(fields))
        except RecursionError:
            fields["arguments"] = "nested too deeply to record"
            self.record(**fields)
            return
        try:
            append_privately(self._path, json.dumps(entry).encode() + b"\n")
        except OSError:
            # The call has already happened. Failing it now would make the model repeat it.
            logger.exception("Could not write to the audit log: %s", entry)


def _cut_long_strings(value: Any) -> Any:
    """Cut each long string in a JSON value, and note how long it was."""
    match value:
        case str() if len(value) > _MAX_AUDITED_CHARS:
            return f"{value[:_MAX_AUDITED_CHARS]}... ({len(value):,} characters)"
        case list():
            return [_cut_long_strings(item) for item in value]
        case dict():
            return {key: _cut_long_strings(item) for key, item in value.items()}
        case _:
            return value
