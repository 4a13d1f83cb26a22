"""The options that every server has, as click declares them."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from handrail_core.options import Options


def option(*names: str, **settings: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A `click.option` that can also be set as `MCP_<OPTION>`, and by any `envvar` given."""
    variable = "MCP_" + names[0].removeprefix("--").replace("-", "_").upper()
    variables = [variable, *settings.pop("envvar", ())]
    return click.option(*names, envvar=variables, show_default=True, **settings)


def split_commas(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """A callback for a list that may be repeated, or joined by commas."""
    return tuple(name for value in given for part in value.split(",") if (name := part.strip()))


def _check_url(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    if url and not re.fullmatch(r"https?://[\w.:\[\]-]+(/[!$-;=@-~]*)?", url, re.ASCII):
        raise click.BadParameter("it must be an http or https URL, with no query.")
    return url


SHARED = (
    option(
        "--transport",
        type=click.Choice(["stdio", "http", "sse"], case_sensitive=False),
        default=Options.transport,
        help="How hosts connect. http is Streamable HTTP at /mcp; sse is its forerunner, at /sse.",
    ),
    option("--host", default=Options.host, help="The address to listen on over HTTP."),
    option(
        "--port",
        type=click.IntRange(0, 65535),
        default=Options.port,
        help="The port to listen on over HTTP; 0 takes a free one.",
    ),
    option(
        "--max-output",
        type=click.IntRange(min=300),
        default=Options.max_output,
        metavar="BYTES",
        help="The most text in one reply. A longer one says how to get the rest.",
    ),
    option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=Options.timeout,
        metavar="SECONDS",
        help="The deadline of each call.",
    ),
    option(
        "--tools",
        multiple=True,
        callback=split_commas,
        metavar="NAMES",
        help="Offer only these tools: names or globs, joined by commas.",
    ),
    option(
        "--exclude-tools",
        multiple=True,
        callback=split_commas,
        metavar="NAMES",
        help="Offer every tool but these.",
    ),
    option(
        "--audit-log",
        type=click.Path(dir_okay=False, path_type=Path),
        callback=lambda _, __, path: path and path.expanduser().absolute(),
        help="Append a JSON line for each call to this file.",
    ),
    option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        default=Options.log_level,
        help="How much to log on stderr.",
    ),
)
OVER_HTTP = (
    option(
        "--public-url",
        metavar="URL",
        callback=_check_url,
        help="The URL that hosts are given, such as https://mcp.example.com/mcp.",
    ),
    option(
        "--http-hosts",
        multiple=True,
        callback=split_commas,
        metavar="NAMES",
        help="Host names to answer to, beside addresses, localhost and the public URL's.",
    ),
    option(
        "--http-origins",
        multiple=True,
        callback=split_commas,
        metavar="ORIGINS",
        help="Web origins that may call, beside those on loopback and the public URL's.",
    ),
    option(
        "--max-concurrent",
        type=click.IntRange(min=1),
        default=Options.max_concurrent,
        help="The most HTTP requests open at once.",
    ),
    option(
        "--rate-limit",
        type=click.IntRange(min=1),
        default=Options.rate_limit,
        help="The most HTTP requests that one caller may make in a second.",
    ),
    option(
        "--oauth-issuer",
        metavar="URL",
        callback=_check_url,
        help="Accept JWT access tokens from this authorization server.",
    ),
    option("--oauth-audience", help="The audience that tokens must name, if not the public URL."),
    option(
        "--oauth-write-scope",
        default=Options.oauth_write_scope,
        help="The scope that a JWT needs for tools that write.",
    ),
)
READ_ONLY = option("--read-only", is_flag=True, help="Hide and refuse every tool that writes.")
