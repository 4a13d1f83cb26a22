"""The script that runs in every frame, and the way to call it."""

from __future__ import annotations

import asyncio
import functools
import json
import time
from importlib.resources import files
from typing import Any

from handrail_browser import driver
from handrail_browser.refs import Element, stale
from handrail_core import ConflictError, HandrailError, InvalidInputError

DOOR = "globalThis[Symbol.for('handrail')]"
PATIENCE = 1.0
"""Seconds that an element gets to appear, or to become usable."""
RETRY_INTERVAL = 0.04

_PARTS = (
    *("watch", "glimpses", "elements", "clickable", "sight", "text", "capture", "document"),
    *("mouse", "forms", "door"),
)
"""They share one scope, and each may use what the others define."""


class NotASelectError(InvalidInputError):
    """Options were to be chosen in a drop-down that the page draws itself."""


_REFUSALS: dict[str, tuple[type[HandrailError], str]] = {
    "covered": (ConflictError, "Close or answer what covers it first; Escape often does."),
    "conflict": (ConflictError, "browser_snapshot shows the page as it is."),
    "custom": (NotASelectError, ""),
    "select": (InvalidInputError, "Choose with browser_select_option."),
    "invalid": (InvalidInputError, ""),
}


@functools.cache
def script() -> str:
    parts = "\n".join(files(__name__).joinpath(f"{name}.js").read_text("utf-8") for name in _PARTS)
    return f"(() => {{\nif ({DOOR}) return;\n{parts}}})()"


async def ask(where: driver.Frame | Element, action: str, argument: Any = None) -> Any:
    """Run one of `door.js`'s actions, on an element or on a whole frame."""
    element = where if isinstance(where, Element) else None
    frame = where.frame if isinstance(where, Element) else where
    # Strings cross over far quicker than Playwright's own encoding of values.
    call = f"{DOOR}?.call(...{json.dumps([action, element and element.place, argument])})"
    deadline = time.monotonic() + PATIENCE
    while True:
        if (encoded := await frame.evaluate(call)) is None:  # a tab that was open before we came
            await frame.evaluate(script())
            encoded = await frame.evaluate(call)
        answer = json.loads(encoded)
        if not (refusal := answer.get("refusal")):
            return answer.get("value")
        ref = element.ref if element else "the page"
        if refusal["kind"] not in _REFUSALS:
            raise stale(ref)
        if not refusal["passing"] or time.monotonic() > deadline:
            kind, hint = _REFUSALS[refusal["kind"]]
            raise kind(f"{ref} {refusal['problem']}.", hint)
        await asyncio.sleep(RETRY_INTERVAL)
