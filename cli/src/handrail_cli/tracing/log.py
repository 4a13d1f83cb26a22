"""The log that `trace`, `proxy` and `chat` write, and `show` reads. The README has its format."""

import json
import os
import stat
import time
from pathlib import Path
from typing import Any

from handrail_core.logs import append_privately
from handrail_core.redaction import Secrets


class TraceLog:
    """A private file of JSON lines, with secrets masked. Several processes can share one."""

    def __init__(self, path: Path) -> None:
        self._path = path.expanduser().absolute()
        self.secrets = Secrets()
        self.secrets.add_from_variables(os.environ)
        append_privately(self._path, b"")
        if stat.S_ISREG(self._path.stat().st_mode):
            self._path.chmod(0o600)

    def line(self, link: str, sender: str, data: bytes, at: float, **more: Any) -> bytes:
        """Return one record as a line. JSON is recorded as JSON, and anything else as text.

        `link` names the conversation, and `at` is the time in seconds since 1970.
        """
        record = {"time": round(at, 6), "link": link, "from": sender, "bytes": len(data), **more}
        try:
            body = {"message": self.secrets.mask_json(json.loads(data))}
            return json.dumps(record | body, allow_nan=False).encode() + b"\n"
        except (ValueError, RecursionError):
            body = {"text": self.secrets.mask(data.decode(errors="replace").rstrip("\r\n"))}
            return json.dumps(record | body).encode() + b"\n"

    def append(self, lines: bytes) -> None:
        """Append lines that `line` made."""
        append_privately(self._path, lines)

    def record(self, link: str, sender: str, message: Any, **more: Any) -> None:
        """Append the record of one message, which is raw bytes or a JSON value."""
        data = message if isinstance(message, bytes) else json.dumps(message).encode()
        self.append(self.line(link, sender, data, time.time(), **more))
