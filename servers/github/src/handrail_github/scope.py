"""The repositories that the server may touch."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from handrail_core import DeniedError, InvalidInputError

_PATTERN = re.compile(r"[\w.*?-]+/[\w.*?-]+", re.ASCII)
_QUALIFIER = re.compile(r"""(?:^|[\s(])(repo|org|user|owner):"?([^\s")]+)""", re.IGNORECASE)


class Scope:
    """Globs of `owner/name`, in any case. With none, everything is allowed."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = [pattern.lower() for pattern in patterns]
        self._owners = [pattern.partition("/")[0] for pattern in self._patterns]
        for pattern in self._patterns:
            if not _PATTERN.fullmatch(pattern):
                raise InvalidInputError(f"--allow-repo {pattern!r} is not owner/name or owner/*.")

    @property
    def is_limited(self) -> bool:
        return bool(self._patterns)

    def allows(self, name: str) -> bool:
        return not self._patterns or any(fnmatchcase(name.lower(), each) for each in self._patterns)

    def check(self, name: str) -> None:
        if not self.allows(name):
            raise self.refusal(repr(name))

    def allows_owner(self, owner: str) -> bool:
        return not self._owners or any(fnmatchcase(owner.lower(), each) for each in self._owners)

    def check_owner(self, owner: str) -> None:
        if not self.allows_owner(owner):
            raise self.refusal(repr(owner))

    def refusal(self, what: str) -> DeniedError:
        allowed = ", ".join(self._patterns)
        return DeniedError(f"{what} is outside --allow-repo.", f"The server may use: {allowed}.")

    def narrow(self, query: str) -> str:
        """Aim a search at the scope, so that its pages are not empty. This is not the guard.

        GitHub's query language has too many ways round a qualifier: results are filtered too.
        """
        if not self._patterns:
            return query
        named = _QUALIFIER.findall(query)
        for kind, name in named:
            if kind.lower() == "repo":
                self.check(name)
            elif name != "@me":
                self.check_owner(name)
        if named or any(map(_is_glob, self._owners)):
            return query
        qualifiers = (
            f"user:{owner}" if _is_glob(pattern) else f"repo:{pattern}"
            for owner, pattern in zip(self._owners, self._patterns, strict=True)
        )
        return " ".join([query, *dict.fromkeys(qualifiers)])


def _is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern
