"""Playwright's names, imported at their first use so that the server starts quickly."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from playwright.async_api import *  # noqa: F403  (whatever it offers, `__getattr__` does)
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("__"):  # introspection must not cause the import
            raise AttributeError(name)
        return getattr(importlib.import_module("playwright.async_api"), name)
