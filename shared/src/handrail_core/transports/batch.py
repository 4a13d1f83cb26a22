"""JSON-RPC batches, which a server must accept in one revision of the protocol and in no other.

The SDK does not support them, so it is given their messages one by one.
"""

import re

from mcp.types import INVALID_REQUEST, JSONRPCMessage, JSONRPCRequest

from handrail_core.transports import framing

REVISION = "2025-03-26"
MAX_MESSAGES = 100
_STARTS_AN_ARRAY = re.compile(rb"\s*\[")


def is_batch(data: bytes, revision: str | None) -> bool:
    """Return whether `data` is a JSON array, sent in the revision that has batches."""
    return revision == REVISION and _STARTS_AN_ARRAY.match(data) is not None


class Batch:
    """The messages of one batch, and their replies, which are sent back together."""

    def __init__(self, data: bytes) -> None:
        members = framing.parse(data)
        if not 0 < len(members) <= MAX_MESSAGES:
            problem = f"Invalid request: a batch holds 1 to {MAX_MESSAGES} messages."
            raise framing.RefusedError(INVALID_REQUEST, problem)
        self.messages: list[JSONRPCMessage] = []
        self.replies: list[bytes] = []
        for member in members:
            try:
                self.messages.append(framing.as_message(member))
            except framing.RefusedError as refused:
                self.replies.append(framing.encode(refused.reply))
        requests = [message for message in self.messages if isinstance(message, JSONRPCRequest)]
        self.unanswered = {str(request.id) for request in requests}

    def answer(self) -> bytes:
        """Return the replies as one line. It is empty if no message needs a reply."""
        replies = [reply.strip() for reply in self.replies if reply]
        if not replies:
            return b""
        return b"[" + b",".join(replies) + b"]\n"
