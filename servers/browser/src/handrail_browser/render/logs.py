"""The console and the network log as text."""

from __future__ import annotations

import itertools
from collections.abc import Iterable

from handrail_browser.render.text import defuse, shorten
from handrail_browser.tab import Message
from handrail_browser.traffic import Exchange
from handrail_core import inert
from handrail_core.redaction import MASK, names_a_secret

LEVELS = ("error", "warning", "info", "debug")
_LONGEST_URL = 300


def console(messages: Iterable[Message]) -> list[str]:
    """A line for each message, or for each run of the same one."""
    lines = []
    for message, run in itertools.groupby(messages):
        times = sum(1 for _ in run)
        source = f" @ {shorten(message.source, _LONGEST_URL)}" if message.source else ""
        repeats = f" ({times} times)" if times > 1 else ""
        lines.append(defuse(f"{message.level}: {inert(message.text + source)}{repeats}"))
    return lines


def request(exchange: Exchange, url: str, outcome: str, *, whole: bool = False) -> str:
    shown = url if whole else shorten(url, _LONGEST_URL)
    return defuse(f"{exchange.number}. {exchange.request.method} {inert(shown)} => {outcome}")


def headers(pairs: dict[str, str]) -> str:
    lines = [
        f"{name}: {MASK if names_a_secret(name) else inert(value)}" for name, value in pairs.items()
    ]
    return defuse("\n".join(lines))
