"""Turns whatever a tool, a resource or a prompt raised into one of our errors."""

import logging
from collections.abc import Callable

from mcp import MCPError
from mcp.server.mcpserver.exceptions import (
    MCPServerError,
    ResourceNotFoundError,
    UnexpectedResourceError,
    UnexpectedToolError,
)
from pydantic import ValidationError

from handrail_core.errors import HandrailError, InvalidInputError, NotFoundError, from_os_error
from handrail_core.protocol.arguments import from_validation_error
from handrail_core.protocol.sdk import InvalidPromptParamsError

logger = logging.getLogger(__name__)

# These wrap an exception that came from the function's own body.
_RAISED_BY_THE_BODY = (UnexpectedToolError, UnexpectedResourceError, ExceptionGroup)

Translate = Callable[[Exception], HandrailError | None]
"""A server's own mapping of its driver's exceptions.

It gives None for one that it does not know.
"""


def explain(raised: Exception, translate: Translate | None) -> HandrailError | MCPError:
    """Return the error to show for an exception. An unknown one is logged as a bug."""
    error, wrapper = _unwrap(raised)
    if isinstance(error, HandrailError | MCPError):
        return error
    if translate and (translated := translate(error)):
        return translated
    if isinstance(error, InvalidPromptParamsError):
        return InvalidInputError(str(error))
    if isinstance(error, OSError):
        return from_os_error(error)
    if isinstance(error, UnicodeEncodeError) and error.reason == "surrogates not allowed":
        return InvalidInputError(f"{error.object[error.start]!r} is half of a character.")
    # A failed validation is the caller's mistake only if it was the arguments that failed.
    if isinstance(error, ValidationError) and not isinstance(wrapper, _RAISED_BY_THE_BODY):
        return from_validation_error(error)
    if isinstance(error, ResourceNotFoundError):
        return NotFoundError(str(error))
    if isinstance(error, MCPServerError) and not isinstance(error, _RAISED_BY_THE_BODY):
        return HandrailError(str(error))
    logger.error("A bug in the server", exc_info=raised)
    return HandrailError(
        f"a bug in the server ({type(error).__name__}).",
        "The server's log has the details. Try to do it another way.",
    )


def _unwrap(raised: Exception) -> tuple[Exception, Exception | None]:
    """Return the failure inside the SDK's wrappers and task groups, and its nearest wrapper."""
    error, wrapper = raised, None
    while (inner := _wrapped_by(error)) is not None:
        error, wrapper = inner, error
    return error, wrapper


def _wrapped_by(error: Exception) -> Exception | None:
    """Return the exception inside a wrapper, or None if `error` is not a wrapper."""
    if isinstance(error, ExceptionGroup):
        first: Exception = error.exceptions[0]
        return first
    # For a prompt, the SDK's wrapper is a bare ValueError.
    is_wrapper = isinstance(error, MCPServerError) or type(error) is ValueError
    if is_wrapper and isinstance(error.__cause__, Exception):
        return error.__cause__
    return None
