"""Tuning that makes a server start sooner.

It changes the whole process, so only a program's entry point may use it. Importing the core never
does.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_imports() -> Iterator[None]:
    """Speed up the imports inside the block, which should include the first import of the SDK.

    The SDK defines some 600 pydantic models and a conversation uses a few dozen, so each is built
    at its first use. Imports leave no garbage, so the garbage collector is paused, and afterwards
    it is told not to scan what they created.
    """
    gc.disable()
    from pydantic import BaseModel  # noqa: PLC0415  (loaded while the collector is paused)

    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        gc.freeze()
        gc.enable()
