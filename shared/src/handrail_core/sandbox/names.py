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

LONGEST_PATH = 32_767

_FILE_URL = re.compile(r"file:(?://(?:localhost)?)?(?:/(?=[a-z]:)|(?=/))", re.IGNORECASE)
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
# Devices, alternate streams, and the endings that Windows drops without a word.
_NOT_A_WINDOWS_FILE = re.compile(
    r"^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)|[:*?<>|\"]|[^.][. ]+$",
    re.IGNORECASE,
)


def plain_path(typed: str) -> str:
    """Undo the quotes of a listing, a `file://` URL and `~`."""
    if len(typed) > LONGEST_PATH:
        raise InvalidInputError(f"a path may have {LONGEST_PATH:,} characters at most.")
    path = typed
    if path.startswith('"'):
        with suppress(ValueError):
            path = json.loads(path)
    if url := _FILE_URL.match(path):
        path = unquote(path[url.end() :], errors="surrogateescape")
    if path == "~" or path.startswith(("~/", "~" + os.sep)):
        path = os.path.expanduser(path)
    with suppress(UnicodeEncodeError):
        if b"\0" not in os.fsencode(path):
            return path
    raise InvalidInputError(f"{typed!r} holds a character that no path can.")


def split(path: str) -> tuple[str | None, list[str]]:
    """Where a path starts (None if it is relative), and its components."""
    if sys.platform == "win32":
        path = path.replace("/", os.sep).removeprefix("\\\\?\\")
    drive, rest = os.path.splitdrive(path)
    names = [name for name in rest.split(os.sep) if name and name != HERE]
    if sys.platform == "win32" and (odd := next(filter(is_reserved_on_windows, names), None)):
        raise InvalidInputError(f"{odd!r} is not a plain file name on Windows.")
    return drive + os.sep if drive or rest.startswith(os.sep) else None, names


def is_reserved_on_windows(name: str) -> bool:
    return _NOT_A_WINDOWS_FILE.search(name) is not None


def lookalike(folder: Folder, typed: str) -> str | None:
    """The one entry that `typed` could be a spelling of.

    macOS stores accents decomposed and puts U+202F in screenshots' names; a name that is not
    UTF-8, or holds a line break, can only be typed as it was shown.
    """
    if typed.isascii() and not any(mark in typed for mark in ' \\"'):
        return None
    wanted = _plain(typed)
    with suppress(OSError), folder.enter(HERE, listing=True) as opened, opened.scan() as entries:
        fits = [entry.name for entry in entries if wanted in _spellings(entry.name)]
        if len(fits) == 1:
            return fits[0]
    return None


def nearest(folder: Folder, typed: str) -> list[str]:
    """The entries that a mistyped name is most like."""
    with suppress(OSError), folder.enter(HERE, listing=True) as opened, opened.scan() as entries:
        known = {entry.name.lower(): entry.name for entry in itertools.islice(entries, 2_000)}
        return [known[name] for name in difflib.get_close_matches(typed.lower(), known, 3, 0.75)]
    return []


def _spellings(name: str) -> tuple[str, ...]:
    if (shown := inert(name)) is name:
        return (_plain(name),)
    raw = os.fsencode(name)
    decoded = raw.decode(errors="replace"), raw.decode(errors="backslashreplace")
    return tuple(map(_plain, (name, shown, shown[1:-1], *decoded, raw.decode("cp1252", "replace"))))


def _plain(name: str) -> str:
    return name if name.isascii() else _SPACES.sub(" ", unicodedata.normalize("NFC", name))
