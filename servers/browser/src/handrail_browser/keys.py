"""Keys, by the names that people give them."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from handrail_browser import driver

_NAMES = {"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", "del": "Delete"} | {
    key.lower().removeprefix(prefix): key
    for key in (
        *("Alt", "Control", "ControlOrMeta", "Meta", "Shift", "Enter", "Escape", "Tab", "Space"),
        *("Backspace", "Delete", "Insert", "Home", "End", "PageUp", "PageDown"),
        *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
        *(f"F{number}" for number in range(1, 13)),
    )
    for prefix in ("", "arrow")
}


async def press(keyboard: driver.Keyboard, chord: str) -> str:
    """Press a chord such as `ctrl+a`, and return the proper name of its last key."""
    names = re.split(r"(?<=[^+])\+", chord if chord.isspace() else chord.replace(" ", ""))
    *held, key = [_NAMES.get(name.lower(), name) for name in names]
    if held == ["Shift"] and len(key) == 1:
        key = key.upper()
    async with holding(keyboard, held):
        # Playwright's keyboard is American: any other letter can only be typed.
        await (keyboard.type if len(key) == 1 and not key.isascii() else keyboard.press)(key)
    return key


@asynccontextmanager
async def holding(keyboard: driver.Keyboard, keys: Sequence[str]) -> AsyncIterator[None]:
    """A key that stayed down after a failure would spoil all later typing."""
    async with AsyncExitStack() as held:
        for key in keys:
            await keyboard.down(key)
            held.push_async_callback(keyboard.up, key)
        yield
