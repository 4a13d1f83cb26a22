"""A scripted model on loopback, in the four wire formats that the hosts use.

A script is a generator. It yields each `ToolCall`, and gets back the text that the host then showed
the model as that call's result.
"""

import json
import uuid
from contextlib import contextmanager
from typing import NamedTuple

from tests.support.web import Response, web_server


class ToolCall(NamedTuple):
    name: str
    arguments: dict | str  # Codex's `exec` takes JavaScript


def text_in(value):
    """All the text of a result, in any of the forms that the APIs allow."""
    match value:
        case str():
            return value
        case list():
            return "\n".join(map(text_in, value))
        case {"text": inner} | {"output": inner} | {"content": inner}:
            return text_in(inner)
    return json.dumps(value)


class Anthropic:
    def results(self, request):
        contents = [message["content"] for message in request["messages"]]
        blocks = [block for content in contents if isinstance(content, list) for block in content]
        return [block for block in blocks if block["type"] == "tool_result"]

    def events(self, call, call_id):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "content": []}
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "done"}
        if call:
            block = {"type": "tool_use", "id": f"toolu_{call_id}", "name": call.name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
        stop = {"stop_reason": "tool_use" if call else "end_turn"}
        yield {"type": "message_start", "message": message | {"model": "m", "usage": usage}}
        yield {"type": "content_block_start", "index": 0, "content_block": block}
        yield {"type": "content_block_delta", "index": 0, "delta": delta}
        yield {"type": "content_block_stop", "index": 0}
        yield {"type": "message_delta", "delta": stop, "usage": usage}
        yield {"type": "message_stop"}


class Gemini:
    def results(self, request):
        parts = [part for content in request["contents"] for part in content["parts"]]
        return [
            part["functionResponse"]["response"] for part in parts if "functionResponse" in part
        ]

    def events(self, call, _call_id):
        part = {"text": "done"}
        if call:
            part = {"functionCall": {"name": call.name, "args": call.arguments}}
        content = {"role": "model", "parts": [part]}
        yield {"candidates": [{"content": content, "finishReason": "STOP"}]}


class ChatCompletions:
    def results(self, request):
        return [message for message in request["messages"] if message["role"] == "tool"]

    def events(self, call, call_id):
        delta = {"content": "done"}
        if call:
            function = {"name": call.name, "arguments": json.dumps(call.arguments)}
            delta = {
                "tool_calls": [
                    {"index": 0, "id": call_id, "type": "function", "function": function}
                ]
            }
        chunk = {"id": call_id, "object": "chat.completion.chunk", "created": 1, "model": "m"}
        yield chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]}
        reason = "tool_calls" if call else "stop"
        yield chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}


class Responses:
    def results(self, request):
        return [item for item in request["input"] if item.get("type", "").endswith("_output")]

    def events(self, call, call_id):
        content = [{"type": "output_text", "text": "done"}]
        item = {"type": "message", "role": "assistant", "content": content}
        if call:
            item = {"type": "custom_tool_call", "call_id": call_id}
            item |= {"name": call.name, "input": call.arguments}
        yield {"type": "response.created", "response": {"id": call_id}}
        yield {"type": "response.output_item.done", "output_index": 0, "item": item}
        yield {"type": "response.completed", "response": {"id": call_id}}


APIS = {
    "/v1/messages": Anthropic(),
    ":streamGenerateContent": Gemini(),
    "/chat/completions": ChatCompletions(),
    "/responses": Responses(),
}


class ScriptedModel:
    def __init__(self, script):
        self.turns = []  # the requests that offered tools; others only ask for a title or the like
        self.failure = None
        self.finished = False
        self._script = script

    def __call__(self, http_request):
        api = next((api for end, api in APIS.items() if http_request.path.endswith(end)), None)
        if api is None:
            return Response(404)
        request = json.loads(http_request.body)
        offers_tools = request.get("tools") or isinstance(api, Responses)
        call = self._next_call(api, request) if offers_tools else None
        stream = ""
        for event in api.events(call, uuid.uuid4().hex):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        return Response(200, stream.encode(), {"content-type": "text/event-stream"})

    def _next_call(self, api, request):
        if self.finished:
            return None
        self.turns.append(request)
        try:
            result = text_in(api.results(request)[-1]) if len(self.turns) > 1 else None
            return self._script.send(result)
        except StopIteration:
            self.finished = True
        except Exception as error:  # noqa: BLE001  (the test's own thread raises it)
            self.finished, self.failure = True, error
        return None


@contextmanager
def scripted_model(script):
    """Serve a script. Yields the model, with its `url`."""
    model = ScriptedModel(script)
    with web_server(model) as model.url:
        yield model
    if model.failure:
        raise model.failure
