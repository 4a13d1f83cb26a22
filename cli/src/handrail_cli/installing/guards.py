"""The options that narrow what a server may do. Installing again never drops one by accident."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

_FLAGS = ("--read-only", "--lockdown-mode", "--isolated")
# Each further value closes more, so the old values stay beside any new ones.
_DENY_LISTS = ("--deny", "--exclude-tools", "--blocked-origins", "--read-only-root")
# A new value replaces the old one, since that is what the user has asked for.
_SETTINGS = (
    *("--tools", "--toolsets", "--allow-repo", "--allowed-origins"),
    *("--role", "--secrets", "--audit-log"),
)
GUARD_NAMES = [name.removeprefix("--") for name in (*_FLAGS, *_DENY_LISTS, *_SETTINGS)]


class Guard(NamedTuple):
    """One use of such an option: its name, and its value if it takes one."""

    option: str
    value: str | None = None

    @property
    def words(self) -> list[str]:
        """The guard as it is written on a command line."""
        return [self.option] if self.value is None else [self.option, self.value]


def _read(arguments: list[str]) -> Iterator[Guard | str]:
    """Yield a `Guard` for each one in a command line, and every other word as it is."""
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if word in _FLAGS:
            yield Guard(word)
        elif option in (*_DENY_LISTS, *_SETTINGS):
            yield Guard(option, value if equals else next(words, ""))
        else:
            yield word


def without_guards(arguments: list[str], dropped: Collection[str]) -> list[str]:
    """Return a command line without the guards that have these names."""
    kept: list[str] = []
    for item in _read(arguments):
        if isinstance(item, str):
            kept.append(item)
        elif item.option.removeprefix("--") not in dropped:
            kept += item.words
    return kept


def missing_guards(old: list[str], new: list[str]) -> list[Guard]:
    """Return the guards of an old command line that a new one would lose."""
    in_new = [item for item in _read(new) if isinstance(item, Guard)]
    replaced = {guard.option for guard in in_new if guard.option in _SETTINGS}
    return [
        item
        for item in _read(old)
        if isinstance(item, Guard) and item not in in_new and item.option not in replaced
    ]
