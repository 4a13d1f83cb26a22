"""Presses keys, which may be named as people write them: `ctrl+a`, `esc`, `down`."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager

from handrail_browser import driver

_MODIFIERS = ("Alt", "Control", "ControlOrMeta", "Meta", "Shift")
_EDITING_KEYS = ("Enter", "Escape", "Tab", "Space", "Backspace", "Delete", "Insert")
_PAGING_KEYS = ("Home", "End", "PageUp", "PageDown")
_ARROW_KEYS = ("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight")
_FUNCTION_KEYS = tuple(f"F{number}" for number in range(1, 13))
_NAMED_KEYS = _MODIFIERS + _EDITING_KEYS + _PAGING_KEYS + _ARROW_KEYS + _FUNCTION_KEYS
_ALIASES = {
    "ctrl": "Control",
    "cmd": "Meta",
    "esc": "Escape",
    "return": "Enter",
    "del": "Delete",
    "up": "ArrowUp",
    "down": "ArrowDown",
    "left": "ArrowLeft",
    "right": "ArrowRight",
}
_KEYS_BY_LOWERCASE_NAME = {key.lower(): key for key in _NAMED_KEYS} | _ALIASES
# In `Control++`, the second plus is a key and not a separator.
_SEPARATOR = re.compile(r"(?<=[^+])\+")


async def press_combination(keyboard: driver.Keyboard, combination: str) -> list[str]:
    """Press a key or a combination such as `ctrl+a`. Return Playwright's names of the keys."""
    if not combination.isspace():
        combination = combination.replace(" ", "")
    names = _SEPARATOR.split(combination)
    *modifiers, key = [_KEYS_BY_LOWERCASE_NAME.get(name.lower(), name) for name in names]
    if len(key) == 1 and modifiers == ["Shift"]:
        key = key.upper()
    async with holding_keys(keyboard, modifiers):
        if len(key) == 1 and not key.isascii():
            await keyboard.type(key)  # Playwright can press only the keys of a US keyboard.
        else:
            await keyboard.press(key)
    return [*modifiers, key]


@asynccontextmanager
async def holding_keys(keyboard: driver.Keyboard, keys: Sequence[str]) -> AsyncIterator[None]:
    """Hold keys down during a block, and release them even if it fails."""
    async with AsyncExitStack() as releases:
        for key in keys:
            await keyboard.down(key)
            releases.push_async_callback(keyboard.up, key)
        yield
