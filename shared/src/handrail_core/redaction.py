"""Keeps secrets out of replies and logs."""

import functools
import itertools
import json
import re
from collections.abc import Callable, Iterable
from typing import Any, TypeVar
from urllib.parse import quote

MASK = "***"

_T = TypeVar("_T")
_LONGEST_REMEMBERED = 64

# `max_tokens` and `progressToken` are not secrets; `access_token` and `apiKey` are. So is a
# variable such as `OPENAI_KEY`, though a field such as `sort_key` is not.
_NAME = (
    r"(?:(?i:password|passwd|passphrase|secret|(?<!progress)token"
    r"|(?:api|access|private|secret|subscription)[_-]?key)|_(?:KEY|PAT|PASS|PWD))"
)
_SECRET_NAME = re.compile(rf"(?:{_NAME}|(?i:authorization|cookie|credentials?))$")
# Credentials that can be told by their shape. What the groups match is context, and stays.
_CREDENTIAL = re.compile(
    r"""
    ( ://[^\s/:@]{0,256}: ) [^\s/]{1,512} (?=@)
    | ( \b(?i:bearer|authorization:\ (?:basic|token))\ ) (?=[\w.~+/=-]{0,512}[\d=_]) [\w.~+/=-]{8,}
    | ( NAME ) (?:
        ( = ) (?: '[^']{0,512}' | [^\s&"']+ )
        | ( ["']? \s{0,2} [:=] \s{0,2} " ) (?: [^"\\] | \\. ){1,2048} (?=")
        | ( (?: :\ | \ =\ ) '? ) (?=[\w.~+/=-]{0,512}\d) [\w.~+/=-]{8,}
    )
    | \b (?: gh[pousr]_ | github_pat_ | sk- | xox[abprs]- | AKIA | AIza ) [\w-]{16,}
    | (?<![\w-]) eyJ[\w-]{8,} \. [\w-]{8,} \. [\w-]+
    """.replace("NAME", _NAME),
    re.VERBOSE,
)


def _remembering_words(judge: Callable[[str], _T]) -> Callable[[str], _T]:
    """The same few keys and words make up most of each message that is logged."""
    remembered = functools.lru_cache(1024)(judge)
    return lambda text: remembered(text) if len(text) <= _LONGEST_REMEMBERED else judge(text)


@_remembering_words
def names_a_secret(name: str) -> bool:
    """Whether a key, header or variable of this name would hold one."""
    return _SECRET_NAME.search(name) is not None


@_remembering_words
def _mask_shapes(text: str) -> str:
    return _CREDENTIAL.sub(lambda found: "".join(found.groups("")) + MASK, text)


class Secrets:
    """The secrets that a process holds, and the ways to mask them."""

    def __init__(self) -> None:
        self._distinctive: tuple[str, ...] = ()
        self._ordinary: tuple[re.Pattern[str], ...] = ()

    def add(self, secret: str | None) -> None:
        """Mask `secret` from now on, also where a URL or JSON has escaped it."""
        if not secret:
            return
        if _is_ordinary(secret):
            word = re.compile(rf"(?<!\w){re.escape(secret)}(?!\w)")
            self._ordinary = tuple({*self._ordinary, word})
            return
        escaped = quote(secret, safe="", errors="surrogateescape"), json.dumps(secret)[1:-1]
        forms = {*self._distinctive, secret, *escaped}
        self._distinctive = tuple(sorted(forms, key=len, reverse=True))

    def add_from_command(self, words: Iterable[str]) -> None:
        """Mask what follows a flag such as `--token`."""
        for flag, value in itertools.pairwise(words):
            if flag.startswith("-") and names_a_secret(flag) and not value.startswith("-"):
                self.add(value)

    def mask_data(self, text: str) -> str:
        """Mask a result. Data must stay exact, so only what can be nothing but our secret goes.

        A password such as `postgres` is also a role's name and a database's, and masking those
        would both falsify the result and give the password away.
        """
        for secret in self._distinctive:
            text = text.replace(secret, MASK)
        return text

    def mask(self, text: str) -> str:
        """Mask an error or a log line: every known secret, and whatever is shaped like one."""
        text = self.mask_data(text)
        for word in self._ordinary:
            text = word.sub(MASK, text)
        return _mask_shapes(text)

    def mask_json(self, value: Any) -> Any:
        """Mask every string of a JSON value, and all that stands under a secret's name."""
        match value:
            case str():
                return self.mask(value)
            case list():
                return [self.mask_json(item) for item in value]
            case dict():
                return {
                    self.mask(key): MASK
                    if names_a_secret(key) and not isinstance(item, dict | bool | None)
                    else self.mask_json(item)
                    for key, item in value.items()
                }
            case _:
                return value


def _is_ordinary(secret: str) -> bool:
    """Whether honest data could hold the same text: a few characters, a word or a number."""
    few, longest_word = 6, 15
    is_word = secret.isalpha() or secret.isdigit()
    return len(secret) <= few or (is_word and len(secret) <= longest_word)
