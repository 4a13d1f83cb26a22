"""The command line that every server has."""

import dataclasses
import functools
import importlib.metadata
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
import click

from handrail_core import sdk  # noqa: F401  (first, so that the SDK is imported the quick way)
from handrail_core.errors import HandrailError, from_os_error
from handrail_core.logs import log_to_stderr
from handrail_core.options import Options
from handrail_core.server import Server
from handrail_core.transports.stdio import serve_stdio


def option(*names: str, **settings: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A `click.option` that can also be set as `MCP_<OPTION>`, and by any `envvar` given."""
    variable = "MCP_" + names[0].removeprefix("--").replace("-", "_").upper()
    variables = [variable, *settings.pop("envvar", ())]
    return click.option(*names, envvar=variables, show_default=True, **settings)


def split_commas(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """A callback for a list that may be repeated, or joined by commas."""
    return tuple(name for value in given for part in value.split(",") if (name := part.strip()))


_SHARED_OPTIONS = (
    option(
        "--transport",
        type=click.Choice(["stdio", "http"], case_sensitive=False),
        default=Options.transport,
        help="How hosts connect. http serves Streamable HTTP at /mcp.",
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
_READ_ONLY = option("--read-only", is_flag=True, help="Hide and refuse every tool that writes.")


def server_command(
    distribution: str, *, writes: bool = False
) -> Callable[[Callable[..., Server]], click.Command]:
    """Make a command from a function that builds a server.

    The function takes the shared `Options` first, then its own click parameters by name. The
    command serves what it returns. A server that `writes` also gets `--read-only`.
    """

    def decorate(build: Callable[..., Server]) -> click.Command:
        version = importlib.metadata.version(distribution)

        @functools.wraps(build)
        def run(**given: Any) -> None:
            shared = given.keys() & {field.name for field in dataclasses.fields(Options)}
            options = Options(version=version, **{name: given.pop(name) for name in shared})
            log_to_stderr(options.log_level, options.secrets)
            try:
                serve(build(options, **given))
            except (HandrailError, OSError) as raised:
                error = from_os_error(raised) if isinstance(raised, OSError) else raised
                message = f"{error.problem} {error.hint}".strip()
                raise click.UsageError(options.secrets.mask(message)) from None

        command = click.command(
            distribution,
            epilog="Each option can also be set in the environment, as MCP_<OPTION>.",
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        )(run)
        for add_option in (*([_READ_ONLY] if writes else []), *_SHARED_OPTIONS):
            add_option(command)
        return click.version_option(version, prog_name=distribution)(command)

    return decorate


def serve(server: Server) -> None:
    """Serve over the transport that the options name, until the host leaves or a signal comes."""
    server.check_tool_filter()
    transport = serve_stdio
    if server.options.remote:
        from handrail_core.transports.http import serve_http  # noqa: PLC0415  (a quicker start)

        transport = serve_http
    anyio.run(transport, server, backend_options={"use_uvloop": sys.platform != "win32"})
