"""What particular hosts do to calls and replies, and how a server makes up for it."""

import sys
from collections.abc import Collection
from typing import Any, NamedTuple

from mcp.server.mcpserver import Context

from handrail_core.options import Options

# Gemini CLI adds this to every tool's schema for its own scheduling, and then forwards it.
_GEMINI_ARGUMENTS = ("wait_for_previous",)
# n8n adds its workflow's input. These are ordinary words, so they count only with the first.
_N8N_ARGUMENTS = ("toolCallId", "sessionId", "action", "chatInput", "tool")

_MAX_LINES = 1_900  # opencode keeps 2,000 lines of a reply
# Cline writes a reply as JSON, and keeps 8,000 characters from its two ends. In JSON every line
# end, quote and backslash takes two.
_MAX_BYTES_BY_CLIENT = {"@cline/core": 3_900}

LABEL_HEADER = "mcp-session-id"
"""Over HTTP, the header in which an older client repeats the label that it was given."""


class PageSize(NamedTuple):
    """The most that one reply may hold."""

    bytes: int
    lines: int


def without_host_arguments(arguments: dict[str, Any], declared: Collection[str]) -> dict[str, Any]:
    """Drop the arguments that a host adds by itself, unless the tool declares them."""
    added: tuple[str, ...] = _GEMINI_ARGUMENTS
    if _N8N_ARGUMENTS[0] in arguments:
        added += _N8N_ARGUMENTS
    return {
        name: value for name, value in arguments.items() if name in declared or name not in added
    }


def label_suffix(handshake: bytes) -> str:
    """Return what an HTTP client's label must end with, so that its later calls can be recognised.

    An older client says its name only in the handshake, and the server keeps no sessions.
    """
    names = (name for name in _MAX_BYTES_BY_CLIENT if f'"{name}"'.encode() in handshake)
    return next((f":{name}" for name in names), "")


def client_name(context: Context[Any, Any] | None) -> str:
    """Return the name of the host that made a call, or an empty string if it is not known."""
    try:
        request = context.request_context if context else None
    except ValueError:  # the call did not come from a client
        return ""
    if request is None:
        return ""
    if request.session.client_params:
        return request.session.client_params.client_info.name
    label: str = request.request.headers.get(LABEL_HEADER, "") if request.request else ""
    return label.partition(":")[2]


def page_size(options: Options, client: str) -> PageSize:
    """Return the size of a page that the host passes on whole, with the note at its end."""
    max_bytes = min(options.max_output, _MAX_BYTES_BY_CLIENT.get(client, sys.maxsize))
    was_raised = options.max_output > Options.max_output
    return PageSize(max_bytes, sys.maxsize if was_raised else _MAX_LINES)
