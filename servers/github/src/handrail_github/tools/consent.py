"""Ask the user before a write that could make private content public.

A tool that writes declares `consent: Consent`, and gets its repository from `writable_repo`. The
model does not see that parameter. The SDK fills it in before the tool runs, by calling a function
here that either allows the write at once or returns a question for the user.
"""

from typing import Annotated, Any

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, Resolve
from pydantic import BaseModel, Field

from handrail_core import DeniedError, current_call, inert
from handrail_core.questions import SECONDS_TO_ANSWER, call_to_show, host_can_ask
from handrail_github.access import GitHub, Repo

_MAX_SHOWN_CHARS = 4_000


class Answer(BaseModel):
    """Your consent to one write."""

    allow: bool = Field(default=True, title="Allow this write")


async def _consent_to_write(
    context: Context[GitHub, Any], owner: str, repo: str
) -> Answer | Elicit[Answer]:
    """Decide whether a write to an existing repository needs a question."""
    github = context.request_context.lifespan_context
    target = github.repo(owner, repo)
    await github.api.require_token()
    risk = await github.leak_risk(target)
    return _ask_user(context, target.full_name, risk) if risk else Answer(allow=True)


async def _consent_to_create(
    context: Context[GitHub, Any], name: str, private: bool
) -> Answer | Elicit[Answer]:
    """Decide whether creating a repository needs a question."""
    github = context.request_context.lifespan_context
    risk = "" if private else await github.leak_risk(None)
    return _ask_user(context, inert(name), risk) if risk else Answer(allow=True)


Consent = Annotated[ElicitationResult[Answer], Resolve(_consent_to_write)]
ConsentToCreate = Annotated[ElicitationResult[Answer], Resolve(_consent_to_create)]


def require_consent(consent: ElicitationResult[Answer]) -> None:
    """Raise DeniedError on a no. A host with no terminal, such as `claude -p`, says that itself."""
    if not (isinstance(consent, AcceptedElicitation) and consent.data.allow):
        raise DeniedError(
            "the host did not allow this write; it may have answered without asking anyone.",
            "Nothing was sent. Do not retry. The user can make the change, or start the server"
            " with --allow-public-writes.",
        )


def writable_repo(
    github: GitHub, owner: str, repo: str, consent: ElicitationResult[Answer]
) -> Repo:
    """Return the repository to write to, provided that the write is allowed."""
    require_consent(consent)
    return github.repo(owner, repo)


def _ask_user(context: Context[GitHub, Any], target: str, risk: str) -> Elicit[Answer]:
    """Return a question that shows the write. Raise DeniedError if the host cannot ask it."""
    concern = f"{target} is public, and {risk}"
    if not host_can_ask(context):
        raise DeniedError(
            f"{concern}. This write needs the user's consent, which this host cannot ask for.",
            "Nothing was sent. The user can make the change, or start the server with"
            " --allow-public-writes.",
        )
    tool, arguments = call_to_show(context)
    if len(arguments) > _MAX_SHOWN_CHARS:
        hidden_chars = len(arguments) - _MAX_SHOWN_CHARS
        arguments = f"{arguments[:_MAX_SHOWN_CHARS]}… and {hidden_chars:,} more characters"
    current_call().extend(SECONDS_TO_ANSWER)
    return Elicit(f"{concern}. Let {tool} write this?\n\n{arguments}", Answer)
