"""The tools, resources and prompts that the conformance suite asks for, on our shared layer."""

import io
import json
import wave
from typing import Annotated

import anyio
from mcp import MCPError, types
from mcp.server.mcpserver import Audio, Context, Image
from mcp.server.mcpserver.prompts.base import UserMessage
from pydantic import Field

from handrail_core import InvalidInputError, Server, server_command

PIXEL = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
PICTURE = Image(data=PIXEL, format="png")


def embedded(uri):
    contents = types.TextResourceContents(uri=uri, mime_type="text/plain", text="Embedded.")
    return types.EmbeddedResource(resource=contents)


def silence():
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 80)
    return Audio(data=file.getvalue(), format="wav")


def question(field, kind="string"):
    schema = {"type": "object", "properties": {field: {"type": kind}}, "required": [field]}
    return types.ElicitRequest(
        params=types.ElicitRequestFormParams(message=f"Your {field}?", requested_schema=schema)
    )


def sample():
    message = types.SamplingMessage(role="user", content=types.TextContent(text="Say hello."))
    return types.CreateMessageRequest(
        params=types.CreateMessageRequestParams(messages=[message], max_tokens=50)
    )


def asking(state=None, **requests):
    """A handler that asks until it has every answer."""

    async def handler(context: Context):
        answers = context.input_responses or {}
        if requests.keys() - answers.keys() or context.request_state != state:
            return types.InputRequiredResult(input_requests=requests, request_state=state)
        return f"Hello, state-ok: {answers}"

    return handler


async def two_rounds(context: Context):
    if context.request_state == "second":
        return "Both are answered."
    state, step = ("second", "step2") if context.request_state else ("first", "step1")
    return types.InputRequiredResult(input_requests={step: question("name")}, request_state=state)


async def by_capability(context: Context):
    if context.client_capabilities.sampling:
        return types.InputRequiredResult(input_requests={"greeting": sample()})
    return types.InputRequiredResult(input_requests={"user_name": question("name")})


async def needs_sampling(context: Context):
    if not context.client_capabilities.sampling:
        missing = {"requiredCapabilities": {"sampling": {}}}
        raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "It needs sampling.", missing)
    return "It has sampling."


async def with_progress(context: Context):
    for done in (0, 50, 100):
        await context.report_progress(done, 100)
        await anyio.sleep(0.05)
    return "Done."


async def with_logging(context: Context):
    for stage in ("execution started", "processing data", "execution completed"):
        await context.info(f"Tool {stage}")
        await anyio.sleep(0.05)
    return "Done."


async def with_header(region: Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]):
    return region


async def tools_changed(context: Context):
    await context.notify_tools_changed()
    return "Announced."


async def prompts_changed(context: Context):
    await context.notify_prompts_changed()
    return "Announced."


def fails():
    raise InvalidInputError("this tool always fails.")


ASKS = "test_input_required_result"
TOOLS = {
    "test_simple_text": lambda: "Simple text.",
    "test_image_content": lambda: PICTURE,
    "test_audio_content": silence,
    "test_embedded_resource": lambda: embedded("test://embedded-resource"),
    "test_multiple_content_types": lambda: ["Three kinds:", PICTURE, embedded("test://mixed")],
    "test_error_handling": fails,
    "test_tool_with_progress": with_progress,
    "test_tool_with_logging": with_logging,
    "test_logging_tool": with_logging,
    "test_custom_headers": with_header,
    "test_missing_capability": needs_sampling,
    "test_streaming_elicitation": asking(user_name=question("name")),
    "test_trigger_tool_change": tools_changed,
    "test_trigger_prompt_change": prompts_changed,
    f"{ASKS}_elicitation": asking(user_name=question("name")),
    f"{ASKS}_sampling": asking(capital_question=sample()),
    f"{ASKS}_list_roots": asking(client_roots=types.ListRootsRequest()),
    f"{ASKS}_request_state": asking("kept", confirm=question("ok", "boolean")),
    f"{ASKS}_tampered_state": asking("kept", confirm=question("ok", "boolean")),
    f"{ASKS}_multiple_inputs": asking(
        "kept", user_name=question("name"), greeting=sample(), client_roots=types.ListRootsRequest()
    ),
    f"{ASKS}_multi_round": two_rounds,
    f"{ASKS}_capabilities": by_capability,
}
PROMPTS = {
    "test_simple_prompt": lambda: "A simple prompt.",
    "test_prompt_with_arguments": lambda arg1, arg2: f"arg1='{arg1}', arg2='{arg2}'",
    "test_prompt_with_embedded_resource": lambda resourceUri: UserMessage(embedded(resourceUri)),
    "test_prompt_with_image": lambda: UserMessage(PICTURE.to_image_content()),
    f"{ASKS}_prompt": asking(user_context=question("context")),
}
RESOURCES = {
    "test://static-text": ("text/plain", lambda: "Static text."),
    "test://static-binary": ("image/png", lambda: PIXEL),
    "test://template/{id}/data": ("application/json", lambda id: json.dumps({"id": id})),  # noqa: A006
}


@server_command("handrail-core")
def main(options):
    server = Server("fixtures", options, subscriptions=None)
    for name, tool in TOOLS.items():
        server.tool(name, description="A fixture.")(tool)
    for name, prompt in PROMPTS.items():
        server.prompt(name, description="A fixture.")(prompt)
    for uri, (kind, read) in RESOURCES.items():
        server.resource(uri, name=uri, description="A fixture.", mime_type=kind)(read)

    @server.completion()
    async def complete(*_):
        return types.Completion(values=["paris"])

    return server


if __name__ == "__main__":
    main()
