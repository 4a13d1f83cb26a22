"""A private cache in memory that follows `max-age` and `ETag`."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from handrail_core.http.response import HttpResponse

MAX_BYTES = 32 * 1024 * 1024
# Counted for an entry's headers and objects, so that the number of empty responses is limited too.
_OVERHEAD_BYTES = 4_096


@dataclass
class Entry:
    """A response, and the times between which it may be used without asking again."""

    response: HttpResponse
    made_at: float
    fresh_until: float


class Cache:
    """Keeps the responses that were used last, up to `MAX_BYTES`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._entries: OrderedDict[Hashable, Entry] = OrderedDict()
        self._size = 0

    def get(self, key: Hashable) -> Entry | None:
        """Return the entry for a key, fresh or not, and mark it as recently used."""
        if entry := self._entries.get(key):
            self._entries.move_to_end(key)
        return entry

    def put(self, key: Hashable, response: HttpResponse) -> None:
        """Keep a response, unless it forbids that or is too large."""
        self.drop(key)
        directives = cache_control(response)
        if "no-store" in directives or _size(response) > MAX_BYTES // 4:
            return
        # `Age` is the time that it already spent in caches on the way. `s-maxage` is only for them.
        made_at = self._clock() - _seconds(response.headers.get("age"))
        lifetime = 0 if "no-cache" in directives else _seconds(directives.get("max-age"))
        self._entries[key] = Entry(response, made_at, made_at + lifetime)
        self._size += _size(response)
        while self._size > MAX_BYTES:
            least_recent = next(iter(self._entries))
            self.drop(least_recent)

    def drop(self, key: Hashable) -> None:
        """Forget the entry for a key, if there is one."""
        if entry := self._entries.pop(key, None):
            self._size -= _size(entry.response)

    def expire_all(self) -> None:
        """Mark every entry as stale, as after a write.

        The ETags stay, so checking them is cheap.
        """
        for entry in self._entries.values():
            entry.fresh_until = entry.made_at


def cache_control(response: HttpResponse) -> dict[str, str]:
    """Return the directives of a response's Cache-Control header, by name."""
    directives = {}
    for directive in response.headers.get_list("cache-control", split_commas=True):
        name, _, value = directive.lower().partition("=")
        directives[name] = value
    return directives


def _seconds(value: str | None) -> int:
    return int(value) if value and value.isdecimal() else 0


def _size(response: HttpResponse) -> int:
    return len(response.body) + _OVERHEAD_BYTES
