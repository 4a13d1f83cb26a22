"""Talking to a server through the SDK's client."""

import os
import sys
import sysconfig
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from handrail_core.testing import call, refused, text_of

__all__ = [
    "REPOSITORY",
    "Launch",
    "call",
    "executable",
    "installed",
    "over_http",
    "refused",
    "text_of",
]

REPOSITORY = Path(__file__).parents[2]


@dataclass
class Launch:
    """How to start a server on a backend that is ready, and one call that reaches it.

    Each server's `tests/<name>/launch.py` has a context manager `launch(folder)` that yields one.
    """

    tool: str
    arguments: dict
    expected: str
    args: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)


def executable(name):
    """A script installed in the environment that runs the tests, or in `HANDRAIL_PROGRAMS`."""
    folder = os.environ.get("HANDRAIL_PROGRAMS") or sysconfig.get_path("scripts")
    return str(Path(folder, f"{name}.exe" if name and sys.platform == "win32" else name))


def installed(server, *args, env=None, **client_options):
    """A client of the installed `mcp-server-<server>`, over stdio."""
    command = executable(f"mcp-server-{server}")
    parameters = StdioServerParameters(command=command, args=[str(arg) for arg in args], env=env)
    return Client(parameters, **client_options)


@asynccontextmanager
async def over_http(url, token=None, **client_options):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60) as http,
        Client(streamable_http_client(url, http_client=http), **client_options) as client,
    ):
        yield client
