"""Paths as people and models type them."""

import difflib
import itertools
import json
import os
import re
import sys
import unicodedata
from contextlib import suppress
from urllib.parse import unquote

from handrail_core.errors import InvalidInputError
from handrail_core.output import inert
from handrail_core.sandbox.folder import HERE, Folder
from handrail_core.sandbox.rules import with_slashes

MAX_PATH_CHARS = 32_767

_MAX_COMPARED_ENTRIES = 2_000
_FILE_URL = re.compile(r"file:(?://(?:localhost)?)?(?=/)", re.IGNORECASE)
# Explorer's "Copy as path" adds quotes, and escapes nothing.
_QUOTED_WINDOWS_PATH = re.compile(r'"((?:[A-Za-z]:|\\)\\[^"]*)"')
# A URL has a slash before the drive. A long path has `//?/` there, or `//?/UNC` before a server.
_BEFORE_A_DRIVE = re.compile(r"^(?:/|//\?/)(?=[A-Za-z]:)|(?<=^/)/\?/UNC(?=/)")
_UNUSUAL_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
# Devices, alternate streams, and the endings that Windows silently drops.
_NOT_A_WINDOWS_FILE = re.compile(
    r"^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)|[:*?<>|\"]|[^.][. ]+$",
    re.IGNORECASE,
)


def plain_path(typed: str) -> str:
    """Turn a typed path into a plain one: remove quotes, decode a `file://` URL and expand `~`.

    The result has `/` between its names, on Windows too.
    """
    if len(typed) > MAX_PATH_CHARS:
        raise InvalidInputError(f"a path may have {MAX_PATH_CHARS:,} characters at most.")
    path = typed
    if sys.platform == "win32" and (quoted := _QUOTED_WINDOWS_PATH.fullmatch(path)):
        path = quoted[1]
    elif path.startswith('"'):
        with suppress(ValueError):
            path = json.loads(path)
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :], errors="surrogateescape")
    if path == "~" or path.startswith(("~/", "~" + os.sep)):
        path = os.path.expanduser(path)
    path = _without_windows_prefix(path)
    with suppress(UnicodeEncodeError):
        if b"\0" not in os.fsencode(path):
            return path
    raise InvalidInputError(f"{typed!r} holds a character that is not allowed in a path.")


def _without_windows_prefix(path: str) -> str:
    return _BEFORE_A_DRIVE.sub("", with_slashes(path)) if sys.platform == "win32" else path


def split(path: str) -> tuple[str | None, list[str]]:
    """Split a path into its start (None if it is relative) and its components."""
    drive, rest = os.path.splitdrive(_without_windows_prefix(path))
    names = [name for name in rest.split("/") if name and name != HERE]
    if sys.platform == "win32":
        for name in names:
            if is_reserved_on_windows(name):
                raise InvalidInputError(f"{name!r} is not a plain file name on Windows.")
    is_absolute = bool(drive) or rest.startswith("/")
    start = f"{drive}/" if is_absolute else None
    return start, names


def is_reserved_on_windows(name: str) -> bool:
    """Return whether Windows would take this name for something other than a plain file."""
    return _NOT_A_WINDOWS_FILE.search(name) is not None


def lookalike(folder: Folder, typed: str) -> str | None:
    """Return the one entry that `typed` is another spelling of, or None.

    macOS stores accents decomposed, and puts a narrow space in the names of screenshots. A name
    that is not UTF-8, or that holds a line break, can only be typed as it was shown.
    """
    if typed.isascii() and not any(mark in typed for mark in ' \\"'):
        return None
    wanted = _normalized(typed)
    with suppress(OSError), folder.enter(HERE, listing=True) as opened, opened.scan() as entries:
        fits = [entry.name for entry in entries if wanted in _spellings(entry.name)]
        if len(fits) == 1:
            return fits[0]
    return None


def nearest(folder: Folder, typed: str) -> list[str]:
    """Return the entries whose names are most like a mistyped one."""
    with suppress(OSError), folder.enter(HERE, listing=True) as opened, opened.scan() as entries:
        known = {
            entry.name.lower(): entry.name
            for entry in itertools.islice(entries, _MAX_COMPARED_ENTRIES)
        }
        close = difflib.get_close_matches(typed.lower(), known, n=3, cutoff=0.75)
        return [known[name] for name in close]
    return []


def _spellings(name: str) -> list[str]:
    """Return each way in which a file's name may have been shown, and so may be typed."""
    quoted = inert(name)
    if quoted == name:
        return [_normalized(name)]
    raw = os.fsencode(name)
    spellings = [
        name,
        quoted,
        quoted.removeprefix('"').removesuffix('"'),
        raw.decode(errors="replace"),
        raw.decode(errors="backslashreplace"),
        raw.decode("cp1252", "replace"),
    ]
    return [_normalized(spelling) for spelling in spellings]


def _normalized(name: str) -> str:
    """Compose the accents of a name, and make its spaces ordinary ones."""
    return name if name.isascii() else _UNUSUAL_SPACES.sub(" ", unicodedata.normalize("NFC", name))
