"""Two ways for a model to ask for tools. A step returns the answer, or None if it used a tool."""

import json
import re
from collections.abc import Awaitable, Callable
from typing import Any

from handrail_cli.chat.toolbox import Toolbox
from handrail_cli.terminal import say

Message = dict[str, Any]
Complete = Callable[..., Awaitable[Message]]
"""Sends the messages to the model, with more of the API's parameters, and returns its reply."""


def regular(reply: Message, id_prefix: str) -> Message:
    """A reply as the API defines it. Local servers bend that, and then refuse their own words."""
    if isinstance(parts := reply.get("content"), list):
        reply = reply | {"content": "".join(part.get("text", "") for part in parts)}
    calls = []
    for number, call in enumerate(reply.get("tool_calls") or ()):
        function = call.get("function") or {}
        written = function.get("arguments") or "{}"
        function = {
            "name": str(function.get("name") or ""),
            "arguments": written if isinstance(written, str) else json.dumps(written),
        }
        call_id = call.get("id") or f"{id_prefix}_{number}"
        calls.append(call | {"id": call_id, "type": "function", "function": function})
    text = reply.get("content") or reply.get("refusal") or ""
    rest = {key: value for key, value in reply.items() if key != "tool_calls"}
    return rest | {"content": str(text)} | ({"tool_calls": calls} if calls else {})


async def function_step(complete: Complete, messages: list[Message], tools: Toolbox) -> str | None:
    """The API's own function calling."""
    functions = [{"type": "function", "function": tool} for tool in tools.definitions()]
    reply = await complete(messages, **{"tools": functions} if functions else {})
    messages.append(reply)
    if not reply.get("tool_calls"):
        return str(reply["content"])
    if remark := reply.get("content"):
        say(remark, err=True, dim=True)
    for call in reply["tool_calls"]:
        result = await tools.call(call["function"]["name"], call["function"]["arguments"])
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    return None


_REACT = """\
You can use these tools:
{tools}

To use one, reply in exactly this form, and stop:
Thought: what you need
Action: the tool's name
Action Input: its arguments, as one JSON object

The result will come as "Observation: ...". Never write one yourself. When you can answer, reply:
Thought: what you found
Final Answer: the answer"""


def _label(name: str) -> str:
    return rf"^[ \t*#]*{name}(?: \d+)?[ \t*]*:[ \t*]*+"


_FLAGS = re.MULTILINE | re.IGNORECASE | re.DOTALL
_OBSERVATION = re.compile(_label("Observation"), _FLAGS)
_ACTION = re.compile(rf"{_label('Action')}(?!none\b|n/a\b)[`'\"\[]?([\w-]+)", _FLAGS)
_INPUT = re.compile(rf"{_label('Action Input')}(?:\s*`+(?:json)?)?\s*(.*)", _FLAGS)
_ANSWER = re.compile(rf"{_label('Final Answer')}(.*)", _FLAGS)


def react_instructions(tools: Toolbox) -> str:
    return _REACT.format(tools="\n".join(json.dumps(tool) for tool in tools.definitions()))


async def react_step(complete: Complete, messages: list[Message], tools: Toolbox) -> str | None:
    """Thought, Action, Observation: tool use in plain text, for a model that has no tool calls."""
    reply = await complete(messages, stop=["\nObservation:"])
    # Not every API obeys `stop`. An observation that the model wrote is made up, and so is all
    # that it concluded after it.
    text, *made_up = _OBSERVATION.split(reply["content"], maxsplit=1)
    action = _ACTION.search(text)
    if action:
        text = _ANSWER.sub("", text)
    messages.append({"role": "assistant", "content": text.strip()})
    if action:
        observation = await tools.call(action[1], _first_json(text))
    elif answer := _ANSWER.search(text):
        return answer[1].strip()
    elif made_up or re.search(_label("(Thought|Action)"), text, _FLAGS) or not text.strip():
        observation = "Error: give an Action with its Action Input, or a Final Answer."
    else:
        return text.strip()
    messages.append({"role": "user", "content": f"Observation: {observation}"})
    return None


def _first_json(text: str) -> str:
    """The action's input, less the closing fence or the remark that may follow it."""
    written = found[1] if (found := _INPUT.search(text)) else ""
    try:
        return written[: json.JSONDecoder().raw_decode(written)[1]]
    except ValueError:
        return written.strip()
