"""What the server and the document workers both know about a worker's limits."""

from handrail_core.errors import TooLargeError
from handrail_core.workers import MAX_ANSWER_BYTES, MAX_MEMORY_BYTES

__all__ = ["MAX_ANSWER_BYTES", "too_heavy"]


def too_heavy() -> TooLargeError:
    """Return the error for a document that a worker died on."""
    return TooLargeError(
        f"parsing it needs over {MAX_MEMORY_BYTES >> 20} MB of memory, or crashes the parser.",
        "Other pages of it may be readable.",
    )
