"""Makes one caller's calls on overlapping paths take effect in the order in which they came.

Hosts send several calls at once, such as a backup and the write that follows it. Calls on other
paths run side by side. Each caller has a queue of their own, so nobody waits for another's work;
the journal's locks keep two callers from changing one file at the same moment.
"""

import os
import traceback
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Literal, TypeVar, get_args

import anyio
from anyio.to_thread import run_sync

from handrail_core import HandrailError, Jail, current_call
from handrail_core.calls import CallerThreads
from handrail_core.files.workspace import Workspace
from handrail_core.sandbox.names import plain_path
from handrail_core.sandbox.rules import Access, folded
from handrail_filesystem.write.operations import identities

Kind = Literal["read", "walk", "write"]
"""A walk waits for earlier writes as a read does. It may be long, so later writes do not wait."""
Result = TypeVar("Result")

# Each kind has threads of its own, so slow walks cannot hold up a write. More threads would not
# finish sooner, and would take a larger share of the interpreter from other callers.
_THREADS_FOR_EACH_KIND = 4


class _Turn:
    """One call's place in its caller's queue. With `paths` None, it may touch any path."""

    def __init__(self, kind: Kind, jail: Jail, paths: Sequence[str] | None) -> None:
        self.kind = kind
        self.done = anyio.Event()
        self._jail = jail
        self._paths = paths
        self._places: tuple[set[str], set[str]] | None = None

    def may_wait_for(self, earlier: "_Turn") -> bool:
        """Return whether the order of the two calls would matter if their paths overlapped."""
        return earlier.kind == "write" or (earlier.kind == "read" and self.kind == "write")

    def overlaps(self, other: "_Turn") -> bool:
        """Return whether a path of one call is, or lies inside, a path of the other. It blocks."""
        mine, theirs = self.places(), other.places()
        if mine is None or theirs is None:
            return True
        (my_places, my_folders), (their_places, their_folders) = mine, theirs
        return not (
            my_places.isdisjoint(their_places)
            and my_places.isdisjoint(their_folders)
            and my_folders.isdisjoint(their_places)
        )

    def places(self) -> tuple[set[str], set[str]] | None:
        """Return the places that the call's paths stand for, and all the folders above those."""
        if self._paths is not None and self._places is None:
            places = {place for path in self._paths for place in _places_of(self._jail, path)}
            folders = {str(folder) for place in places for folder in PurePosixPath(place).parents}
            self._places = places, folders
        return self._places


def _places_of(jail: Jail, path: str) -> list[str]:
    """Return a path as it is written, each link on its way, and where it leads."""
    places = []
    with suppress(HandrailError):  # the call itself will report it
        places.append(folded(os.path.normpath(os.path.join(jail.roots[0].path, plain_path(path)))))
        with jail.locate(path, Access.SEE) as location:
            places += [*identities(location), *map(folded, location.links)]
    return places


def _release_frames(error: BaseException | None) -> None:
    """Free the variables that an error's traceback holds, which may be whole files.

    They are part of a cycle, so they would otherwise stay until the next garbage collection.
    """
    while error:
        traceback.clear_frames(error.__traceback__)
        error = error.__context__


class Turns:
    """Runs each call's work in a thread, once the earlier calls that it depends on have ended."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._queues: dict[str, list[_Turn]] = defaultdict(list)
        self._threads = {kind: CallerThreads(_THREADS_FOR_EACH_KIND) for kind in get_args(Kind)}

    async def run(
        self, kind: Kind, paths: Sequence[str] | None, work: Callable[[], Result]
    ) -> Result:
        """Do `work` in its turn. A tool must await nothing before this, or it loses its place."""
        queue = self._queues[current_call().caller]
        turn = _Turn(kind, self._workspace.jail, paths)
        earlier = [other for other in queue if turn.may_wait_for(other)]
        queue.append(turn)
        try:
            if earlier:
                overlapping = await run_sync(lambda: list(filter(turn.overlaps, earlier)))
                for other in overlapping:
                    await other.done.wait()
            return await self._threads[kind].run(work)
        except HandrailError as error:
            _release_frames(error)
            raise
        finally:
            queue.remove(turn)
            turn.done.set()
