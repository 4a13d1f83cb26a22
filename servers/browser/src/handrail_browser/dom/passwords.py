"""Remembers the passwords that a session has seen in form fields, and masks them in text."""

import html
import json
import re
from collections.abc import Hashable
from urllib.parse import quote, quote_plus

from handrail_core.redaction import MASK

_MAX_REMEMBERED = 100
_MIN_PIN_DIGITS = 4
# Ordinary text may well contain a password that is no longer than these.
_MAX_COMMON_WORD_CHARS = 8
_MAX_COMMON_MIXED_CHARS = 4

_FIELD_NAME = r"[\w.\[\]%-]{0,40}(?:password|passwd|passphrase|pwd)[\w\[\]%-]{0,20}"
_SIGNS_OF_PASSWORD = ("passw", "passphrase", "pwd", "@")
"""Each match of the pattern below has one of these. A new alternative may need another."""
# Finds a password by what stands before it. In each alternative, the one group is that prefix.
_PASSWORD_AFTER_PREFIX = re.compile(
    rf"""
      ( (?<![^?&\s]) {_FIELD_NAME} = ) [^&\s"']+          # in a query or a form
    | ( "{_FIELD_NAME}" \s*:\s* " ) (?:[^"\\]|\\.)+       # in JSON
    | ( \bname="{_FIELD_NAME}" \r?\n\r?\n ) [^\r\n]+      # in multipart data
    | ( <input\b (?=[^<>]{{0,500}}\btype=["']?password) [^<>]{{0,500}}? \bvalue=["']? )
      (?: (?<=")[^"]+ | (?<=')[^']+ | [^\s"'>]+ )         # in HTML
    | ( ://[^\s/:@]{{0,256}}: ) [^\s/]{{1,512}} (?=@)     # in the login part of a URL
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Passwords:
    """Knows the latest value of each password field, and each password that a tool typed."""

    def __init__(self) -> None:
        self._known: dict[Hashable, str] = {}

    def add(self, password: str, field: Hashable | None = None) -> None:
        """Remember a password. If its `field` is given, it replaces that field's last one."""
        if password:
            self._known[field or password] = password
        if len(self._known) > _MAX_REMEMBERED:
            oldest = next(iter(self._known))
            del self._known[oldest]

    def mask_page(self, text: str) -> str:
        """Mask a page's text. A password that is also a common word is masked only after `=`."""
        for password in self._spellings():
            if password in text:
                pattern = _as_word(password) if _is_unusual(password) else _as_value(password, "=")
                text = re.sub(pattern, MASK, text)
        return text

    def mask(self, text: str, *, own_message: bool = False) -> str:
        """Mask a URL, a log, a body or a script's result, all of which may well hold a password.

        In an `own_message` of the server, a password that is also a common word is masked only
        in quotes or in a URL, so that the sentence stays readable.
        """
        for password in self._spellings():
            if _is_unusual(password) or password == text:
                text = text.replace(password, MASK)
            elif own_message or _is_very_short(password):
                text = re.sub(_as_value(password, "=\"'"), MASK, text)
            else:
                # The path `/admin` and a field named `password` stay, even if those are passwords.
                text = re.sub(rf"""(?<!/){_as_word(password)}(?!=|\\?":)""", MASK, text)
        lowered = text.lower()
        if not any(sign in lowered for sign in _SIGNS_OF_PASSWORD):
            return text  # The pattern takes a second for a few megabytes.
        return _PASSWORD_AFTER_PREFIX.sub(_mask_after_prefix, text)

    def _spellings(self) -> list[str]:
        """Return every spelling of every known password, the longest first."""
        spellings: set[str] = set()
        for password in self._known.values():
            spellings |= _spellings_of(password)
        return sorted(spellings, key=len, reverse=True)


def _spellings_of(password: str) -> set[str]:
    """Return a password as it is, and as forms, URLs, HTML and JSON escape it."""
    in_json = [_json_escape(password, ascii_only=True), _json_escape(password, ascii_only=False)]
    in_nested_json = [_json_escape(escaped, ascii_only=False) for escaped in in_json]
    return {
        password,
        quote_plus(password, safe="*", errors="replace").replace("~", "%7E"),
        quote(password, safe="!*'()", errors="replace"),
        html.escape(password),
        html.escape(password, quote=False),
        html.escape(password, quote=False).replace('"', "&quot;"),
        *in_json,
        *in_nested_json,
    }


def _json_escape(text: str, *, ascii_only: bool) -> str:
    """Return a text as it stands between the quotes of a JSON string."""
    return json.dumps(text, ensure_ascii=ascii_only).removeprefix('"').removesuffix('"')


def _mask_after_prefix(match: re.Match[str]) -> str:
    """Keep the prefix that `_PASSWORD_AFTER_PREFIX` matched, and mask the rest."""
    prefix = "".join(match.groups(default=""))
    return prefix + MASK


def _is_unusual(password: str) -> bool:
    """Return whether ordinary text would hardly ever contain a password by chance."""
    if password.isalpha() or password.isdigit():
        return len(password) > _MAX_COMMON_WORD_CHARS
    return len(password) > _MAX_COMMON_MIXED_CHARS


def _is_very_short(password: str) -> bool:
    """Return whether a password is one character, or a number too short to be a PIN."""
    return len(password) == 1 or (password.isdigit() and len(password) < _MIN_PIN_DIGITS)


def _as_word(password: str) -> str:
    """Return a pattern for a password that has no letter or digit next to it."""
    return rf"(?<![^\W_]){re.escape(password)}(?![^\W_])"


def _as_value(password: str, openers: str) -> str:
    """Return a pattern for a password that is a whole value, after one of the `openers`."""
    return rf"""(?<=[{openers}]){re.escape(password)}(?![^&"'\\\s])"""
