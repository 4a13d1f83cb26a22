"""Calls the script that runs in every frame."""

from __future__ import annotations

import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio

from handrail_browser import driver
from handrail_browser.deadline import current_timeouts
from handrail_browser.dom.bundle import PAGE_API, page_script
from handrail_browser.dom.refs import Element, stale_ref_error
from handrail_core import ConflictError, HandrailError, InvalidInputError

RETRY_INTERVAL_SECONDS = 0.04
FRAME_WAIT_SECONDS = 2
"""How long an inner frame gets to answer. One that hangs must not block its whole page."""


class CustomSelectError(InvalidInputError):
    """Options were to be chosen in a drop-down that is not a `<select>`."""


_COVERED_HINT = (
    "Close or answer what covers it first; Escape often does."
    " To click the cover itself, add @50%,50% to the target."
)
# The error and the hint for each kind of refusal in `js/refusal.js`, apart from "stale".
_ERRORS_BY_REFUSAL: dict[str, tuple[type[HandrailError], str]] = {
    "covered": (ConflictError, _COVERED_HINT),
    "conflict": (ConflictError, "browser_snapshot shows the page as it is."),
    "customSelect": (CustomSelectError, ""),
    "nativeSelect": (InvalidInputError, "Choose with browser_select_option."),
    "offScreen": (InvalidInputError, "Write a point of the full page as html@x,y."),
    "invalid": (InvalidInputError, ""),
}


async def run_in_page(where: driver.Frame | Element, action: str, argument: Any = None) -> Any:
    """Run one of the actions in `js/main.js` on an element or a frame, and return its value.

    If the page refuses for a reason that may pass, the action is tried again for a moment.
    """
    if isinstance(where, Element):
        frame, address, subject = where.frame, where.address, where.ref
    else:
        frame, address, subject = where, None, "the page"
    # JSON in a string is far quicker to send than Playwright's own encoding of values.
    expression = f"{PAGE_API}?.run(...{json.dumps([action, address, argument])})"
    deadline = time.monotonic() + current_timeouts().action
    while True:
        answer = json.loads(await _evaluate(frame, expression))
        refusal = answer.get("refusal")
        if not refusal:
            return answer.get("value")
        if refusal["kind"] not in _ERRORS_BY_REFUSAL:
            raise stale_ref_error(subject)
        if not refusal["retry"] or time.monotonic() > deadline:
            error_type, hint = _ERRORS_BY_REFUSAL[refusal["kind"]]
            raise error_type(f"{subject} {refusal['problem']}.", hint)
        await anyio.sleep(RETRY_INTERVAL_SECONDS)


async def _evaluate(frame: driver.Frame, expression: str) -> Any:
    """Evaluate a call to our script. A tab that was open before we attached gets the script now."""
    result = await frame.evaluate(expression)
    if result is None:
        await frame.evaluate(page_script())
        result = await frame.evaluate(expression)
    return result


@asynccontextmanager
async def element_handle(element: Element) -> AsyncIterator[driver.ElementHandle]:
    """Provide Playwright's handle of an element, for work that our script cannot do."""
    expression = f"{PAGE_API}.elementAtAddress({json.dumps(element.address)})"
    try:
        value = await element.frame.evaluate_handle(expression)
    except driver.Error:
        await run_in_page(element, "ping")  # This raises a clearer error if the element is gone.
        raise
    handle = value.as_element()
    if handle is None:
        raise ConflictError(f"the page does not let the server reach {element.ref}.")
    try:
        yield handle
    finally:
        with suppress(driver.Error):
            await handle.dispose()


def loaded_frames(page: driver.Page) -> list[driver.Frame]:
    """Return the frames that have a document. A call to a lazy frame would wait until it loads."""
    return [frame for frame in page.frames if frame.url or frame is page.main_frame]
