"""The ways to name a server on the command line, which the commands that talk to one share."""

import functools
import os
from collections.abc import Awaitable, Callable
from typing import Any

import anyio
import click

from handrail_cli.client.connection import connect
from handrail_cli.client.values import split_headers
from handrail_cli.host_config.entries import Entry, open_host_file, servers_in
from handrail_cli.terminal import Exit, Failure, WithServerCommand
from handrail_core.errors import suggest

timeout_option = click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=120,
    show_default=True,
    metavar="SECONDS",
    help="How long to wait for the start, and for each answer.",
)
_SCHEMES = ("http://", "https://")
_OPTIONS = (
    click.option("--url", help="A server that listens over HTTP, instead of a command."),
    click.option("--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="For --url."),
    click.option("--config", metavar="HOST|FILE", help="A host's file, instead of a command."),
    click.option("--server", metavar="NAME", help="Which server of --config."),
    click.option("--json", "as_json", is_flag=True, help="Print the protocol's own JSON."),
    click.option("--verbose", is_flag=True, help="Show what the server wrote to stderr."),
    timeout_option,
)


def entry_for(command: list[str]) -> Entry:
    """Return the entry for what follows `--`: a URL, or a command with this shell's variables."""
    if command[0].lower().startswith(_SCHEMES):
        return Entry(url=command[0])
    return Entry(command=command[0], args=command[1:], env=dict(os.environ))


def _choose(command: list[str], url: str | None, config: str | None, name: str | None) -> Entry:
    """Return the entry of the server that the command line names."""
    ways_given = [way for way in (command, url, config) if way]
    if len(ways_given) != 1:
        raise click.UsageError("Name the server in one way: -- CMD..., --url or --config.")
    if url and not url.lower().startswith(_SCHEMES):
        raise click.UsageError(
            f"{url!r} is not an http or https URL. A server's command follows --."
        )
    if not config:
        return entry_for([url] if url else command)
    servers = servers_in(open_host_file(config))
    if not name:
        name = next(iter(servers)) if len(servers) == 1 else ""
    if name not in servers:
        raise Failure(Exit.USAGE, f"--server must name one in {config}. {suggest(name, servers)}")
    if problems := servers[name].problems:
        raise Failure(Exit.FILE, f"{name}: {' '.join(problems)}")
    return servers[name].entry


def client_command(work: Callable[..., Awaitable[None]]) -> click.Command:
    """Make a command from a function that takes a connected `Client` first."""

    @functools.wraps(work)
    def run(
        *,
        server_command: list[str],
        url: str | None,
        headers: tuple[str, ...],
        config: str | None,
        server: str | None,
        timeout: float,
        verbose: bool,
        address: str | None = None,
        **own: Any,
    ) -> None:
        entry = _choose(server_command, url or address, config, server)
        entry.headers |= split_headers(headers)

        async def connected() -> None:
            async with connect(entry, timeout, verbose=verbose) as client:
                await work(client, **own)

        anyio.run(connected)

    command = click.command(cls=WithServerCommand)(run)
    for add_option in _OPTIONS:
        add_option(command)
    return command
