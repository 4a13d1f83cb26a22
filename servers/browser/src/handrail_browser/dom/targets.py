"""Finds the element that a tool's `target` names. That is a ref, words, a selector or a point."""

from __future__ import annotations

import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

import anyio

from handrail_browser import driver
from handrail_browser.deadline import current_timeouts
from handrail_browser.dom.bundle import PAGE_API
from handrail_browser.dom.refs import Element, Refs
from handrail_browser.dom.script import (
    FRAME_WAIT_SECONDS,
    RETRY_INTERVAL_SECONDS,
    element_handle,
    loaded_frames,
    run_in_page,
)
from handrail_browser.errors import reason_of
from handrail_core import ConflictError, InvalidInputError, NotFoundError
from handrail_core.output import count

Point = tuple[float, float]
Offsets = tuple[str, str]
"""Distances from a top left corner, each in pixels or as a percentage, such as `50%`."""
_Search = Callable[["driver.Frame", str], Awaitable[Any]]
"""Returns the address and the description of each element that a target matches in a frame."""

_OFFSET = r"-?\d{1,7}(?:\.\d+)?%?"
# `10,20` is in the viewport. `e5@10,20`, `e5 10,20` and `canvas@50%,50%` are in an element.
_POINT = re.compile(
    rf"(?:(?P<ref>e\d+)[ :]|(?P<selector>.+?) ?@)? *(?P<x>{_OFFSET}) ?, ?(?P<y>{_OFFSET})"
)
_DESCRIBE_MATCHES = f"elements => {PAGE_API}?.describeMatches(elements)"
_REF = re.compile(r"\[?(?:(?:aria-)?ref=)?(?P<ref>e\d{1,12})\]?")
_SURELY_SELECTOR = re.compile(r"[a-z][\w.:-]*[=(\[]")  # text=Save, locator(…), a[href]
_BAD_SELECTOR_MESSAGE = re.compile(r"(?i)\bselector\b|unknown (engine|attribute)|valid XPath")
# Prompts written for Playwright MCP use locators: getByRole('button', { name: 'Save' }).first()
_LOCATOR_CALL = re.compile(
    r"""
    (?:page\.)? (?P<method>getBy\w+|locator)
    \( \s* (?P<quote>['"]) (?P<text>.*?) (?P=quote)
        (?: \s*,\s* \{ \s*
            (?: name:\s* (?P<name_quote>['"]) (?P<name>.*?) (?P=name_quote) )?
            [\s,]* (?P<exact>exact:\s*true)?
        \s* \} )?
    \s* \)
    (?: \. (?: (?P<end>first|last)\(\) | nth\((?P<nth>\d+)\) ) )?
    """,
    re.VERBOSE,
)


class _Match(NamedTuple):
    """An element that a target matched. Only the first few matches have a description."""

    element: Element
    description: str


class PointTarget(NamedTuple):
    """A target that names a point."""

    within: str
    """The target that the point is measured in. It is empty for the viewport."""
    offsets: Offsets


def split_point(target: str) -> PointTarget | None:
    """Return the point that a target names, or None if it names an element."""
    point = _POINT.fullmatch(target.strip())
    if point is None:
        return None
    return PointTarget(point["ref"] or point["selector"] or "", (point["x"], point["y"]))


async def point_in_viewport(page: driver.Page, offsets: Offsets) -> Point:
    """Return the mouse's coordinates for a point of the viewport. Raise if it is outside."""
    x, y = await run_in_page(page.main_frame, "pointInViewport", offsets)
    return x, y


async def find_target(page: driver.Page, refs: Refs, target: str) -> Element:
    """Return the element that a target names. Raise if it names none, or more than one."""
    target = target.strip()
    if not target:
        raise InvalidInputError("the target is empty.", "Give a ref, such as e12, or a selector.")
    if point := split_point(target):
        return await _element_at(page, refs, point)
    if ref_match := _REF.fullmatch(target):
        element = refs.find(ref_match["ref"])
        if element.frame.page is not page:
            raise ConflictError(f"{element.ref} is in another tab.", "Select it with browser_tabs.")
        return element

    matches = await _wait_for_matches(page, refs, target)
    if len(matches) > 1:
        described = [f"{element.ref} {words}" for element, words in matches if words]
        problem = f"{target!r} matches {count(len(matches), 'element')}: {', '.join(described)}."
        raise InvalidInputError(problem, "Use the ref of the one that you mean.")
    return matches[0].element


async def count_visible_by_role(page: driver.Page, role: str, name: str) -> int:
    """Return how many elements with an ARIA role and a name are visible, in all frames."""
    total = 0
    for frame in loaded_frames(page):
        locator = frame.get_by_role(role, name=name)  # type: ignore[arg-type]
        total += await locator.evaluate_all(f"elements => {PAGE_API}.countVisible(elements)")
    return total


async def _element_at(page: driver.Page, refs: Refs, target: PointTarget) -> Element:
    """Return the innermost element at a point, also inside frames."""
    frame = page.main_frame
    if target.within:
        outer = await find_target(page, refs, target.within)
        frame, point = outer.frame, await run_in_page(outer, "pointInElement", target.offsets)
    else:
        point = await point_in_viewport(page, target.offsets)
    while True:
        found = await run_in_page(frame, "addressAtPoint", point)
        element = refs.register(frame, *found["address"])
        if found["inner"] is None:
            return element
        async with element_handle(element) as handle:
            inner_frame = await handle.content_frame()
        if inner_frame is None:
            return element
        frame, point = inner_frame, found["inner"]


async def _wait_for_matches(page: driver.Page, refs: Refs, target: str) -> list[_Match]:
    """Return a target's matches in the first frame that has any. Wait a moment if none has."""
    deadline = time.monotonic() + current_timeouts().action
    searches = _searches_for(target)
    while True:
        for search in searches:
            for frame in loaded_frames(page):
                if matches := await _matches_in_frame(frame, refs, search, target):
                    return matches
        if time.monotonic() > deadline:
            hint = "Use a ref, such as e12, from browser_snapshot or browser_find."
            raise NotFoundError(f"nothing matches the selector or words {target!r}.", hint)
        await anyio.sleep(RETRY_INTERVAL_SECONDS)


def _searches_for(target: str) -> list[_Search]:
    """Return the ways to read a target, in the order in which they are tried."""
    if not target[0].isalnum() or _SURELY_SELECTOR.match(target):
        return [_find_by_selector]
    if target[0].islower():
        return [_find_if_selector, _find_by_words]
    # As a selector, `Menu` or `Title` would match a tag.
    return [_find_by_words, _find_if_selector]


async def _find_by_words(frame: driver.Frame, words: str) -> Any:
    return await run_in_page(frame, "findByWords", words)


async def _find_by_selector(frame: driver.Frame, selector: str) -> Any:
    try:
        found = await _locator(frame, selector).evaluate_all(_DESCRIBE_MATCHES)
    except driver.Error as error:
        reason = reason_of(error)
        if _BAD_SELECTOR_MESSAGE.search(reason):
            raise InvalidInputError(f"{reason}.", "Give a ref or a CSS selector.") from error
        raise
    if found is None:
        await run_in_page(frame, "ping")  # This adds our script, for the next try.
    return found or []


async def _find_if_selector(frame: driver.Frame, target: str) -> Any:
    """Search by a target that may be words, which need not be a valid selector."""
    with suppress(InvalidInputError):
        return await _find_by_selector(frame, target)
    return []


async def _matches_in_frame(
    frame: driver.Frame, refs: Refs, search: _Search, target: str
) -> list[_Match]:
    """Return a target's matches in one frame. An inner frame that fails or hangs has none."""
    is_main_frame = frame is frame.page.main_frame
    try:
        with anyio.fail_after(None if is_main_frame else FRAME_WAIT_SECONDS):
            found = await search(frame, target)
    except (TimeoutError, driver.Error):
        if is_main_frame:
            raise
        return []
    return [_Match(refs.register(frame, *one["address"]), one["description"]) for one in found]


def _locator(frame: driver.Frame, selector: str) -> driver.Locator:
    """Return Playwright's locator for a selector, or for a locator call written as text."""
    call = _LOCATOR_CALL.fullmatch(selector)
    if call is None:
        return frame.locator(selector)
    locator = _call_locator_method(frame, call)
    if call["nth"]:
        return locator.nth(int(call["nth"]))
    if call["end"] == "first":
        return locator.first
    if call["end"] == "last":
        return locator.last
    return locator


def _call_locator_method(frame: driver.Frame, call: re.Match[str]) -> driver.Locator:
    """Call the Python form of the JavaScript method that a locator call names."""
    method, text = call["method"], call["text"]
    exact = call["exact"] is not None
    text_methods = {
        "getByText": frame.get_by_text,
        "getByLabel": frame.get_by_label,
        "getByPlaceholder": frame.get_by_placeholder,
        "getByAltText": frame.get_by_alt_text,
        "getByTitle": frame.get_by_title,
    }
    if method in text_methods:
        return text_methods[method](text, exact=exact)
    if method == "getByRole":
        return frame.get_by_role(text, name=call["name"], exact=exact)  # type: ignore[arg-type]
    if method == "getByTestId":
        return frame.get_by_test_id(text)
    return frame.locator(text)
