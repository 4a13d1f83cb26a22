"""Asks the user before the model opens a private address, or a public name for this machine."""

from collections.abc import Awaitable, Callable
from typing import Any

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit
from pydantic import BaseModel, Field

from handrail_browser.network.boundary import origin_of
from handrail_browser.network.urls import complete_url
from handrail_browser.session.pool import SessionPool
from handrail_browser.session.session import Session
from handrail_core import DeniedError, current_call
from handrail_core.questions import SECONDS_TO_ANSWER, host_can_ask
from handrail_core.sandbox.network import Zone


class Answer(BaseModel):
    """Your consent to one host."""

    allow: bool = Field(default=True, title="Open this host until the server stops")


Asker = Callable[[Context[Any, Any], str], Awaitable[Answer | Elicit[Answer]]]


def asker(pool: SessionPool) -> Asker:
    """Return the function that the SDK calls before a tool opens a `url`."""

    async def ask(context: Context[Any, Any], url: str) -> Answer | Elicit[Answer]:
        if not url or not pool.settings.boundary.may_ask or not _can_ask(context):
            return Answer(allow=False)
        origin = origin_of(complete_url(url))
        zone = await pool.zone_to_ask_about(origin) if origin else None
        if origin is None or zone is None:
            return Answer(allow=False)
        where = "on your private network" if zone is Zone.PRIVATE else "a name for this machine"
        current_call().extend(SECONDS_TO_ANSWER)
        question = f"{origin.host} is {where}. Let the browser open it? Public pages still cannot."
        return Elicit(question, Answer)

    return ask


def _can_ask(context: Context[Any, Any]) -> bool:
    try:
        return host_can_ask(context)
    except ValueError:  # A step of `browser_steps` has no request of its own.
        return False


async def apply(session: Session, url: str, consent: ElicitationResult[Answer]) -> None:
    """Open a URL's host if the user has allowed it. Raise if the user said no."""
    if not isinstance(consent, AcceptedElicitation):
        raise DeniedError("the user did not allow this host.", "Do not retry.")
    gate = session.window.gate
    if consent.data.allow and gate and (origin := origin_of(complete_url(url))):
        await gate.hosts.allow(origin)
