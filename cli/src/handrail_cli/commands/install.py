"""`install`: add a server to a host's file."""

import difflib
import os
import shutil
import sys
import tomllib
from pathlib import Path
from typing import Any

import click

from handrail_cli.hosts.catalog import host_named, known_hosts
from handrail_cli.hosts.files import HostFile, leaves_of
from handrail_cli.origin import find_origin, source_option
from handrail_cli.terminal import Exit, Failure, say
from handrail_cli.values import split_pairs
from handrail_core.arguments import suggest
from handrail_core.redaction import Secrets, names_a_secret

OURS = ("filesystem", "postgres", "browser", "github", "weather", "search")
_TAKE_PATHS = ("--audit-log", "--output-dir", "--user-data-dir", "--storage-state")
_TAKE_PATTERNS = ("--deny", "--tools", "--exclude-tools", "--toolsets", "-m")
# A plain word after one of these is a package or a subcommand, even if a folder has its name.
_TAKE_NAMES = ("uv", "uvx", "npx", "bunx", "docker", "podman", "run", "-y", "--yes", "-i", "--rm")
# Guessed names that different servers would share.
_VAGUE = ("uv", "docker", "podman", "index", "main", "server")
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
    Handrail's, a project's folder, or any command. ARGS go to the server.

    Example: handrail install cursor filesystem ~/notes --read-only
    """
    if not (host := host_named(host_name)):
        raise Failure(
            Exit.USAGE, f"Unknown host {host_name!r}. {suggest(host_name, known_hosts())}"
        )
    if not (path := file or host.file(scope)):
        raise Failure(Exit.USAGE, f"{host_name} has no file for a project.")
    own_name, (command, *arguments) = _command_line(server, list(args), source)
    entry: dict[str, Any] = {"type": "stdio"} if host.typed else {}
    entry |= {"command": command, "args": arguments, "env": dict(split_pairs(env))}

    old = HostFile(path, None, "", {}) if only_print else HostFile.load(path)
    text = old.with_server(host.key, name or own_name, entry)
    if not name and own_name in _VAGUE and text != old.text and old.has(host.key, own_name):
        raise Failure(Exit.USAGE, f"{old.path} has another server named {own_name}. Pass --name.")
    if only_print:
        say(text.rstrip())
    elif text == old.text:
        say(f"{old.path} already has {name or own_name} so.")
    else:
        _show_diff(old, text, entry)
        if not dry_run:
            backup = old.replace(text)
            say(f"Wrote {old.path}.{f' The old one is {backup.name}.' if backup else ''}")
            say(f"Restart the host. To check it: handrail doctor {old.path}")


def _command_line(server: str, args: list[str], source: str | None) -> tuple[str, list[str]]:
    """The server's name, and a command that works from any folder and with a bare PATH."""
    rest = [
        _absolute(arg, before)
        for before, arg in zip([Path(server).stem, *args], args, strict=False)
    ]
    ours = server.lower().removeprefix("mcp-server-").removeprefix("handrail-")
    if ours in OURS:
        origin = find_origin(source).uvx_arguments(ours)
        return ours, [_executable("uvx"), *origin, f"mcp-server-{ours}", *rest]
    if (project := Path(server).expanduser().resolve() / "pyproject.toml").is_file():
        try:
            script = next(iter(tomllib.loads(project.read_text("utf-8"))["project"]["scripts"]))
        except (ValueError, KeyError, StopIteration):
            raise Failure(Exit.FILE, f"{project} has no readable [project.scripts].") from None
        run = [_executable("uv"), "run", "--project", str(project.parent), script]
        return script.removeprefix("mcp-server-"), [*run, *rest]
    # A runner such as npx or python is no name for a server: what it runs is.
    is_runner = Path(server).stem in ("npx", "uvx", "node", "python", "python3")
    named = next((arg for arg in args if is_runner and not arg.startswith("-")), server)
    return Path(named).stem.partition("@")[0], [_executable(server), *rest]


def _executable(name: str) -> str:
    # uv tells the programs that it runs where it is, which need not be on PATH.
    beside_uv = Path(os.environ.get("UV") or sys.executable).parent
    found = shutil.which(os.path.expanduser(name)) or shutil.which(name, path=beside_uv)  # noqa: PTH111
    if not found:
        raise Failure(Exit.USAGE, f"{name!r} is neither on PATH nor one of: {', '.join(OURS)}.")
    return os.path.abspath(found)  # noqa: PTH100  (a link keeps its name, and a venv its python)


def _absolute(argument: str, before: str) -> str:
    """A host starts servers in a folder of its own, and expands no `~`."""
    if argument.startswith("-"):
        option, equals, value = argument.partition("=")
        return f"{option}={_absolute(value, option)}" if equals and value else argument
    path = os.path.expanduser(argument)  # noqa: PTH111  (any text, which need not be a path)
    is_path = argument.startswith(("~", "./", "../")) or before in _TAKE_PATHS
    is_name = argument == "run" or (before in _TAKE_NAMES and not {".", "/"} & set(argument))
    if is_path or (os.path.lexists(path) and not is_name and before not in _TAKE_PATTERNS):
        return os.path.abspath(path)  # noqa: PTH100
    return argument


def _show_diff(old: HostFile, text: str, entry: dict[str, Any]) -> None:
    """With secrets masked: the lines around the change hold other servers' tokens."""
    secrets = Secrets()
    for (*_, field), value in (leaves_of(old.data) | leaves_of(entry)).items():
        if isinstance(value, list):
            secrets.add_from_command(map(str, value))
        elif isinstance(value, str) and names_a_secret(field):
            secrets.add(value)
    names = str(old.path), str(old.path)
    for line in difflib.unified_diff(old.text.splitlines(), text.splitlines(), *names, lineterm=""):
        say(secrets.mask(line), fg=_COLOURS.get(line[:1]))
