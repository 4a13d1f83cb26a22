"""Keeps secrets out of replies and logs."""

import itertools
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import quote

MASK = "***"

_MAX_SHORT_SECRET_CHARS = 6
_MAX_WORD_CHARS = 15

# `max_tokens` and `progressToken` are not secrets; `access_token` and `apiKey` are. So is a
# variable such as `OPENAI_KEY`, though a field such as `sort_key` is not.
_NAME = (
    r"(?:(?i:password|passwd|passphrase|secret|(?<!progress)token"
    r"|(?:api|access|private|secret|subscription)[_-]?key)|_(?:KEY|PAT|PASS|PWD))"
)
_SECRET_NAME = re.compile(rf"(?:{_NAME}|(?i:authorization|cookie|credentials?))$")
# Credentials that can be recognised by their shape. What a group matches is context, and stays.
_CREDENTIAL = re.compile(
    r"""
    # The password in a URL
    ( ://[^\s/:@]{0,256}: ) [^\s/]{1,512} (?=@)
    # The value of an Authorization header
    | ( \b(?i:bearer|authorization:\ (?:basic|token))\ ) (?=[\w.~+/=-]{0,512}[\d=_]) [\w.~+/=-]{8,}
    # A value after a secret's name: in a query, in double quotes, or bare and holding a digit
    | ( NAME ) (?:
        ( = ) (?: '[^']{0,512}' | [^\s&"']+ )
        | ( ["']? \s{0,2} [:=] \s{0,2} " ) (?: [^"\\] | \\. ){1,2048} (?=")
        | ( (?: :\ | \ =\ ) '? ) (?=[\w.~+/=-]{0,512}\d) [\w.~+/=-]{8,}
    )
    # A key with a well-known prefix
    | \b (?: gh[pousr]_ | github_pat_ | sk- | xox[abprs]- | AKIA | AIza ) [\w-]{16,}
    # A JSON Web Token
    | (?<![\w-]) eyJ[\w-]{8,} \. [\w-]{8,} \. [\w-]+
    """.replace("NAME", _NAME),
    re.VERBOSE,
)


def names_a_secret(name: str) -> bool:
    """Return whether a key, header or variable with this name would hold a secret."""
    return _SECRET_NAME.search(name) is not None


def _mask_credential(found: re.Match[str]) -> str:
    """Keep the context that `_CREDENTIAL` matched, and mask the credential after it."""
    return "".join(found.groups(default="")) + MASK


class Secrets:
    """The secrets that a process holds, and the ways to mask them."""

    def __init__(self) -> None:
        # Secrets that no honest data would hold, longest first.
        self._distinctive: tuple[str, ...] = ()
        # Secrets that may also be a word in the data. They are masked only in errors and logs.
        self._ordinary: tuple[re.Pattern[str], ...] = ()

    def add(self, secret: str | None) -> None:
        """Mask `secret` from now on, also where a URL or JSON has escaped it."""
        if not secret:
            return
        if _is_ordinary(secret):
            word = re.compile(rf"(?<!\w){re.escape(secret)}(?!\w)")
            self._ordinary = tuple({*self._ordinary, word})
            return
        in_a_url = quote(secret, safe="", errors="surrogateescape")
        in_json = json.dumps(secret).removeprefix('"').removesuffix('"')
        forms = {*self._distinctive, secret, in_a_url, in_json}
        self._distinctive = tuple(sorted(forms, key=len, reverse=True))

    def add_from_command(self, words: Iterable[str]) -> None:
        """Add each value that follows a flag such as `--token` in a command line."""
        for flag, value in itertools.pairwise(words):
            if flag.startswith("-") and names_a_secret(flag) and not value.startswith("-"):
                self.add(value)

    def add_from_variables(self, variables: Mapping[str, str]) -> None:
        """Add the value of each variable with a secret's name, but not that of `NO_TOKEN=true`."""
        for name, value in variables.items():
            if names_a_secret(name) and len(value) > len("false"):
                self.add(value)

    def mask_data(self, text: str) -> str:
        """Mask a result. Data must stay exact, so only the distinctive secrets are masked.

        A password such as `postgres` is also the name of a role and of a database. Masking those
        would make the result wrong, and would give the password away.
        """
        for secret in self._distinctive:
            text = text.replace(secret, MASK)
        return text

    def mask(self, text: str) -> str:
        """Mask an error or a log line: every known secret, and whatever is shaped like one."""
        text = self.mask_data(text)
        for word in self._ordinary:
            text = word.sub(MASK, text)
        return _CREDENTIAL.sub(_mask_credential, text)

    def mask_json(self, value: Any) -> Any:
        """Mask every string of a JSON value, and every value under a secret's name."""
        match value:
            case str():
                return self.mask(value)
            case list():
                return [self.mask_json(item) for item in value]
            case dict():
                return {self.mask(key): self._mask_field(key, item) for key, item in value.items()}
            case _:
                return value

    def _mask_field(self, key: str, value: Any) -> Any:
        """Mask one field of a JSON object. A flag or an object under a secret's name is not one."""
        if names_a_secret(key) and not isinstance(value, dict | bool | None):
            return MASK
        return self.mask_json(value)


def _is_ordinary(secret: str) -> bool:
    """Return whether honest data could hold the same text: a few characters, a word or a number."""
    is_word = (secret.isalpha() or secret.isdigit()) and len(secret) <= _MAX_WORD_CHARS
    return is_word or len(secret) <= _MAX_SHORT_SECRET_CHARS
