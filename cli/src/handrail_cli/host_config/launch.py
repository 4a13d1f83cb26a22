"""Turns what the user calls a server into a command that a host can start."""

import itertools
import os
import re
import shutil
import sys
import tomllib
from pathlib import Path

from handrail_cli.host_config.catalog import DESKTOP_PATH
from handrail_cli.origin import SERVERS, find_origin
from handrail_cli.terminal import Exit, Failure

_TAKE_PATHS = ("--audit-log", "--output-dir", "--user-data-dir", "--storage-state")
_TAKE_PATTERNS = ("--deny", "--tools", "--exclude-tools", "--toolsets", "-m")
# A plain word after one of these is a package or a subcommand, even if a folder has its name.
_TAKE_NAMES = ("uv", "uvx", "npx", "bunx", "docker", "podman", "run", "-y", "--yes", "-i", "--rm")
_RUNNERS = ("npx", "uvx", "node", "python", "python3")
_RUNNERS_OPTIONS = ("--from", "--with", "--python", "--package", "-p", "--index", "--env-file")


def command_line(server: str, args: list[str], source: str | None) -> tuple[str, list[str]]:
    """Return a name for the server, and a command that works from any folder with a bare PATH."""
    pairs = itertools.pairwise([Path(server).stem, *args])
    rest = [_absolute(arg, before) for before, arg in pairs]
    ours = server.lower().removeprefix("mcp-server-").removeprefix("handrail-")
    if ours in SERVERS:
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
    operands = (
        arg
        for before, arg in itertools.pairwise(["", *args])
        if not arg.startswith("-") and before not in _RUNNERS_OPTIONS
    )
    named = next(operands, server) if Path(server).stem in _RUNNERS else server
    return Path(named).stem.partition("@")[0], [_executable(server), *rest]


def _executable(name: str) -> str:
    """Return the absolute path of a program."""
    # uv tells the programs that it runs where it is, which need not be on PATH.
    beside_uv = Path(os.environ.get("UV") or sys.executable).parent
    found = shutil.which(os.path.expanduser(name)) or shutil.which(name, path=beside_uv)  # noqa: PTH111
    if not found:
        raise Failure(Exit.USAGE, f"{name!r} is neither on PATH nor one of: {', '.join(SERVERS)}.")
    return os.path.abspath(found)  # noqa: PTH100  (a link keeps its name, and a venv its python)


def _absolute(argument: str, before: str) -> str:
    """Make an argument absolute if it is a path. `before` is the argument before it.

    A host starts servers in a folder of its own, and does not expand `~`.
    """
    if argument.startswith("-"):
        option, equals, value = argument.partition("=")
        return f"{option}={_absolute(value, option)}" if equals and value else argument
    path = os.path.expanduser(argument)  # noqa: PTH111  (any text, which need not be a path)
    is_path = argument.startswith(("~", "./", "../")) or before in _TAKE_PATHS
    is_name = argument == "run" or (before in _TAKE_NAMES and not {".", "/"} & set(argument))
    if is_path or (os.path.lexists(path) and not is_name and before not in _TAKE_PATTERNS):
        return os.path.abspath(path)  # noqa: PTH100
    return argument


def path_for(command: str) -> dict[str, str]:
    """Return the PATH variable that a script such as npx needs to find its interpreter.

    The result is empty if the desktop's own PATH is enough.
    """
    with Path(command).open("rb") as file:
        script = re.match(rb"#! ?/usr/bin/env +(\w[\w.]*)", file.read(100))
    found = shutil.which(script[1].decode()) if script else None
    if not found or str(Path(found).parent) in DESKTOP_PATH.split(":"):
        return {}
    return {"PATH": f"{Path(found).absolute().parent}:{DESKTOP_PATH}"}
