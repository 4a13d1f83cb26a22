"""Whether private content has been read, and so could leak through a write in public."""

from collections.abc import Awaitable, Callable

from handrail_core import HandrailError
from handrail_github.api import together

_MOST_UNCHECKED = 500


class Exposure:
    """Reads only leave a repository's name. Whether it is private is asked when it matters."""

    def __init__(self, *, assume_private: bool) -> None:
        self._private = "something private may have been read" if assume_private else ""
        self._unchecked: set[str] = set()

    def note_read(self, name: str, *, private: bool | None = None) -> None:
        if self._private or private is False:
            return
        if private:
            self._private = f"private content of {name} was read"
        elif len(self._unchecked) < _MOST_UNCHECKED:
            self._unchecked.add(name.lower())
        else:
            self._private = "too many repositories were read to tell if one is private"

    async def risk(self, is_private: Callable[[str], Awaitable[bool]], besides: str) -> str:
        """Why a write in public could be a leak, or nothing. `besides` is its own target."""
        doubts: list[str] = []

        async def look_up(name: str) -> None:
            try:
                self.note_read(name, private=await is_private(name))
                self._unchecked.discard(name)
            except HandrailError:
                doubts.append(name)

        if not self._private:
            await together(*map(look_up, sorted(self._unchecked - {besides.lower()})))
        return self._private or (f"{min(doubts)} was read, and may be private" if doubts else "")
