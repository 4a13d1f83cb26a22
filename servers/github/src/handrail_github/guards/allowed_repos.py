"""The repositories that the server may touch, as set by `--allow-repo`."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase

from handrail_core import DeniedError, InvalidInputError

_VALID_PATTERN = re.compile(r"[\w.*?-]+/[\w.*?-]+", re.ASCII)
# A search term that says where to search, such as `repo:octo/demo` or `org:"octo"`.
_SEARCH_QUALIFIER = re.compile(r"""(?:^|[\s(])(repo|org|user|owner):"?([^\s")]+)""", re.IGNORECASE)


class AllowedRepos:
    """A list of `owner/name` globs that ignore case. An empty list allows every repository."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self._patterns = [pattern.lower() for pattern in patterns]
        self._owner_patterns = [pattern.split("/")[0] for pattern in self._patterns]
        for pattern in self._patterns:
            if not _VALID_PATTERN.fullmatch(pattern):
                raise InvalidInputError(f"--allow-repo {pattern!r} is not owner/name or owner/*.")

    @property
    def is_limited(self) -> bool:
        """Whether any repository is off limits."""
        return bool(self._patterns)

    def allows(self, full_name: str) -> bool:
        """Return whether the repository `owner/name` is allowed."""
        return not self.is_limited or _matches_any(full_name, self._patterns)

    def allows_owner(self, owner: str) -> bool:
        """Return whether at least one repository of this user or organization is allowed."""
        return not self.is_limited or _matches_any(owner, self._owner_patterns)

    def check(self, full_name: str) -> None:
        """Raise DeniedError unless the repository is allowed."""
        if not self.allows(full_name):
            raise self.denial(repr(full_name))

    def check_owner(self, owner: str) -> None:
        """Raise DeniedError unless at least one of the owner's repositories is allowed."""
        if not self.allows_owner(owner):
            raise self.denial(repr(owner))

    def check_after_move(self, full_name: str) -> None:
        """Like `check`, for a repository that GitHub redirected to. The error does not name it."""
        if not self.allows(full_name):
            raise self.denial("it has moved to a repository that")

    def denial(self, subject: str) -> DeniedError:
        """Return the error which says that `subject` is not allowed, and lists what is."""
        allowed = ", ".join(self._patterns)
        return DeniedError(f"{subject} is outside --allow-repo.", f"The server may use: {allowed}.")

    def search_qualifiers(self, query: str) -> list[str]:
        """Return the qualifiers that aim a search at the allowed repositories, if it needs any.

        This only keeps the pages of results from being empty. It is not the guard: GitHub's query
        language has many ways around a qualifier, so the results must be filtered too.
        """
        if not self.is_limited:
            return []

        given_qualifiers = _SEARCH_QUALIFIER.findall(query)
        for kind, name in given_qualifiers:
            if kind.lower() == "repo":
                self.check(name)
            elif name != "@me":
                self.check_owner(name)
        # No qualifier can express a glob of owners.
        if given_qualifiers or any(_is_glob(owner) for owner in self._owner_patterns):
            return []

        qualifiers: list[str] = []
        for owner, pattern in zip(self._owner_patterns, self._patterns, strict=True):
            qualifier = f"user:{owner}" if _is_glob(pattern) else f"repo:{pattern}"
            if qualifier not in qualifiers:
                qualifiers.append(qualifier)
        return qualifiers


def _matches_any(name: str, patterns: list[str]) -> bool:
    """Return whether a name, in any case, matches one of the lower-case globs."""
    return any(fnmatchcase(name.lower(), pattern) for pattern in patterns)


def _is_glob(pattern: str) -> bool:
    """Return whether a pattern has a wildcard."""
    return "*" in pattern or "?" in pattern
