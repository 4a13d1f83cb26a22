"""The passwords that a session has seen in its pages' fields, and their masking."""

import html
import json
import re
from collections.abc import Hashable
from urllib.parse import quote, quote_plus

from handrail_core.redaction import MASK

_REMEMBERED = 100
_SHORTEST_PIN = 4
_LONGEST_PLAIN_WORD = 8

_NAME = r"[\w.\[\]%-]{0,40}(?:password|passwd|passphrase|pwd)[\w\[\]%-]{0,20}"
# What a field's name gives away: in a query or a form, in JSON, in multipart data, in HTML.
_BY_NAME = re.compile(
    rf"""
      ( (?<![^?&\s]) {_NAME} = ) [^&\s"']+
    | ( "{_NAME}" \s*:\s* " ) (?:[^"\\]|\\.)+
    | ( \bname="{_NAME}" \r?\n\r?\n ) [^\r\n]+
    | ( <input\b (?=[^<>]{{0,500}}\btype=["']?password) [^<>]{{0,500}}? \bvalue=["']? )
      (?: (?<=")[^"]+ | (?<=')[^']+ | [^\s"'>]+ )
    | ( ://[^\s/:@]{{0,256}}: ) [^\s/]{{1,512}} (?=@)
    """,
    re.VERBOSE | re.IGNORECASE,
)


class Passwords:
    """A field's latest value counts, and every value that was typed whole."""

    def __init__(self) -> None:
        self._known: dict[Hashable, str] = {}

    def add(self, password: str, field: Hashable | None = None) -> None:
        if password:
            self._known[field or password] = password
        if len(self._known) > _REMEMBERED:
            del self._known[next(iter(self._known))]

    def mask_page(self, text: str) -> str:
        """Mask what a page says. Where a password is also a plain word, the word stays."""
        for form in self._forms():
            if form in text:
                pattern = _as_word(form) if _is_distinctive(form) else _as_value(form, "=")
                text = re.sub(pattern, MASK, text)
        return text

    def mask(self, text: str, *, ours: bool = False) -> str:
        """Mask a URL, a log, a body or a script's result, which may well hold a password.

        A sentence of `ours` holds one only in quotes or in a URL, and keeps its other words.
        """
        for form in self._forms():
            if _is_distinctive(form) or form == text:
                text = text.replace(form, MASK)
            elif ours or len(form) == 1 or (form.isdigit() and len(form) < _SHORTEST_PIN):
                text = re.sub(_as_value(form, "=\"'"), MASK, text)
            else:
                # admin leaves /admin be, and password the field of that name.
                text = re.sub(rf"""(?<!/){_as_word(form)}(?!=|\\?":)""", MASK, text)
        return _BY_NAME.sub(lambda found: "".join(found.groups("")) + MASK, text)

    def _forms(self) -> list[str]:
        """Each password as it is, and as forms, scripts, HTML and JSON escape it. Longest first."""
        forms = set()
        for password in self._known.values():
            in_json = [json.dumps(password)[1:-1], json.dumps(password, ensure_ascii=False)[1:-1]]
            forms |= {
                password,
                quote_plus(password, safe="*", errors="replace").replace("~", "%7E"),
                quote(password, safe="!*'()", errors="replace"),
                html.escape(password),
                html.escape(password, quote=False),
                html.escape(password, quote=False).replace('"', "&quot;"),
                *in_json,
                *(json.dumps(once, ensure_ascii=False)[1:-1] for once in in_json),
            }
        return sorted(forms, key=len, reverse=True)


def _is_distinctive(password: str) -> bool:
    """Whether honest text would hardly hold it."""
    is_plain = password.isalpha() or password.isdigit()
    return len(password) > (_LONGEST_PLAIN_WORD if is_plain else _SHORTEST_PIN)


def _as_word(password: str) -> str:
    return rf"(?<![^\W_]){re.escape(password)}(?![^\W_])"


def _as_value(password: str, openers: str) -> str:
    return rf"""(?<=[{openers}]){re.escape(password)}(?![^&"'\\\s])"""
