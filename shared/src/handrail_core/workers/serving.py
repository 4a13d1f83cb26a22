"""The worker's side: it limits itself, and then answers requests until its input ends."""

import json
import os
import signal
import sys
from collections.abc import Callable, Iterable

from handrail_core.options import Options
from handrail_core.sandbox import landlock
from handrail_core.workers import MAX_MEMORY_BYTES, Answer, Request

_SECONDS_OF_GRACE = 5


def serve(answer: Callable[[Request, bytes], Answer]) -> None:
    """Answer requests. Whatever a library prints goes to the standard error, not into an answer."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        _end_after(int(request["seconds"]) + _SECONDS_OF_GRACE)
        header, blocks = answer(request, sys.stdin.buffer.read(request["size"]))
        header["sizes"] = [len(block) for block in blocks]
        answers.writelines([json.dumps(header).encode(), b"\n", *blocks])
        answers.flush()
        _end_after(0)


def _end_after(seconds: int) -> None:
    """Set an alarm, or clear it with 0. If the server is killed, nothing else stops the work."""
    if sys.platform != "win32":
        signal.alarm(seconds)


def confine(readable: Iterable[str] = ()) -> None:
    """On Linux, cap our memory. We may then read only `readable`, Python and system files."""
    if sys.platform == "linux":
        import resource  # noqa: PLC0415  (not on Windows)

        inherited, _ = resource.getrlimit(resource.RLIMIT_AS)
        if inherited == resource.RLIM_INFINITY or inherited > MAX_MEMORY_BYTES:
            resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY_BYTES, MAX_MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        landlock.confine(Options(), readable=readable, writable=[])
