"""The tools of several servers, as a model sees and calls them."""

import json
import re
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import Any, Self

from mcp import Client, MCPError
from mcp.types import Tool
from pydantic_core import from_json

from handrail_cli.client.connection import list_all
from handrail_cli.client.content import result_text
from handrail_cli.terminal import preview, say
from handrail_core.errors import suggest

_MAX_NAME_CHARS = 64

Approve = Callable[[], Awaitable[bool]]


class Toolbox:
    """Calls tools for a model. A failure comes back as text, for the model to read and correct."""

    def __init__(self, tools: dict[str, tuple[Client, Tool]], approve: Approve) -> None:
        self._tools = tools
        self._approve = approve

    @classmethod
    async def of(cls, clients: dict[str, Client], approve: Approve) -> Self:
        """Collect every server's tools.

        A name that two servers share gets the server's in front.
        """
        found = [
            (server, client, tool)
            for server, client in clients.items()
            if client.server_capabilities.tools
            for tool in await list_all(client.list_tools, "tools")
        ]
        offered = Counter(tool.name for _, _, tool in found)
        tools: dict[str, tuple[Client, Tool]] = {}
        for server, client, tool in found:
            name = tool.name if offered[tool.name] == 1 else f"{server}__{tool.name}"
            name = re.sub(r"[^A-Za-z0-9_-]", "_", name)[-_MAX_NAME_CHARS:]
            if name in tools:  # a number replaces its start, so that it gets no longer
                name = f"{len(tools)}_{name[8:]}"
            tools[name] = client, tool
        return cls(tools, approve)

    def definitions(self) -> list[dict[str, Any]]:
        """Return each tool as a model API describes a function."""
        return [
            {"name": name, "description": tool.description or "", "parameters": tool.input_schema}
            for name, (_, tool) in self._tools.items()
        ]

    async def call(self, name: str, written_arguments: str) -> str:
        """Call a tool with the JSON that the model wrote, and show the user how it went."""
        outcome = await self._try(name, written_arguments)
        say(f"  ← {preview(outcome, 200)}", err=True, dim=True)
        return outcome

    async def _try(self, name: str, written_arguments: str) -> str:
        """Check the call, ask the user, and run it. Return its text or its error."""
        if name not in self._tools:
            return f"Error: there is no tool {name!r}. {suggest(name, self._tools)}"
        try:
            # Unlike `json`, this refuses what could not be sent on: NaN, and half a character.
            arguments = from_json(written_arguments.encode() or b"{}", allow_inf_nan=False)
        except ValueError as error:
            return f"Error: the arguments are not JSON: {error}"
        if not isinstance(arguments, dict):
            return "Error: the arguments must be a JSON object."
        # In full: this is what the user says yes to.
        say(f"  → {name} {json.dumps(arguments, ensure_ascii=False)}", err=True, fg="cyan")
        if not await self._approve():
            return "Error: the user did not allow this call."
        client, tool = self._tools[name]
        try:
            result = await client.call_tool(tool.name, arguments)
        except (MCPError, RuntimeError, ValueError) as error:
            return f"Error: {error}"
        text = result_text(result)
        return f"Error: {text}" if result.is_error else text
