"""The first import of the SDK, and the only module that touches its private names.

`mcp` is pinned below its next minor release for their sake, and tests/shared/test_sdk.py fails
when one of them moves.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, TypeAdapter

__all__ = [
    "InvalidPromptParamsError",
    "MCPServer",
    "ToolAnnotations",
    "drop_tracing",
    "lowlevel_server",
    "registered_tool",
]

_IS_DEFERRED = "_defer_build"


@contextmanager
def _quick_imports() -> Iterator[None]:
    """Start-up is nearly all the SDK's import, which defines some 600 models.

    A conversation uses a few dozen, so each is built at its first use; and the import makes no
    garbage, so the collector need not look for any.
    """
    collecting = gc.isenabled()
    gc.disable()
    BaseModel.model_config["defer_build"] = True
    # Its adapters have no such setting. Should pydantic rename this, they are just built at once.
    as_configured = getattr(TypeAdapter, _IS_DEFERRED, None)
    setattr(TypeAdapter, _IS_DEFERRED, True)
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        setattr(TypeAdapter, _IS_DEFERRED, as_configured)
        gc.freeze()
        if collecting:
            gc.enable()


with _quick_imports():
    from mcp.server import MCPServer, Server
    from mcp.server._otel import OpenTelemetryMiddleware
    from mcp.server.mcpserver.prompts._exceptions import InvalidPromptParamsError
    from mcp.server.mcpserver.tools import Tool
    from mcp.types import ToolAnnotations


def lowlevel_server(server: MCPServer[Any]) -> Server[Any]:
    """`MCPServer` has no public way to run on streams other than its own."""
    return server._lowlevel_server  # noqa: SLF001


def registered_tool(server: MCPServer[Any], name: str) -> Tool | None:
    """Nor a way to reach one tool's schema, or to replace it."""
    return server._tool_manager.get_tool(name)  # noqa: SLF001


def drop_tracing(server: MCPServer[Any]) -> None:
    """Spans that nobody collects still take a tenth of a quick call."""
    kept = [step for step in server.middleware if not isinstance(step, OpenTelemetryMiddleware)]
    server.middleware[:] = kept
