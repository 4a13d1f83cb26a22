"""A change to a host's file, as the user is shown it."""

import difflib
import os
import re
from collections.abc import Iterator
from typing import Any

from handrail_cli.hosts.files import HostFile, leaves_of
from handrail_core.redaction import Secrets, names_a_secret

_CONTEXT = 3
_WIDTH = 1_000  # a line can be the whole file, or all that was once pasted into a chat


def masked_diff(old: HostFile, text: str, entry: dict[str, Any]) -> Iterator[str]:
    """With secrets masked: the lines around the change hold other servers' tokens."""
    secrets = Secrets()
    for (*_, field), value in (leaves_of(old.data) | leaves_of(entry)).items():
        if isinstance(value, list):
            secrets.add_from_command(word for word in value if isinstance(word, str))
        elif isinstance(value, str) and names_a_secret(field):
            secrets.add(value)
    for line in _unified_diff(old.text.splitlines(), text.splitlines(), str(old.path)):
        masked = secrets.mask(line[: 10 * _WIDTH])
        yield masked if max(len(line), len(masked)) <= _WIDTH else f"{masked[:_WIDTH]}…"


def _unified_diff(before: list[str], after: list[str], name: str) -> Iterator[str]:
    """As difflib's, which takes a minute on a large file unless its equal ends are cut off."""

    def skippable(one: list[str], other: list[str]) -> int:
        return max(0, len(os.path.commonprefix([one, other])) - _CONTEXT)  # noqa: RUF071

    head = skippable(before, after)
    tail = skippable(before[head + _CONTEXT :][::-1], after[head + _CONTEXT :][::-1])
    middles = before[head : len(before) - tail], after[head : len(after) - tail]
    for line in difflib.unified_diff(*middles, name, name, n=_CONTEXT, lineterm=""):
        if line.startswith("@@"):
            yield re.sub(r"(?<=[-+])\d+", lambda number: str(int(number[0]) + head), line)
        else:
            yield line
