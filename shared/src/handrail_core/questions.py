"""Questions for the user: whether one can reach them, and how it shows the call."""

import json
from typing import Any

from mcp.server.mcpserver import Context
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from handrail_core.output import inert

SECONDS_TO_ANSWER = 600


def host_can_ask(context: Context[Any, Any]) -> bool:
    """Return whether the host can show a form to the user, and whether we can send it one."""
    capabilities = context.client_capabilities
    if capabilities is None or capabilities.elicitation is None:
        return False
    # A host that declares neither mode supports forms. One that declares only URLs does not.
    if capabilities.elicitation.form is None and capabilities.elicitation.url is not None:
        return False
    # Since 2026 a question is part of the result. Before, it was a request to the host, which
    # stateless HTTP cannot carry.
    return context.protocol_version in MODERN_PROTOCOL_VERSIONS or context.session.can_send_request


def call_to_show(context: Context[Any, Any]) -> tuple[str, str]:
    """Return the tool's name, and its arguments as one line that can forge no other."""
    call = context.request_context.params or {}
    arguments = json.dumps(call.get("arguments"), ensure_ascii=False, sort_keys=True)
    return str(call.get("name")), inert(arguments)
