"""The refs by which a model names elements. None is ever given to a second element."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from handrail_browser import driver
from handrail_core import NotFoundError

_MOST_IN_A_DOCUMENT = 200_000


@dataclass(frozen=True)
class Element:
    """Where an element is. Its page refuses a place whose document or element has gone."""

    frame: driver.Frame
    place: tuple[str, int]
    """The id of its document, and its id there."""
    ref: str


def stale(ref: str) -> NotFoundError:
    return NotFoundError(f"{ref} is no longer on the page.", "browser_snapshot has current refs.")


class Refs:
    """One session's refs, across its tabs and frames."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers
        self._newest = 0
        self._documents: dict[driver.Frame, tuple[str, dict[int, str]]] = {}

    def name(self, frame: driver.Frame, document: str, element: int) -> Element:
        known, refs = self._documents.get(frame) or ("", {})
        if known != document:
            self._forget_closed_frames()
            refs = {}
            self._documents[frame] = document, refs
        # Put last, so that what goes first from a long-lived page is what was longest unseen.
        if not (ref := refs.pop(element, None)):
            self._newest = next(self._numbers)
            ref = f"e{self._newest}"
        refs[element] = ref
        if len(refs) > _MOST_IN_A_DOCUMENT:
            for oldest in list(itertools.islice(refs, _MOST_IN_A_DOCUMENT // 10)):
                del refs[oldest]
        return Element(frame, (document, element), ref)

    def find(self, ref: str) -> Element:
        self._forget_closed_frames()
        for frame, (document, refs) in self._documents.items():
            for element, known in refs.items():
                if known == ref:
                    return Element(frame, (document, element), ref)
        if int(ref[1:]) > self._newest:
            raise NotFoundError(
                f"{ref} was never given out in this session.", "browser_snapshot has the refs."
            )
        raise stale(ref)

    def _forget_closed_frames(self) -> None:
        for frame in list(self._documents):
            if frame.is_detached() or frame.page.is_closed():
                del self._documents[frame]
