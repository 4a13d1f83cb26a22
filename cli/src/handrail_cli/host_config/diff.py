"""A change to a host's file, as the user is shown it."""

import difflib
import os
import re
from collections.abc import Iterator
from typing import Any

from handrail_cli.host_config.files import HostFile, leaves_of
from handrail_core.redaction import Secrets, names_a_secret

_CONTEXT_LINES = 3
_MAX_LINE_CHARS = 1_000  # a line can be the whole file, or all that was once pasted into a chat


def masked_diff(old: HostFile, text: str, entry: dict[str, Any]) -> Iterator[str]:
    """Yield the lines of the diff, masked, since the lines around it hold other servers' tokens."""
    secrets = Secrets()
    for (*_, field), value in (leaves_of(old.data) | leaves_of(entry)).items():
        if isinstance(value, list):
            secrets.add_from_command(word for word in value if isinstance(word, str))
        elif isinstance(value, str) and names_a_secret(field):
            secrets.add(value)
    for line in _unified_diff(old.text.splitlines(), text.splitlines(), str(old.path)):
        masked = secrets.mask(line[: 10 * _MAX_LINE_CHARS])
        yield (
            masked
            if max(len(line), len(masked)) <= _MAX_LINE_CHARS
            else f"{masked[:_MAX_LINE_CHARS]}…"
        )


def _unified_diff(before: list[str], after: list[str], name: str) -> Iterator[str]:
    """Yield difflib's diff. The equal ends are cut off first, or a large file takes a minute."""
    head = _skippable_lines(before, after)
    rest_before = before[head + _CONTEXT_LINES :]
    rest_after = after[head + _CONTEXT_LINES :]
    tail = _skippable_lines(rest_before[::-1], rest_after[::-1])
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    for line in difflib.unified_diff(*middles, name, name, n=_CONTEXT_LINES, lineterm=""):
        if line.startswith("@@"):  # put the skipped lines back into its line numbers
            yield re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        else:
            yield line


def _skippable_lines(one: list[str], other: list[str]) -> int:
    """Return how many equal lines at the start are too far from a change to be shown."""
    equal = os.path.commonprefix([one, other])  # noqa: RUF071  (these are not paths)
    return max(0, len(equal) - _CONTEXT_LINES)
