"""What every tool has in common: it runs in its caller's session."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import Any

from handrail_browser import driver, replies
from handrail_browser.errors import explain
from handrail_browser.session import Session
from handrail_browser.sessions import Sessions
from handrail_core import HandrailError

Tool = Callable[..., Awaitable[Any]]
InSession = Callable[[Tool], Tool]

_held: ContextVar[Session | None] = ContextVar("session", default=None)
"""The session that this call holds, and lends to its steps."""


def session_decorator(sessions: Sessions, *, handles: bool) -> InSession:
    """Make `@in_session`, which fills a tool's first parameter with the caller's session.

    The model sees no such parameter; or, with `handles`, an optional handle in its place.
    """

    def in_session(tool: Tool) -> Tool:
        @functools.wraps(tool)
        async def run(session: str = "", **arguments: Any) -> Any:
            if held := _held.get():
                return await _telling_events(held, tool(held, **arguments))
            async with sessions.use(session) as held:
                token = _held.set(held)
                try:
                    return await _telling_events(held, tool(held, **arguments))
                finally:
                    _held.reset(token)

        signature = inspect.signature(tool)
        first, *shown = signature.parameters.values()
        if handles:
            shown.append(first.replace(kind=first.KEYWORD_ONLY, annotation=str, default=""))
        run.__signature__ = signature.replace(parameters=shown)  # type: ignore[attr-defined]
        return run

    return in_session


async def _telling_events(session: Session, work: Awaitable[Any]) -> Any:
    """A failure also tells what else has happened, which is often its cause."""
    try:
        return await work
    except (HandrailError, driver.Error) as raised:
        error = explain(raised)
        hint = "\n".join(filter(None, [error.hint, *replies.events(session)]))
        error.problem, error.hint = session.passwords.mask(error.problem, ours=True), hint
        raise error from None
