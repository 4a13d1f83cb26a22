"""Helpers for testing a server through the SDK's client.

async with Client(create_server()) as client:
    assert await call(client, "add", a=1, b=2) == "3"
    assert "should be" in await refused(client, "add", a="one", b=2)
"""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from mcp import Client
from mcp.types import CallToolResult, TextContent

from handrail_core.output import ends_with_continuation


def text_of(result: CallToolResult) -> str:
    """Return the text blocks of a result, joined by line ends."""
    return "\n".join(block.text for block in result.content if isinstance(block, TextContent))


async def call(client: Client, tool: str, /, **arguments: Any) -> str:
    """Call a tool and return its text. The test fails if the call does."""
    result = await client.call_tool(tool, arguments)
    if result.is_error:
        raise AssertionError(f"{tool} failed: {text_of(result)}")
    return text_of(result)


async def refused(client: Client, tool: str, /, **arguments: Any) -> str:
    """Call a tool and return its error's text. The test fails if the call succeeds."""
    result = await client.call_tool(tool, arguments)
    if not result.is_error:
        raise AssertionError(f"{tool} was not refused: {text_of(result)}")
    return text_of(result)


async def read_pages(client: Client, tool: str, /, **arguments: Any) -> list[str]:
    """Call a tool and follow its notes to the end, as a model would.

    Returns each page without the note that says how to continue.
    """
    pages = []
    text = await call(client, tool, **arguments)
    while ends_with_continuation(text):
        body, _, note = text.rstrip().rpartition("\n")
        pages.append(body)
        text = await call(client, tool, **arguments | next_arguments(note))
    return [*pages, text]


def next_arguments(note: str) -> dict[str, int | str]:
    """Return the arguments that a note such as `[... Continue with offset=40.]` names."""
    named = note.rpartition("Continue with ")[2].removesuffix(".]")
    pairs = re.findall(r"(\w+)=([^,]+)", named)
    return {name: int(value) if value.isdecimal() else value.strip('"') for name, value in pairs}


@contextmanager
def fake_api(respond: Callable[[str, dict[str, str]], Any]) -> Iterator[str]:
    """Serve a web API on loopback, and yield its base URL.

    `respond` gets the path and the query of each GET request. It returns the value to send as
    JSON, or None for a 404.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            url = urlsplit(self.path)
            value = respond(url.path, dict(parse_qsl(url.query)))
            self.send_response(HTTPStatus.NOT_FOUND if value is None else HTTPStatus.OK)
            self.end_headers()
            self.wfile.write(json.dumps(value).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
