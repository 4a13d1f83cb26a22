"""Reads uploads, and writes downloads and saved results. Every path goes through the jail."""

import base64
import hashlib
import io
import mimetypes
import os
import re
import shutil
import tempfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import BinaryIO

from anyio.to_thread import run_sync

from handrail_browser.settings import Settings
from handrail_core import (
    ConflictError,
    DeniedError,
    Jail,
    NotFoundError,
    Options,
    Root,
    TooLargeError,
)
from handrail_core.sandbox.protected import default_rules
from handrail_core.sandbox.rules import Rule

MAX_UPLOAD_BYTES = 50_000_000
MAX_DOWNLOAD_BYTES = 1_000_000_000
_MAX_NAME_CHARS = 120
_CALLER_FOLDER_CHARS = 16
_UNSAFE_IN_NAME = re.compile(r"[^\w .,()+@=-]")
# The core's hints name an option that lifts each rule. This server has no such option.
_PROTECTED_HINT = "The browser never uploads or saves such a file."


@dataclass(frozen=True)
class Upload:
    """A file to upload. It holds the content, so that no browser is ever given a path to open."""

    name: str
    media_type: str
    content: bytes

    def for_script(self) -> dict[str, str]:
        """Return the file in the form that the page's script takes."""
        encoded = base64.b64encode(self.content).decode()
        return {"name": self.name, "type": self.media_type, "base64": encoded}


class Files:
    """One caller's view of the disk: its output folder, and the folders to upload from."""

    def __init__(self, settings: Settings, options: Options, caller: str) -> None:
        self._settings = settings
        self._read_only = options.read_only
        self._remote = options.remote
        self._caller = caller
        self._jail: Jail | None = None

    async def save(self, name: str, content: bytes | BinaryIO) -> str:
        """Write a new file, and return its path. A name that is taken gets a number."""
        if self._read_only:
            raise DeniedError("nothing is saved: the server was started with --read-only.")
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        return await run_sync(_write_new_file, self._open_jail(), name, source)

    async def save_download(self, suggested_name: str, downloaded: Path) -> str:
        """Copy a finished download into the output folder, and return its path there."""
        # The site chooses the name, so it must not pick a folder or make a hidden file.
        name = _UNSAFE_IN_NAME.sub("_", suggested_name)[-_MAX_NAME_CHARS:].strip(". ")
        with await run_sync(downloaded.open, "rb") as content:
            size = content.seek(0, io.SEEK_END)
            if size > MAX_DOWNLOAD_BYTES:
                raise too_large()
            content.seek(0)
            return await self.save(name or "download", content)

    async def read_uploads(self, paths: list[str]) -> list[Upload]:
        """Read the files to upload. The jail's hints are replaced by ones that fit this server."""
        try:
            return await run_sync(_read_files, self._open_jail(), paths)
        except DeniedError as error:
            if any(error.hint == rule.hint for rule in _rules()):  # No other folder would help.
                raise
            hint = f"{error.hint}\nThe server adds folders with --upload-dir."
            raise DeniedError(error.problem, hint.strip()) from error
        except NotFoundError as error:
            hint = "Give a whole path: a relative one starts in the output folder."
            raise NotFoundError(error.problem, hint) from error

    def remove_temporary_folder(self) -> None:
        """Remove the output folder if it is a temporary one.

        Over stdio it stays unless it is empty, because the user may still want the saved files.
        """
        if self._jail is None or self._settings.output_dir:
            return
        output_root, *_ = self._jail.roots
        remove = shutil.rmtree if self._remote else os.rmdir
        with suppress(OSError):
            remove(output_root.path)

    def _open_jail(self) -> Jail:
        """Return the jail, whose first root is the output folder. It is made at first use."""
        if self._jail is None:
            output = self._make_output_folder()
            upload_roots = [
                Root(str(folder), read_only=True)
                for folder in self._settings.upload_dir
                if folder != output
            ]
            self._jail = Jail([Root(str(output)), *upload_roots], _rules())
        return self._jail

    def _make_output_folder(self) -> Path:
        """Create the output folder. In --output-dir, each HTTP caller gets its own subfolder."""
        folder = self._settings.output_dir
        if folder is None:
            return Path(tempfile.mkdtemp(prefix="handrail-browser-"))
        if self._caller:
            folder /= hashlib.sha256(self._caller.encode()).hexdigest()[:_CALLER_FOLDER_CHARS]
        folder.mkdir(parents=True, exist_ok=True)
        return folder


def _rules() -> list[Rule]:
    """Return the core's rules for protected files, with this server's hint."""
    return [replace(rule, hint=_PROTECTED_HINT) for rule in default_rules()]


def too_large() -> TooLargeError:
    """Return the error for a download that is past the limit."""
    return TooLargeError(f"it is over {MAX_DOWNLOAD_BYTES:,} bytes.")


def _write_new_file(jail: Jail, name: str, content: BinaryIO) -> str:
    """Write to the first free name among `a.txt`, `a-2.txt` and so on, and return its path."""
    wanted = PurePath(name)
    number = 1
    while True:
        try:
            with jail.create(name) as file:
                shutil.copyfileobj(content, file)
        except ConflictError:
            number += 1
            name = str(wanted.parent / f"{wanted.stem}-{number}{wanted.suffix}")
        else:
            with jail.locate(name) as saved:
                return saved.path


def _read_files(jail: Jail, paths: list[str]) -> list[Upload]:
    """Read files, and refuse them if together they are over the limit of one upload."""
    uploads = []
    bytes_left = MAX_UPLOAD_BYTES
    for path in paths:
        with jail.open(path) as file:
            content = file.read(bytes_left + 1)
        bytes_left -= len(content)
        if bytes_left < 0:
            raise TooLargeError(f"one upload may hold {MAX_UPLOAD_BYTES:,} bytes at most.")
        media_type, _ = mimetypes.guess_type(path)
        name = PurePath(path).name
        uploads.append(Upload(name, media_type or "application/octet-stream", content))
    return uploads
