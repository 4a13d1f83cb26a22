"""A client of any server, which explains a failure in one sentence."""

import logging
import math
import os
import re
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import IO, Any
from urllib.parse import urlsplit

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client import Transport
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, REQUEST_TIMEOUT

from handrail_cli.host_config.entries import Entry
from handrail_cli.terminal import Exit, Failure, say
from handrail_core.redaction import Secrets

# A runner such as uvx or npx cannot download its package without these, where they are set.
_NETWORK_VARIABLES = re.compile(
    r"SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(HTTPS?|NO)_PROXY", re.IGNORECASE
)
_MAX_STDERR_BYTES = 2_000


@asynccontextmanager
async def connect(
    entry: Entry, timeout: float, *, verbose: bool = False, **client_options: Any
) -> AsyncIterator[Client]:
    """Yield a client that is connected to a server, or raise a `Failure` that says why not.

    The server's stderr goes to a file, since it could control the terminal. It is shown, made
    harmless, after a failure or with `verbose`.
    """
    logging.getLogger("mcp").addHandler(logging.NullHandler())  # or the SDK prints tracebacks
    with tempfile.TemporaryFile("a+", errors="replace") as stderr:
        is_open = False
        try:
            async with AsyncExitStack() as stack:
                starting = stack.enter_context(anyio.move_on_after(timeout))
                transport = await _transport(entry, stderr, stack)
                client = Client(transport, read_timeout_seconds=timeout, **client_options)
                await stack.enter_async_context(client)
                starting.deadline = math.inf
                is_open = True
                yield client
            if not is_open:
                raise TimeoutError  # noqa: TRY301
        except Exception as raised:  # noqa: BLE001  (it is raised again, or explained)
            error = innermost(raised)
            if is_open and not isinstance(error, MCPError | httpx2.HTTPError | ValueError):
                raise error from None  # it came from the caller's block
            raise _explain(error, entry, timeout, _tail(stderr), is_open=is_open) from None
        finally:
            if verbose:
                stderr.seek(0)
                say(stderr.read().rstrip(), err=True, dim=True)


def innermost(error: BaseException) -> BaseException:
    """Return the first real exception inside nested exception groups."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error


async def _transport(entry: Entry, stderr: IO[str], stack: AsyncExitStack) -> Transport:
    """Choose the transport for an entry: stdio, SSE or Streamable HTTP."""
    if entry.command:
        network = {
            name: value for name, value in os.environ.items() if _NETWORK_VARIABLES.fullmatch(name)
        }
        parameters = StdioServerParameters(
            command=entry.command, args=entry.args, env=network | entry.env, cwd=entry.cwd
        )
        return stdio_client(parameters, errlog=stderr)  # type: ignore[arg-type]
    if entry.type == "sse" or urlsplit(entry.url).path.rstrip("/").endswith("/sse"):
        return sse_client(entry.url, entry.headers)

    async def refuse_on_auth(response: httpx2.Response) -> None:
        """Raise on 401 and 403, which the SDK would report like any other error."""
        if response.status_code in (401, 403):
            await response.aread()
            response.raise_for_status()

    http = httpx2.AsyncClient(
        headers=entry.headers,
        timeout=httpx2.Timeout(30, read=None),
        event_hooks={"response": [refuse_on_auth]},
    )
    return streamable_http_client(entry.url, http_client=await stack.enter_async_context(http))


def _tail(stderr: IO[str]) -> str:
    """Return the end of what the server wrote to stderr."""
    stderr.seek(max(0, os.fstat(stderr.fileno()).st_size - _MAX_STDERR_BYTES))
    return stderr.read().strip()


def _explain(
    error: BaseException, entry: Entry, timeout: float, stderr: str, *, is_open: bool
) -> Failure:
    """Turn an error into a failure that says what happened. `is_open` means it had connected."""
    code = error.code if isinstance(error, MCPError) else None
    if is_open and code not in (None, CONNECTION_CLOSED, REQUEST_TIMEOUT):
        return Failure(Exit.FAILED, f"{error} (error {code})")
    if isinstance(error, TimeoutError) or code == REQUEST_TIMEOUT:
        reason = f"it did not answer in {timeout:g} s. Is it an MCP server? --timeout waits longer."
    elif isinstance(error, OSError) and entry.command:
        reason = f"{error.strerror}. Check the command, and its directory if it has one."
    elif isinstance(error, httpx2.HTTPStatusError):
        reason = _describe_refusal(error.response)
    elif code == CONNECTION_CLOSED and entry.command:
        reason = "it exited before it answered."
    else:
        reason = str(error.__cause__ or error) or type(error).__name__
    secrets = Secrets()
    entry.register_secrets(secrets)
    from_stderr = f"\nIts last words:\n{stderr}" if stderr else ""
    return Failure(
        Exit.UNREACHABLE, secrets.mask(f"{entry.command or entry.url}: {reason}{from_stderr}")
    )


def _describe_refusal(response: httpx2.Response) -> str:
    """Describe an HTTP refusal, with the server's own message if it sent one."""
    reason = f"it answered {response.status_code} {response.reason_phrase}."
    with suppress(ValueError, LookupError, TypeError, httpx2.ResponseNotRead):
        reason += f" {response.json()['error']['message']}"
    needs_token = response.status_code == httpx2.codes.UNAUTHORIZED
    return f"{reason} A token goes in an Authorization header." if needs_token else reason


async def list_all(list_page: Callable[..., Awaitable[Any]], field: str) -> list[Any]:
    """Return the items of every page of one of a server's lists. `field` holds them in a page."""
    items = []
    cursor = None
    # The last page's cursor is None, like the first's. This also ends a list that goes in circles.
    seen: set[str | None] = set()
    while cursor not in seen:
        seen.add(cursor)
        page = await list_page(cursor=cursor)
        items += getattr(page, field)
        cursor = page.next_cursor
    return items
