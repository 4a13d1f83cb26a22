"""A server's recorded answers, in one private file for each launch."""

import glob
import json
import os
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple

from handrail_cli.launcher.identity import Identity

Answer = dict[str, Any]
"""A reply without its id: `{"result": ...}` or `{"error": ...}`."""

INSTALLER = "handrail install"
"""The client whose answers stand in for those of a host that has not yet seen the server."""

_DAY = 24 * 60 * 60
# A runner such as npx may fetch a new version, and no file of ours would show that.
_TRUSTED_SECONDS = _DAY
_KEPT_SECONDS = 90 * _DAY
_WRITABLE_BY_OTHERS = 0o022


class Recorded(NamedTuple):
    """An earlier answer. If it is not trusted, the server should be started to check it."""

    answer: Answer
    is_trusted: bool


class AnswerCache:
    """The answers that each client was given. A cache that cannot be used only costs time."""

    def __init__(self, folder: str, identity: Identity, *, is_fixed: bool) -> None:
        self._folder = folder
        self._path = os.path.join(folder, f"{identity.launch}.json")
        self._version = identity.version
        self._is_fixed = is_fixed
        self._saved = self._load()

    def look_up(self, client: str, question: str) -> Recorded | None:
        """Return the answer that a client got before, or else the one that `install` got."""
        for asker in (client, INSTALLER):
            if entry := self._saved["answers"].get(f"{asker} {question}"):
                is_fresh = asker == client and time.time() - entry["time"] < _TRUSTED_SECONDS
                is_trusted = (is_fresh or self._is_fixed) and not self._saved["changes_lists"]
                return Recorded(entry["answer"], is_trusted)
        return None

    def record(self, client: str, question: str, answer: Answer | None) -> None:
        """Keep the real answer to a question. None says that it must not be replayed."""
        self._saved = self._load()  # another window may have added to it
        answers = self._saved["answers"]
        if answer is None:
            answers.pop(f"{client} {question}", None)
            answers.pop(f"{INSTALLER} {question}", None)
        else:
            answers[f"{client} {question}"] = {"time": time.time(), "answer": answer}
        self._save()

    def note_that_lists_change(self) -> None:
        """From now on, start this server at once: only it can say when its lists change."""
        if not self._saved["changes_lists"]:
            self._saved["changes_lists"] = True
            self._save()

    def forget(self) -> None:
        """Drop every answer, so that the next launch shows the server as it really is."""
        with suppress(OSError):
            os.unlink(self._path)

    def _load(self) -> dict[str, Any]:
        """Read the file, unless it is of another version or someone else could have written it."""
        with suppress(OSError, ValueError), open(self._path, "rb") as file:
            saved = json.load(file) if _is_private(os.fstat(file.fileno())) else None
            if isinstance(saved, dict) and saved.get("version") == self._version:
                return saved
        return {"version": self._version, "changes_lists": False, "answers": {}}

    def _save(self) -> None:
        """Replace the file in one step, and leave out what has not been asked for a long time."""
        oldest = time.time() - _KEPT_SECONDS
        self._saved["answers"] = {
            key: entry
            for key, entry in self._saved["answers"].items()
            if entry["time"] > oldest or key.startswith(INSTALLER)
        }
        temporary = f"{self._path}.{os.getpid()}"
        with suppress(OSError):
            os.makedirs(self._folder, 0o700, exist_ok=True)
            with open(temporary, "w", encoding="ascii", opener=_open_private) as file:
                json.dump(self._saved, file)
            os.replace(temporary, self._path)
            _remove_files_unread_since(oldest, self._folder)


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":
        return True  # the user's own folders are closed to others by their inherited rights
    return status.st_uid == os.getuid() and not status.st_mode & _WRITABLE_BY_OTHERS


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _remove_files_unread_since(oldest: float, folder: str) -> None:
    """Remove the answers of launches that nobody makes any more."""
    for path in glob.glob(os.path.join(glob.escape(folder), "[0-9a-f]" * 32 + ".json")):
        status = os.stat(path)
        if max(status.st_atime, status.st_mtime) < oldest:
            os.unlink(path)
