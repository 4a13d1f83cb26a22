"""From a `target`, which is a ref or a selector, to the one element that it names."""

from __future__ import annotations

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from handrail_browser import driver, page
from handrail_browser.errors import reason_of
from handrail_browser.refs import Element, Refs
from handrail_core import ConflictError, InvalidInputError, NotFoundError
from handrail_core.output import count

FRAME_SECONDS = 2
"""How long an inner frame gets to answer: one that hangs must not take its page with it."""

_MATCHES = f"all => {page.DOOR}?.matches(all)"
_OPTION = ":is([role=option], [role=treeitem], [role^=menuitem])"
_REF = re.compile(r"\[?(?:(?:aria-)?ref=)?(e\d{1,12})\]?")
_MALFORMED = re.compile(r"(?i)\bselector\b|unknown (engine|attribute)|valid XPath")
# The locators that prompts written for Playwright MCP use: getByRole('button', { name: 'Save' }).
_LOCATOR = re.compile(
    r"""(?:page\.)?(?P<method>getBy\w+|locator)\(\s*(['"])(?P<text>.*?)\2
    (?:\s*,\s*\{ \s* (?:name:\s*(['"])(?P<name>.*?)\4)? [\s,]* (?P<exact>exact:\s*true)? \s*\})?
    \s*\) (?:\.(?:(?P<end>first|last)\(\)|nth\((?P<nth>\d+)\)))?""",
    re.VERBOSE,
)


async def locate(tab: driver.Page, refs: Refs, target: str) -> Element:
    if named := _REF.fullmatch(target := target.strip()):
        element = refs.find(named[1])
        if element.frame.page is not tab:
            raise ConflictError(f"{element.ref} is in another tab.", "Select it with browser_tabs.")
        return element
    if not target:
        raise InvalidInputError("the target is empty.", "Give a ref, such as e12, or a selector.")
    deadline = time.monotonic() + page.PATIENCE
    while not (found := await _search(tab, refs, target)):
        if time.monotonic() > deadline:
            hint = "Use a ref, such as e12, from browser_snapshot or browser_find."
            raise NotFoundError(f"nothing matches the selector {target!r}.", hint)
        await asyncio.sleep(page.RETRY_INTERVAL)
    if len(found) > 1:
        listed = ", ".join(f"{element.ref} {words}" for element, words in found if words)
        problem = f"{target!r} matches {count(len(found), 'element')}: {listed}."
        raise InvalidInputError(problem, "Use the ref of the one that you mean.")
    return found[0][0]


class DrawnOptions:
    """Finds an option by its words, in a drop-down that a page draws itself."""

    def __init__(self, refs: Refs, frame: driver.Frame, text: str) -> None:
        self._refs, self._frame = refs, frame
        words = r"\s+".join(map(re.escape, text.split()))
        anywhere = frame.get_by_text(re.compile(rf"^\s*{words}\s*$", re.IGNORECASE))
        self._worded = anywhere.filter(visible=True)
        self._marked = self._worded.and_(frame.locator(f"{_OPTION}, {_OPTION} *"))
        self._before: list[Element] = []

    async def before_opening(self) -> Element | None:
        self._before = await self._all(self._worded)
        return _only(await self._all(self._marked))

    async def come_up(self) -> Element | None:
        """Options may have no role. Then the words must be new on the page."""
        if marked := await self._all(self._marked):
            return _only(marked)
        now = await self._all(self._worded)
        is_more = len(now) > len(self._before)
        return _only([one for one in now if is_more and one not in self._before])

    async def _all(self, locator: driver.Locator) -> list[Element]:
        places = await locator.evaluate_all(f"all => {page.DOOR}.inSight(all)")
        return [self._refs.name(self._frame, *place) for place in places]


def _only(elements: list[Element]) -> Element | None:
    return elements[0] if len(elements) == 1 else None


def loaded_frames(tab: driver.Page) -> list[driver.Frame]:
    """A lazy frame has no document yet, and would keep us waiting for one."""
    return [frame for frame in tab.frames if frame.url or frame is tab.main_frame]


async def _search(tab: driver.Page, refs: Refs, selector: str) -> list[tuple[Element, str]]:
    """The matches in the first frame that has any, each with a few words about it."""
    for frame in loaded_frames(tab):
        inner = frame is not tab.main_frame
        try:
            async with asyncio.timeout(FRAME_SECONDS if inner else None):
                if (matches := await _locator(frame, selector).evaluate_all(_MATCHES)) is None:
                    await page.ask(frame, "check")  # brings our script in, for the next try
        except (TimeoutError, driver.Error) as error:
            if _MALFORMED.search(reason := reason_of(error)):
                raise InvalidInputError(f"{reason}.", "Give a ref or a CSS selector.") from error
            if not inner:
                raise
        else:
            if matches:
                return [(refs.name(frame, *one["place"]), one["description"]) for one in matches]
    return []


def _locator(frame: driver.Frame, selector: str) -> driver.Locator:
    if not (call := _LOCATOR.fullmatch(selector)):
        return frame.locator(selector)
    text, exact = call["text"], bool(call["exact"])
    by_words = {
        "getByText": frame.get_by_text,
        "getByLabel": frame.get_by_label,
        "getByPlaceholder": frame.get_by_placeholder,
        "getByAltText": frame.get_by_alt_text,
        "getByTitle": frame.get_by_title,
    }
    if call["method"] in by_words:
        locator = by_words[call["method"]](text, exact=exact)
    elif call["method"] == "getByRole":
        locator = frame.get_by_role(text, name=call["name"], exact=exact)  # type: ignore[arg-type]
    else:
        locator = (frame.get_by_test_id if call["method"] == "getByTestId" else frame.locator)(text)
    position = call["nth"] or {"first": 0, "last": -1}.get(call["end"])
    return locator if position is None else locator.nth(int(position))


@asynccontextmanager
async def handle_of(element: Element) -> AsyncIterator[driver.ElementHandle]:
    """Playwright's own grip on an element, for what it does better than a script could."""
    try:
        grip = await element.frame.evaluate_handle(
            f"{page.DOOR}.element({json.dumps(element.place)})"
        )
    except driver.Error:
        await page.ask(element, "check")  # says so if the element has gone
        raise
    if (handle := grip.as_element()) is None:
        raise ConflictError(f"the page has hidden {element.ref} from us.")
    try:
        yield handle
    finally:
        with suppress(driver.Error):
            await handle.dispose()
