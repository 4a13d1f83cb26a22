"""The command line that every server has."""

import dataclasses
import functools
import gc
import importlib.metadata
import os
import sys
from collections.abc import Callable
from typing import Any

import anyio
import click

from handrail_core.cli_options import OVER_HTTP, READ_ONLY, SHARED, option, split_commas
from handrail_core.errors import HandrailError, from_os_error
from handrail_core.logs import log_to_stderr
from handrail_core.options import Options
from handrail_core.server import Server
from handrail_core.telemetry import export_spans
from handrail_core.transports.stdio import serve_stdio

__all__ = ["option", "serve", "server_command", "split_commas"]

_YOUNG_OBJECTS = 20_000
_EPILOG = (
    "Each option can also be set in the environment, as MCP_<OPTION>. Secrets can be set only"
    " there: MCP_AUTH_TOKEN (bearer tokens for HTTP, joined by commas) and MCP_STATE_KEY (the same"
    " on every replica)."
)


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
            options = _with_secrets(options)
            log_to_stderr(options.log_level, options.secrets)
            export_spans(distribution)
            try:
                serve(build(options, **given))
            except (HandrailError, OSError) as raised:
                error = from_os_error(raised) if isinstance(raised, OSError) else raised
                message = f"{error.problem} {error.hint}".strip()
                raise click.UsageError(options.secrets.mask(message)) from None

        command = click.command(
            distribution,
            epilog=_EPILOG,
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        )(run)
        for add_option in (*([READ_ONLY] if writes else []), *SHARED, *OVER_HTTP):
            add_option(command)
        return click.version_option(version, prog_name=distribution)(command)

    return decorate


def _with_secrets(options: Options) -> Options:
    """Take them out of the environment, where a child process would inherit them."""
    tokens = tuple(os.environ.pop("MCP_AUTH_TOKEN", "").replace(",", " ").split())
    state_key = os.environ.pop("MCP_STATE_KEY", None)
    for secret in (*tokens, state_key):
        options.secrets.add(secret)
    return dataclasses.replace(options, auth_tokens=tokens, state_key=state_key)


def serve(server: Server) -> None:
    """Serve over the transport that the options name, until the host leaves or a signal comes."""
    server.check_tool_filter()
    # What is alive now stays alive, and most of a call's objects die with the call.
    gc.freeze()
    gc.set_threshold(_YOUNG_OBJECTS)
    transport = serve_stdio
    if server.options.remote:
        from handrail_core.transports.http import serve_http  # noqa: PLC0415  (a quicker start)

        transport = serve_http
    anyio.run(transport, server, backend_options={"use_uvloop": sys.platform != "win32"})
