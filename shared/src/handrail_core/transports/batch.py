"""JSON-RPC batches, which a server must take in one revision of the protocol and in no other.

The SDK knows none, so it is given their members one by one.
"""

import re

from mcp.types import INVALID_REQUEST, JSONRPCMessage, JSONRPCRequest

from handrail_core.transports import framing

REVISION = "2025-03-26"
MOST_MEMBERS = 100
_ARRAY = re.compile(rb"\s*\[")


def is_batch(data: bytes, revision: str | None) -> bool:
    return revision == REVISION and _ARRAY.match(data) is not None


class Batch:
    """The messages of an array, and their replies, which leave together."""

    def __init__(self, data: bytes) -> None:
        members = framing.parse(data)
        if not 0 < len(members) <= MOST_MEMBERS:
            problem = f"Invalid request: a batch holds 1 to {MOST_MEMBERS} messages."
            raise framing.RefusedError(INVALID_REQUEST, problem)
        self.messages: list[JSONRPCMessage] = []
        self.replies: list[bytes] = []
        for member in members:
            try:
                self.messages.append(framing.as_message(member))
            except framing.RefusedError as refused:
                self.replies.append(framing.encode(refused.reply))
        self.unanswered = {str(one.id) for one in self.messages if isinstance(one, JSONRPCRequest)}

    def answer(self) -> bytes:
        """The replies as one line. Notifications and cancelled calls have none."""
        replies = b",".join(reply.strip() for reply in self.replies if reply)
        return replies and b"[%s]\n" % replies
