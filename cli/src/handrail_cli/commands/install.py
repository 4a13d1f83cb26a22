"""`install`: add a server to a host's file."""

import sys
from pathlib import Path
from typing import Any

import click

from handrail_cli.client.values import split_pairs
from handrail_cli.host_config.catalog import host_named, known_hosts
from handrail_cli.host_config.diff import masked_diff
from handrail_cli.host_config.files import HostFile, leaves_of
from handrail_cli.host_config.launch import command_line, path_for
from handrail_cli.origin import source_option
from handrail_cli.terminal import Exit, Failure, say
from handrail_core.errors import suggest

# Guessed names that different servers would share.
_VAGUE = ("uv", "docker", "podman", "index", "main", "server", "mcp", "mcp-server")
_COLOURS = {"+": "green", "-": "red"}


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("host_name", metavar="HOST")
@click.argument("server")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
@click.option("--name", help="The entry's name.  [default: the server's]")
@click.option("--env", multiple=True, metavar="KEY=VALUE", help="A variable for the server.")
@click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    help="Whose file to change.  [default: user; for VS Code, project]",
)
@click.option("--file", type=click.Path(dir_okay=False, path_type=Path), help="Or this file.")
@click.option("--print", "only_print", is_flag=True, help="Print the entry, and change nothing.")
@click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")
@source_option
def install(
    host_name: str,
    server: str,
    args: tuple[str, ...],
    name: str | None,
    env: tuple[str, ...],
    scope: str | None,
    file: Path | None,
    only_print: bool,
    dry_run: bool,
    source: str | None,
) -> None:
    """Add a server to a host's file, with absolute paths and a backup.

    HOST is claude-desktop, claude-code, cursor, vscode, cline, codex or gemini. SERVER is one of
    Handrail's, a project's folder, or any command. ARGS go to the server; put -- before any that
    this command has too.

    Example: handrail install cursor filesystem ~/notes --read-only
    """
    if not (host := host_named(host_name)):
        raise Failure(
            Exit.USAGE, f"Unknown host {host_name!r}. {suggest(host_name, known_hosts())}"
        )
    if not (path := file or host.file(scope)):
        raise Failure(Exit.USAGE, f"{host_name} has no file for a project.")
    own_name, (command, *arguments) = command_line(server, list(args), source)
    is_vague = not name and own_name in _VAGUE
    name = name or own_name
    old = HostFile(path, None, "", {}) if only_print else HostFile.load(path)
    listed = old.server(host.key, name)
    variables = dict(split_pairs(env))
    if host.desktop and sys.platform != "win32" and ("env", "PATH") not in leaves_of(listed):
        variables = path_for(command) | variables
    entry: dict[str, Any] = {"type": "stdio"} if host.typed else {}
    entry |= {"command": command, "args": arguments, "env": variables}

    text = old.with_server(host.key, name, entry)
    if only_print:
        say(text.rstrip())
    elif text == old.text:
        say(f"{name} is already configured in {old.path}. Nothing was changed.")
    elif listed and is_vague:
        raise Failure(Exit.USAGE, f"{old.path} has another server named {name}. Pass --name.")
    else:
        for line in masked_diff(old, text, entry):
            say(line, fg=_COLOURS.get(line[:1]))
        if not dry_run:
            backup = old.replace(text)
            kept = f" The old one is {backup.name}." if backup else ""
            say(f"Wrote {old.path}.{kept}")
            say(f"Restart the host. To check it: handrail doctor {old.path}")
