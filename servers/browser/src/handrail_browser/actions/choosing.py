"""Chooses an option in a drop-down that a page draws itself, without a `<select>`."""

from __future__ import annotations

import json
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import anyio

from handrail_browser.actions import mouse
from handrail_browser.actions.settle import settle
from handrail_browser.deadline import current_timeouts
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import RETRY_INTERVAL_SECONDS, run_in_page
from handrail_browser.session.tab import Tab
from handrail_core import ConflictError, InvalidInputError, NotFoundError
from handrail_core.text.lines import shorten

_MAX_LISTED_OPTIONS = 20
_MAX_OPTION_CHARS = 60


@dataclass(frozen=True)
class Search:
    """The outcome of looking for an option."""

    matches: list[tuple[str, int]]
    offered: list[str]
    """The labels of the options that were seen."""
    selected: bool
    """Whether the first match is already chosen."""
    disabled: bool


class Chooser:
    """Looks for one option as a person would: opens the list, searches in it, and scrolls it."""

    def __init__(self, tab: Tab, dropdown: Element, text: str) -> None:
        self._tab = tab
        self._dropdown = dropdown
        self._text = text
        self._offered: dict[str, None] = {}

    async def choose(self, type_text: Callable[[], Awaitable[None]] | None) -> bool:
        """Click the option, and return whether there was one. `type_text` searches the list."""
        if not await run_in_page(self._dropdown, "startChoosing", self._text):
            await self._open()
        search = await self._look()
        offered_unfiltered = dict(self._offered)
        if not search.matches and type_text:
            await type_text()
            await settle(self._tab)
            search = await self._look()
        deadline = time.monotonic() + current_timeouts().action
        while not (search.matches or search.offered) and time.monotonic() < deadline:
            await anyio.sleep(RETRY_INTERVAL_SECONDS)  # The options may still be loading.
            search = await self._look()
        if not search.matches:
            search = self._note(await run_in_page(self._dropdown, "scrollToOption", self._text))
        if not search.matches:
            if type_text and offered_unfiltered:
                self._offered = offered_unfiltered  # The filtered list may only say "No data".
            return False
        await self._click(search)
        return True

    def not_found_error(self) -> NotFoundError:
        """Return the error that names the first few options which the list did offer."""
        problem = f"{self._dropdown.ref} has no option {_quoted(self._text)}"
        if not self._offered:
            return NotFoundError(f"{problem}: it showed none.", "Click it, and see what opens.")
        listed = [shorten(label, _MAX_OPTION_CHARS) for label in self._offered]
        if len(listed) > _MAX_LISTED_OPTIONS:
            listed[_MAX_LISTED_OPTIONS:] = [f"and {len(listed) - _MAX_LISTED_OPTIONS} more"]
        return NotFoundError(f"{problem}, only {_quoted('|'.join(listed))}.")

    async def _open(self) -> None:
        """Open the list with the mouse or, where the field is too small for that, with a key."""
        try:
            await mouse.click(mouse.Spot.on(self._dropdown))
        except ConflictError as unreachable:
            try:
                await run_in_page(self._dropdown, "focusField")
            except ConflictError:
                raise unreachable from None
            await self._tab.page.keyboard.press("ArrowDown")
        await settle(self._tab)

    async def _look(self) -> Search:
        return self._note(await run_in_page(self._dropdown, "findDrawnOption", self._text))

    def _note(self, found: dict[str, object]) -> Search:
        """Read the page's answer, and remember the options in it."""
        search = Search(**found)  # type: ignore[arg-type]
        self._offered |= dict.fromkeys(search.offered)
        return search

    async def _click(self, search: Search) -> None:
        """Click the one match. A second click on a chosen option could take the choice back."""
        ref, text = self._dropdown.ref, _quoted(self._text)
        if len(search.matches) > 1:
            problem = f"{ref} has {len(search.matches)} options that read {text}."
            raise InvalidInputError(problem, "It is open: click the one that you mean.")
        if search.disabled:
            raise ConflictError(f"{ref} has {text} disabled.")
        if not search.selected:
            document_id, element_id = search.matches[0]
            option = Element(self._dropdown.frame, document_id, element_id, f"the option {text}")
            await mouse.click(mouse.Spot.on(option))
            await settle(self._tab)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
