"""The diagnostic log on stderr and the audit log, both with secrets masked."""

import json
import logging
import os
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from handrail_core.redaction import Secrets

_LONGEST_VALUE = 2_000


class _MaskingFormatter(logging.Formatter):
    def __init__(self, secrets: Secrets) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets = secrets

    def format(self, record: logging.LogRecord) -> str:
        return self._secrets.mask(super().format(record))


def log_to_stderr(level: str, secrets: Secrets) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_MaskingFormatter(secrets))
    logging.basicConfig(level=level.upper(), handlers=[handler], force=True)
    logging.captureWarnings(capture=True)


def append_privately(path: Path, data: bytes) -> None:
    """Append in one write, so that processes can share a file that only its owner can read.

    The file is opened each time, so it can be rotated under a running server.
    """
    with open(path, "ab", buffering=0, opener=_open_private) as file:
        file.write(data)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


class AuditLog:
    """One JSON line for each request that reaches a tool, a resource or a prompt."""

    def __init__(self, path: Path, secrets: Secrets) -> None:
        self._path = path
        self._secrets = secrets
        append_privately(path, b"")  # a log that cannot be written stops the start

    def record(self, **fields: Any) -> None:
        now = datetime.now(UTC).isoformat(timespec="milliseconds")
        try:
            entry = {"time": now} | _shorten(self._secrets.mask_json(fields))
        except RecursionError:
            self.record(**fields | {"arguments": "nested too deeply to record"})
            return
        try:
            append_privately(self._path, json.dumps(entry).encode() + b"\n")
        except OSError:
            # The call has happened: failing it now would invite the model to repeat it.
            logging.getLogger(__name__).exception("Could not write to the audit log: %s", entry)


def _shorten(value: Any) -> Any:
    match value:
        case str() if len(value) > _LONGEST_VALUE:
            return f"{value[:_LONGEST_VALUE]}... ({len(value):,} characters)"
        case list():
            return [_shorten(item) for item in value]
        case dict():
            return {key: _shorten(item) for key, item in value.items()}
        case _:
            return value
