"""Asking the user before a write that could make private content public.

A tool that writes declares `consent: Consent`, and gets its repository from `writable`. The SDK
runs the question before the tool, in whichever way the protocol's revision has for it.
"""

import json
from typing import Annotated, Any

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import BaseModel, Field

from handrail_core import DeniedError, current_call, inert
from handrail_github.github import GitHub, Repo

_TIME_TO_ANSWER = 600
_LONGEST_SHOWN = 4_000


class Answer(BaseModel):
    """Your consent to one write."""

    allow: bool = Field(default=True, title="Allow this write")


async def _ask_for_repo(
    context: Context[GitHub, Any], owner: str, repo: str
) -> Answer | Elicit[Answer]:
    github = context.request_context.lifespan_context
    target = github.repo(owner, repo)
    await github.api.require_token()
    return _ask(context, str(target), await github.risk_of_leak(target))


async def _ask_for_new_repo(
    context: Context[GitHub, Any], name: str, private: bool
) -> Answer | Elicit[Answer]:
    github = context.request_context.lifespan_context
    return _ask(context, inert(name), "" if private else await github.risk_of_leak(None))


Consent = Annotated[ElicitationResult[Answer], Resolve(_ask_for_repo)]
ConsentToCreate = Annotated[ElicitationResult[Answer], Resolve(_ask_for_new_repo)]


def _ask(context: Context[GitHub, Any], target: str, risk: str) -> Answer | Elicit[Answer]:
    if not risk:
        return Answer()
    concern = f"{target} is public, and {risk}"
    if not _can_ask(context):
        raise DeniedError(
            f"{concern}. This write needs the user's consent, which this host cannot ask for.",
            "Nothing was sent. The user can make the change, or start the server with"
            " --allow-public-writes.",
        )
    call = context.request_context.params or {}
    content = inert(json.dumps(call.get("arguments"), ensure_ascii=False, sort_keys=True))
    if len(content) > _LONGEST_SHOWN:
        content = (
            f"{content[:_LONGEST_SHOWN]}… and {len(content) - _LONGEST_SHOWN:,} more characters"
        )
    current_call().extend(_TIME_TO_ANSWER)
    return Elicit(f"{concern}. Let {call.get('name')} write this?\n\n{content}", Answer)


def _can_ask(context: Context[GitHub, Any]) -> bool:
    """Before 2026 a question is a request to the client, which stateless HTTP cannot carry."""
    declared = context.client_capabilities.elicitation if context.client_capabilities else None
    shows_forms = declared is not None and (declared.form is not None or declared.url is None)
    retries = context.protocol_version in MODERN_PROTOCOL_VERSIONS
    return shows_forms and (retries or context.session.can_send_request)


def require(consent: ElicitationResult[Answer]) -> None:
    if not (isinstance(consent, AcceptedElicitation) and consent.data.allow):
        raise DeniedError("the user did not allow this write. Nothing was sent.", "Do not retry.")


def writable(github: GitHub, owner: str, repo: str, consent: ElicitationResult[Answer]) -> Repo:
    require(consent)
    return github.repo(owner, repo)
