"""The decorator that runs a tool in its caller's session."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from handrail_browser.deadline import using_timeouts
from handrail_browser.errors import translating_errors
from handrail_browser.render.events import take_event_notes
from handrail_browser.session.pool import SessionPool
from handrail_browser.session.session import Session
from handrail_core import HandrailError

Tool = Callable[..., Awaitable[Any]]
InSession = Callable[[Tool], Tool]

_locked_session: ContextVar[Session | None] = ContextVar("session", default=None)
"""The session that this call has locked. The steps of `browser_steps` use it too."""


def session_decorator(pool: SessionPool, *, with_handles: bool) -> InSession:
    """Return `@in_session`, which passes the caller's session as a tool's first argument.

    The model does not see that parameter. `with_handles` shows an optional handle in its place.
    """

    def in_session(tool: Tool) -> Tool:
        @functools.wraps(tool)
        async def wrapper(session: str = "", **arguments: Any) -> Any:
            if locked := _locked_session.get():
                return await _run_tool(tool, locked, arguments)
            async with pool.use(session) as locked:
                token = _locked_session.set(locked)
                try:
                    return await _run_tool(tool, locked, arguments)
                finally:
                    _locked_session.reset(token)

        signature = _signature_for_model(tool, with_handle=with_handles)
        wrapper.__signature__ = signature  # type: ignore[attr-defined]
        return wrapper

    return in_session


def _signature_for_model(tool: Tool, *, with_handle: bool) -> inspect.Signature:
    """Return a tool's signature without its `session`, or with that as an optional string."""
    signature = inspect.signature(tool)
    session, *parameters = signature.parameters.values()
    if with_handle:
        parameters.append(session.replace(kind=session.KEYWORD_ONLY, annotation=str, default=""))
    return signature.replace(parameters=parameters)


async def _run_tool(tool: Tool, session: Session, arguments: dict[str, Any]) -> Any:
    """Run a tool. If it fails, mask the error and add the latest events, which often explain it."""
    try:
        with translating_errors(), using_timeouts(session.settings.timeouts):
            return await tool(session, **arguments)
    except HandrailError as error:
        error.problem = session.passwords.mask(error.problem, own_message=True)
        hints = [error.hint, *take_event_notes(session)]
        error.hint = "\n".join(hint for hint in hints if hint)
        raise
