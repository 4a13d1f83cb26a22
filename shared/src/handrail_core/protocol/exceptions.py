"""Turns whatever a tool, a resource or a prompt raised into an error of our vocabulary."""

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

_CRASHES = (UnexpectedToolError, UnexpectedResourceError, ExceptionGroup)

Translate = Callable[[Exception], HandrailError | None]
"""A server's own mapping of its driver's exceptions; None for one that it does not know."""


def explain(raised: Exception, translate: Translate | None) -> HandrailError | MCPError:
    """Look through the SDK's wrappers, and through task groups, for the failure itself."""
    error, wrapper = raised, None
    while (inner := _unwrap(error)) is not None:
        error, wrapper = inner, error

    if isinstance(error, HandrailError | MCPError):
        return error
    if translate and (translated := translate(error)):
        return translated
    if isinstance(error, InvalidPromptParamsError):
        return InvalidInputError(str(error))
    if isinstance(error, OSError):
        return from_os_error(error)
    # The SDK marks as unexpected what came from the function's body, not from its arguments.
    if isinstance(error, ValidationError) and not isinstance(wrapper, _CRASHES):
        return from_validation_error(error)
    if isinstance(error, MCPServerError) and not isinstance(error, _CRASHES):
        kind = NotFoundError if isinstance(error, ResourceNotFoundError) else HandrailError
        return kind(str(error))
    logger.error("A bug in the server", exc_info=raised)
    return HandrailError(
        f"a bug in the server ({type(error).__name__}).",
        "The server's log has the details. Try another way to the same end.",
    )


def _unwrap(error: Exception) -> Exception | None:
    if isinstance(error, ExceptionGroup):
        first: Exception = error.exceptions[0]
        return first
    # For a prompt, the SDK's wrapper is a bare ValueError.
    wraps = isinstance(error, MCPServerError) or type(error) is ValueError
    return error.__cause__ if wraps and isinstance(error.__cause__, Exception) else None
