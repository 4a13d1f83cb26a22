"""Helpers that await requests: several at once, or one that is allowed to fail."""

from collections.abc import Awaitable
from typing import Any, TypeVar

import anyio

from handrail_core import HandrailError, NotFoundError
from handrail_core.text.lines import one_line

T = TypeVar("T")


async def run_together(*work: Awaitable[Any]) -> list[Any]:
    """Run all the work side by side, and return the results in the order given.

    Unlike `anyio.gather`, this lets everything finish and then raises the first failure in that
    order. So the error that the caller sees does not depend on which request was fastest.
    """
    results = await anyio.gather(*(_result_or_error(each) for each in work))
    for result in results:
        if isinstance(result, Exception):
            raise result
    return list(results)


async def none_if_not_found(work: Awaitable[T]) -> T | None:
    """Return the result of the work, or None if it raises NotFoundError."""
    try:
        return await work
    except NotFoundError:
        return None


async def note_if_failed(work: Awaitable[T], notes: list[str], label: str) -> T | None:
    """Return the result of the work. If it fails, add the reason to `notes` and return None.

    Use this for one part of an answer, whose failure must be reported but must not hide the rest.
    """
    try:
        return await work
    except HandrailError as error:
        notes.append(one_line(f"{label}: {error.problem} {error.hint}"))
        return None


async def _result_or_error(work: Awaitable[T]) -> T | Exception:
    """Return the result of the work, or the exception that it raised."""
    try:
        return await work
    except Exception as error:  # noqa: BLE001  (`run_together` raises it)
        return error
