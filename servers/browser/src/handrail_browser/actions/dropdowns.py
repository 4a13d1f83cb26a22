"""Finds an option in a custom drop-down, which is one that a page draws without a `<select>`."""

from __future__ import annotations

import re

from handrail_browser import driver
from handrail_browser.dom.bundle import PAGE_API
from handrail_browser.dom.refs import Element, Refs

_OPTION_ROLES = ":is([role=option], [role=treeitem], [role^=menuitem])"


class OptionFinder:
    """Looks for the one visible option that has a given text, whatever its case and spacing."""

    def __init__(self, refs: Refs, frame: driver.Frame, text: str) -> None:
        self._refs = refs
        self._frame = frame
        words = r"\s+".join(re.escape(word) for word in text.split())
        whole_text = re.compile(rf"^\s*{words}\s*$", re.IGNORECASE)
        self._with_text = frame.get_by_text(whole_text).filter(visible=True)
        in_option = frame.locator(f"{_OPTION_ROLES}, {_OPTION_ROLES} *")
        self._with_text_and_role = self._with_text.and_(in_option)
        self._before_opening: list[Element] = []

    async def find_before_opening(self) -> Element | None:
        """Return the option if it is already shown. Remember where else its text appears."""
        self._before_opening = await self._visible(self._with_text)
        return _single(await self._visible(self._with_text_and_role))

    async def find_after_opening(self) -> Element | None:
        """Return the option. If options have no role, it is the text that is new on the page."""
        if options := await self._visible(self._with_text_and_role):
            return _single(options)
        elements = await self._visible(self._with_text)
        if len(elements) <= len(self._before_opening):
            return None
        return _single([element for element in elements if element not in self._before_opening])

    async def _visible(self, locator: driver.Locator) -> list[Element]:
        """Return the matches of a locator that a user can see."""
        addresses = await locator.evaluate_all(f"matches => {PAGE_API}.visibleAddresses(matches)")
        return [self._refs.register(self._frame, *address) for address in addresses]


def _single(elements: list[Element]) -> Element | None:
    """Return the element if there is exactly one."""
    return elements[0] if len(elements) == 1 else None
