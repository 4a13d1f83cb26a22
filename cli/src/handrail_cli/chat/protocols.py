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


def normalize_reply(reply: Message, id_prefix: str) -> Message:
    """Return a reply in the exact form that the API defines.

    Local model servers send variations of it, and then refuse those when they are sent back.
    """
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
    normalized = reply | {"content": str(text), "tool_calls": calls}
    if not calls:
        del normalized["tool_calls"]
    return normalized


async def function_step(complete: Complete, messages: list[Message], tools: Toolbox) -> str | None:
    """Ask the model once, and run the tools that it calls through the API's function calling."""
    functions = [{"type": "function", "function": tool} for tool in tools.definitions()]
    parameters = {"tools": functions} if functions else {}  # APIs refuse an empty list
    reply = await complete(messages, **parameters)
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


def _label_pattern(name: str) -> str:
    """Return a pattern for a label such as `Action:`, with any Markdown that a model puts on it."""
    return rf"^[ \t*#]*{name}(?: \d+)?[ \t*]*:[ \t*]*+"


_FLAGS = re.MULTILINE | re.IGNORECASE | re.DOTALL
_OBSERVATION = re.compile(_label_pattern("Observation"), _FLAGS)
_ACTION = re.compile(rf"{_label_pattern('Action')}(?!none\b|n/a\b)[`'\"\[]?([\w-]+)", _FLAGS)
_INPUT = re.compile(rf"{_label_pattern('Action Input')}(?:\s*`+(?:json)?)?\s*(.*)", _FLAGS)
_ANSWER = re.compile(rf"{_label_pattern('Final Answer')}(.*)", _FLAGS)


def react_instructions(tools: Toolbox) -> str:
    """Return the instructions that teach a model the text protocol and the tools."""
    return _REACT.format(tools="\n".join(json.dumps(tool) for tool in tools.definitions()))


async def react_step(complete: Complete, messages: list[Message], tools: Toolbox) -> str | None:
    """Ask the model once, and run the tool that it names in plain text, if it names one."""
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
    elif made_up or re.search(_label_pattern("(Thought|Action)"), text, _FLAGS) or not text.strip():
        observation = "Error: give an Action with its Action Input, or a Final Answer."
    else:
        return text.strip()
    messages.append({"role": "user", "content": f"Observation: {observation}"})
    return None


def _first_json(text: str) -> str:
    """Return the action's input, without a closing fence or a remark after it."""
    found = _INPUT.search(text)
    written = found[1] if found else ""
    try:
        _, end = json.JSONDecoder().raw_decode(written)
    except ValueError:
        return written.strip()
    return written[:end]
