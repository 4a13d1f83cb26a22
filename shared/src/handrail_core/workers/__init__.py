"""Worker processes, for work that may be heavy or that should use another core.

`pool` is the server's side, and `serving` is the worker's. A request is a line of JSON and then a
file's bytes. An answer is a line of JSON and then the blocks of bytes that it announces.
"""

from typing import Any

MAX_MEMORY_BYTES = 768 << 20
MAX_ANSWER_BYTES = 32 << 20

Request = dict[str, Any]
Answer = tuple[dict[str, Any], list[bytes]]
