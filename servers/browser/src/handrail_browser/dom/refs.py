"""The refs, such as `e12`, by which a model names elements. A ref is never reused."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from handrail_browser import driver
from handrail_browser.dom.outline import Address
from handrail_core import NotFoundError

_MAX_REFS_PER_DOCUMENT = 200_000
_REFS_DROPPED_AT_ONCE = 20_000


@dataclass(frozen=True)
class Element:
    """Says where an element is. The page refuses it once the element or its document is gone."""

    frame: driver.Frame
    document_id: str
    id: int
    ref: str

    @property
    def address(self) -> Address:
        """The pair of ids by which the page's script finds the element."""
        return self.document_id, self.id


@dataclass
class _DocumentRefs:
    """The refs of one document. The element that was seen longest ago comes first."""

    document_id: str
    by_element_id: dict[int, str] = field(default_factory=dict)


def stale_ref_error(ref: str) -> NotFoundError:
    """Return the error for a ref whose element is gone."""
    return NotFoundError(f"{ref} is no longer on the page.", "browser_snapshot has current refs.")


class Refs:
    """The refs of one session, across its tabs and frames."""

    def __init__(self, numbers: Iterator[int]) -> None:
        self._numbers = numbers
        self._highest_number = 0
        self._by_frame: dict[driver.Frame, _DocumentRefs] = {}

    def register(self, frame: driver.Frame, document_id: str, element_id: int) -> Element:
        """Return an element with its ref, which is new if the element had none."""
        document = self._by_frame.get(frame)
        if document is None or document.document_id != document_id:
            self._forget_closed_frames()
            document = _DocumentRefs(document_id)
            self._by_frame[frame] = document
        refs = document.by_element_id
        # Removing the entry and adding it again moves it to the end.
        ref = refs.pop(element_id, None) or self._new_ref()
        refs[element_id] = ref
        if len(refs) > _MAX_REFS_PER_DOCUMENT:
            for oldest in list(itertools.islice(refs, _REFS_DROPPED_AT_ONCE)):
                del refs[oldest]
        return Element(frame, document_id, element_id, ref)

    def find(self, ref: str) -> Element:
        """Return the element that has a ref. Raise if the ref is stale or was never given out."""
        self._forget_closed_frames()
        for frame, document in self._by_frame.items():
            for element_id, known_ref in document.by_element_id.items():
                if known_ref == ref:
                    return Element(frame, document.document_id, element_id, ref)
        if int(ref.removeprefix("e")) > self._highest_number:
            raise NotFoundError(
                f"{ref} was never given out in this session.", "browser_snapshot has the refs."
            )
        raise stale_ref_error(ref)

    def _new_ref(self) -> str:
        self._highest_number = next(self._numbers)
        return f"e{self._highest_number}"

    def _forget_closed_frames(self) -> None:
        for frame in list(self._by_frame):
            if frame.is_detached() or frame.page.is_closed():
                del self._by_frame[frame]
