"""Reads the facts about a path that `get_file_info` shows."""

import ctypes
import hashlib
import os
import stat
import struct
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from handrail_core import HandrailError, Jail
from handrail_core.calls import TimeBudget
from handrail_core.sandbox.folder import is_link
from handrail_core.sandbox.jail import Location
from handrail_core.sandbox.rules import Access
from handrail_filesystem.read.textfile import TextFile

MAX_HASHED_BYTES = 2 << 30
_CHUNK_BYTES = 1 << 20

# From Linux's `statx`, which Python does not wrap.
_STATX_BYTES = 256
_STATX_BIRTH_TIME = 0x800
_STATX_BIRTH_TIME_OFFSET = 80
_AT_SYMLINK_NOFOLLOW = 0x100


@dataclass
class Details:
    """What is known about a file, a directory or a link."""

    status: os.stat_result
    """For a link this is the status of its target, unless the link is broken."""
    link_target: str | None = None
    text: TextFile | None = None
    """The file's encoding and line ends, if it is a regular file that may be read."""
    sha256: str | None = None
    """None if the file may not be read, or would take too long."""
    created: float | None = None


def read_details(jail: Jail, path: str) -> Details:
    """Return a path's details. For a secret file, they say nothing about its content."""
    with jail.locate(path, Access.SEE, follow=False) as entry:
        details = Details(entry.existing())
        if is_link(details.status):
            details.link_target = entry.folder.read_link(entry.name)
    with jail.locate(path, Access.SEE) as target:
        details.status = target.status or details.status
        details.created = _creation_time(target)
    if stat.S_ISREG(details.status.st_mode):
        with suppress(HandrailError), jail.open(path) as file:
            details.text = TextFile(file)
            if details.text.size <= MAX_HASHED_BYTES:
                details.sha256 = sha256_of(file, TimeBudget())
    return details


def sha256_of(file: BinaryIO, budget: TimeBudget) -> str | None:
    """Return the SHA-256 of an open file in hex, or None if the call's time runs out first."""
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(_CHUNK_BYTES):
        if not budget.keep_going():
            return None
        digest.update(chunk)
    return digest.hexdigest()


def _creation_time(location: Location) -> float | None:
    """Return when a file was created, or None if its file system does not say."""
    if not location.status:
        return None
    if sys.platform == "win32":
        return getattr(location.status, "st_birthtime", location.status.st_ctime)
    if sys.platform != "linux":
        return getattr(location.status, "st_birthtime", None)
    statx = getattr(ctypes.CDLL(None), "statx", None)
    result = ctypes.create_string_buffer(_STATX_BYTES)
    name = os.fsencode(location.name)
    if not statx or statx(
        location.folder.fd, name, _AT_SYMLINK_NOFOLLOW, _STATX_BIRTH_TIME, result
    ):
        return None
    (reported,) = struct.unpack_from("I", result)
    (seconds,) = struct.unpack_from("q", result, _STATX_BIRTH_TIME_OFFSET)
    return float(seconds) if reported & _STATX_BIRTH_TIME else None
