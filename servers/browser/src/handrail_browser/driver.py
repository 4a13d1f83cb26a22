"""Offers the names of Playwright's async API, but imports it only at first use.

Playwright is slow to import, and the server does not need it to start or to list its tools.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.async_api import *  # noqa: F403  (the same names that `__getattr__` offers)
else:

    def __getattr__(name: str) -> Any:
        """Return one of Playwright's names."""
        if name.startswith("__"):  # Introspection must not cause the import.
            raise AttributeError(name)
        return getattr(importlib.import_module("playwright.async_api"), name)
