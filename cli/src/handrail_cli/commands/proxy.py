"""`proxy`: sit between a host and an OpenAI-compatible model API."""

import socket
from pathlib import Path

import anyio
import click
import httpx
import uvicorn

from handrail_cli.terminal import say
from handrail_cli.tracing.log import TraceLog
from handrail_cli.tracing.proxy import Proxy
from handrail_core import Options
from handrail_core.http.trust import system_trust
from handrail_core.transports.http.origins import OriginCheck

_TIMEOUT = httpx.Timeout(None, connect=30)  # a model can think for minutes


def _parse_upstream(_: click.Context, __: click.Parameter, text: str) -> httpx.URL:
    """Parse `--upstream`, which must be a plain http or https URL."""
    try:
        url = httpx.URL(text)
    except httpx.InvalidURL as error:
        raise click.BadParameter(str(error)) from None
    if url.scheme not in ("http", "https") or not url.host or url.query:
        raise click.BadParameter("it must be an http or https URL, with no query.")
    return url


@click.command()
@click.option(
    "--upstream", required=True, metavar="URL", callback=_parse_upstream, help="The API's base."
)
@click.option(
    "--log",
    "path",
    default="model.jsonl",
    show_default=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to append to.",
)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8787,
    show_default=True,
    help="On loopback; 0 takes a free one.",
)
def proxy(upstream: httpx.URL, path: Path, port: int) -> None:
    """Log all that passes between a host and a model's API. Give the host the URL that is printed.

    Example: handrail proxy --upstream https://api.openai.com/v1 --log model.jsonl
    """
    log = TraceLog(path)

    async def serve(listener: socket.socket) -> None:
        async with httpx.AsyncClient(verify=system_trust(), timeout=_TIMEOUT) as http:
            config = uvicorn.Config(
                OriginCheck(Proxy(upstream, http, log), Options()),
                lifespan="off",
                ws="none",
                log_level="critical",
                server_header=False,
                date_header=False,
                timeout_graceful_shutdown=2,
            )
            await uvicorn.Server(config).serve([listener])

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise click.BadParameter(f"{error.strerror}. Try 0.", param_hint="--port") from None
    with listener:
        _, port = listener.getsockname()
        base = f"http://127.0.0.1:{port}{upstream.path.rstrip('/')}"
        say(f"Listening on {base}\nLogging to {path}", err=True)
        anyio.run(serve, listener)
