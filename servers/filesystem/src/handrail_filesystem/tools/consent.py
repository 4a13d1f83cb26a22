"""Asks the user to allow one write to a protected file, where the host can ask."""

import hashlib
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import ElicitRequest, ElicitRequestFormParams, ElicitResult, InputRequiredResult
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from handrail_core import DeniedError, current_call
from handrail_core.questions import SECONDS_TO_ANSWER, call_to_show
from handrail_core.sandbox.rules import RuleError

_MAX_SHOWN_CHARS = 8_000
_FORM = {
    "type": "object",
    "properties": {"allow": {"type": "boolean", "title": "Allow this change", "default": False}},
    "required": ["allow"],
}


async def ask_to_waive(
    context: Context[Any, Any], refusal: RuleError
) -> InputRequiredResult | None:
    """Return None if the user allows the refused write, and raise if not.

    Since 2026 a question is a call's result, and the host sends the call again with the answer.
    Until the answer is there, this returns that result.
    """
    question = _question(context, refusal)
    if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
        key = hashlib.sha256(question.encode()).hexdigest()  # an answer fits only its own question
        answer = (context.input_responses or {}).get(key)
        if answer is None:
            form = ElicitRequestFormParams(message=question, requested_schema=_FORM)
            return InputRequiredResult(input_requests={key: ElicitRequest(params=form)})
    else:
        current_call().extend(SECONDS_TO_ANSWER)
        answer = await context.session.elicit_form(question, _FORM, context.request_id)
    match answer:
        case ElicitResult(action="accept", content={"allow": True}):
            return None
    raise DeniedError(
        f"{refusal.problem} The host did not allow it; it may have answered without asking anyone.",
        f"Do not retry. {refusal.hint}",
    )


def _question(context: Context[Any, Any], refusal: RuleError) -> str:
    """Write the question. It shows the whole call, so one that is too long to show is refused."""
    tool, arguments = call_to_show(context)
    if len(arguments) > _MAX_SHOWN_CHARS:
        hint = f"The user can be asked about a smaller change. {refusal.hint}"
        raise DeniedError(refusal.problem, hint)
    return (
        f"{refusal.waivable_path!r} is protected, because other programs rely on it or run what it"
        f" names. Let {tool} change it this once?\n\n{arguments}"
    )
