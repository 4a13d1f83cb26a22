"""Uploads, downloads and saved results, all through the path jail."""

import base64
import hashlib
import io
import itertools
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
from handrail_core.sandbox.rules import GIT_CONFIG, SECRETS

MOST_UPLOAD_BYTES = 50_000_000
MOST_DOWNLOAD_BYTES = 1_000_000_000
_LONGEST_NAME = 120
# This server has no option that lifts them.
_RULES = (
    replace(SECRETS, hint="The browser never uploads or saves such a file."),
    replace(GIT_CONFIG, hint="Choose another name."),
)


@dataclass(frozen=True)
class Upload:
    """A file's content, so that no browser is ever given a path to open."""

    name: str
    type: str
    content: bytes

    def for_script(self) -> dict[str, str]:
        encoded = base64.b64encode(self.content).decode()
        return {"name": self.name, "type": self.type, "base64": encoded}


class Files:
    """One caller's view of the disk: its output folder, and the folders to upload from."""

    def __init__(self, settings: Settings, options: Options, caller: str) -> None:
        self._settings = settings
        self._read_only = options.read_only
        self._remote = options.remote
        self._subfolder = hashlib.sha256(caller.encode()).hexdigest()[:16] if caller else ""
        self._jail: Jail | None = None

    def _open_jail(self) -> Jail:
        if self._jail is None:
            if self._settings.output_dir:
                output = self._settings.output_dir / self._subfolder
                output.mkdir(parents=True, exist_ok=True)
            else:
                output = Path(tempfile.mkdtemp(prefix="handrail-browser-"))
            sources = [
                Root(str(folder), read_only=True)
                for folder in self._settings.upload_dir
                if folder != output
            ]
            self._jail = Jail([Root(str(output)), *sources], _RULES)
        return self._jail

    def discard_temporary(self) -> None:
        """Over stdio the user was told of each saved file, and may still want it."""
        if self._jail and not self._settings.output_dir:
            remove = shutil.rmtree if self._remote else os.rmdir
            with suppress(OSError):
                remove(self._jail.roots[0].path)

    async def save(self, name: str, content: bytes | BinaryIO) -> str:
        """Write a new file, and return its path. A name that is taken gets a number."""
        if self._read_only:
            raise DeniedError("nothing is saved: the server was started with --read-only.")
        source = io.BytesIO(content) if isinstance(content, bytes) else content
        return await run_sync(_write, self._open_jail(), name, source)

    async def keep_download(self, suggested_name: str, downloaded: Path) -> str:
        """The name is the site's choice, so it decides no folder and hides no file."""
        name = re.sub(r"[^\w .,()+@=-]", "_", suggested_name)[-_LONGEST_NAME:].strip(". ")
        with await run_sync(downloaded.open, "rb") as content:
            if content.seek(0, io.SEEK_END) > MOST_DOWNLOAD_BYTES:
                raise TooLargeError(f"it is over {MOST_DOWNLOAD_BYTES:,} bytes.")
            content.seek(0)
            return await self.save(name or "download", content)

    async def read(self, paths: list[str]) -> list[Upload]:
        try:
            return await run_sync(_read, self._open_jail(), paths)
        except DeniedError as error:
            if error.hint in (rule.hint for rule in _RULES):  # no other folder would help
                raise
            hint = f"{error.hint}\nThe server adds folders with --upload-dir."
            raise DeniedError(error.problem, hint.strip()) from error
        except NotFoundError as error:  # the jail would suggest a listing, which we have not
            hint = "Give a whole path: a relative one starts in the output folder."
            raise NotFoundError(error.problem, hint) from error


def _write(jail: Jail, name: str, content: BinaryIO) -> str:
    path = PurePath(name)
    numbered = (str(path.parent / f"{path.stem}-{n}{path.suffix}") for n in itertools.count(2))
    while True:
        try:
            with jail.create(name) as file:
                shutil.copyfileobj(content, file)
        except ConflictError:
            name = next(numbered)
        else:
            with jail.locate(name) as saved:
                return saved.path


def _read(jail: Jail, paths: list[str]) -> list[Upload]:
    uploads = []
    room = MOST_UPLOAD_BYTES
    for path in paths:
        with jail.open(path) as file:
            content = file.read(room + 1)
        if (room := room - len(content)) < 0:
            raise TooLargeError(f"one upload may hold {MOST_UPLOAD_BYTES:,} bytes at most.")
        kind, _ = mimetypes.guess_type(path)
        uploads.append(Upload(PurePath(path).name, kind or "application/octet-stream", content))
    return uploads
