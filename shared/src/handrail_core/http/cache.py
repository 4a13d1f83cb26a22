"""A private cache in memory that follows `max-age` and `ETag`."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from handrail_core.http.response import HttpResponse

MAX_BYTES = 32 * 1024 * 1024
_OVERHEAD = 4_096  # of an entry's headers and objects, so that empty replies are bounded too


@dataclass
class Entry:
    """A reply, and the times between which it may be used without asking again."""

    reply: HttpResponse
    made_at: float
    fresh_until: float


class Cache:
    """Keeps the replies that were used last, up to `MAX_BYTES`."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._entries: OrderedDict[Hashable, Entry] = OrderedDict()
        self._size = 0

    def get(self, key: Hashable) -> Entry | None:
        if entry := self._entries.get(key):
            self._entries.move_to_end(key)
        return entry

    def put(self, key: Hashable, reply: HttpResponse) -> None:
        self.drop(key)
        directives = cache_control(reply)
        if "no-store" in directives or _size(reply) > MAX_BYTES // 4:
            return
        # `Age` is the time that it already spent in caches on the way. `s-maxage` is for those.
        made_at = self._clock() - _seconds(reply.headers.get("age"))
        lifetime = 0 if "no-cache" in directives else _seconds(directives.get("max-age"))
        self._entries[key] = Entry(reply, made_at, made_at + lifetime)
        self._size += _size(reply)
        while self._size > MAX_BYTES:
            self.drop(next(iter(self._entries)))

    def drop(self, key: Hashable) -> None:
        if entry := self._entries.pop(key, None):
            self._size -= _size(entry.reply)

    def expire_all(self) -> None:
        """After a write anything may have changed. The ETags stay, to ask cheaply what did."""
        for entry in self._entries.values():
            entry.fresh_until = entry.made_at


def cache_control(reply: HttpResponse) -> dict[str, str]:
    directives = reply.headers.get_list("cache-control", split_commas=True)
    return dict(directive.lower().partition("=")[::2] for directive in directives)


def _seconds(value: str | None) -> int:
    return int(value) if value and value.isdecimal() else 0


def _size(reply: HttpResponse) -> int:
    return len(reply.body) + _OVERHEAD
