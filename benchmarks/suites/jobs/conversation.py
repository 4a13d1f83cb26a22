"""A model's conversation with one server, and what a provider would charge for it."""

import json
import time
from dataclasses import dataclass
from itertools import accumulate

from benchmarks.installs import count_tokens


@dataclass(frozen=True)
class Cost:
    calls: int
    turns: int
    tokens: int
    seconds: float


class Conversation:
    """What a play calls its tools through.

    A turn is one answer of the model. It may hold several calls, if none needs another's reply.
    """

    def __init__(self, session, task):
        self._session = session
        self._opening = f"{_tool_list(session)}\n{session.instructions}\n{task}"
        self._turns = []  # what the model wrote, and what it was told
        self._calls = 0
        self._seconds = 0.0
        self.answer = ""

    def call(self, tool, /, **arguments):
        """A turn with one call. Returns the text of its reply."""
        return self.turn([(tool, arguments)])[0]

    def turn(self, calls, *, may_fail=False):
        """A turn with several calls, each a tool and its arguments. Returns their replies."""
        started = time.perf_counter()
        replies = [self._reply(tool, arguments, may_fail) for tool, arguments in calls]
        self._seconds += time.perf_counter() - started
        self._calls += len(calls)
        written = "\n".join(f"{tool}{_compact(arguments)}" for tool, arguments in calls)
        self._turns.append((written, "\n".join(replies)))
        return replies

    def _reply(self, tool, arguments, may_fail):
        result = self._session.request("tools/call", name=tool, arguments=arguments)
        assert may_fail or not result.get("isError"), result
        return "\n".join(block["text"] for block in result["content"] if block["type"] == "text")

    def cost(self):
        """Each turn, and the final answer, pays for all before it and for what it writes."""
        turns = [*self._turns, (self.answer, "")]
        written = [count_tokens(text) for text, _ in turns]
        told = [count_tokens(text) for _, text in turns]
        added = [sum(pair) for pair in zip(written, told, strict=True)]
        read = accumulate(added[:-1], initial=count_tokens(self._opening))
        return Cost(self._calls, len(turns), sum(read) + sum(written), self._seconds)

    def transcript(self):
        turns = [f">>> {written}\n{told}" for written, told in self._turns]
        return "\n\n".join([self._opening, *turns, f">>> {self.answer}"])


def _tool_list(session):
    """What a host passes on to the model: no titles, annotations or output schemas."""
    tools = session.request("tools/list")["tools"]
    shown = ("name", "description", "inputSchema")
    return _compact([{key: tool.get(key) for key in shown} for tool in tools])


def _compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
