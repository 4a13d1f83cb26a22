"""What the user means by a server: one of Handrail's, a project's folder, or any command."""

import itertools
import os
import re
import shutil
import sys
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from handrail_cli.host_config.catalog import DESKTOP_PATH
from handrail_cli.installing.environments import LAUNCHER, Environment, run_uv, script_in
from handrail_cli.origin import SERVERS, find_origin
from handrail_cli.terminal import Exit, Failure

_LIVE_RESOURCES = ("postgres",)  # its resources are the database's tables
# The variables that can change a server's lists. Most hosts pass on all of the shell's.
_VARIABLE_PREFIXES = {
    "browser": "MCP_,PLAYWRIGHT_",
    "github": "MCP_,GITHUB_",
    "postgres": "MCP_,PG,DATABASE_URL",
}
_TAKE_PATHS = ("--audit-log", "--output-dir", "--user-data-dir", "--storage-state")
_TAKE_PATTERNS = ("--deny", "--tools", "--exclude-tools", "--toolsets", "-m")
# A plain word after one of these is a package or a subcommand, even if a folder has its name.
_TAKE_NAMES = ("uv", "uvx", "npx", "bunx", "docker", "podman", "run", "-y", "--yes", "-i", "--rm")
_RUNNERS = ("npx", "uvx", "node", "python", "python3")
_RUNNERS_OPTIONS = ("--from", "--with", "--python", "--package", "-p", "--index", "--env-file")


@dataclass(frozen=True)
class Installable:
    """A server that can be installed. `environment` holds the launcher that starts `program`."""

    name: str
    program: str
    environment: Environment
    launcher_options: Sequence[str] = ()
    project: Path | None = None

    @property
    def is_handrails(self) -> bool:
        """Whether it is one of Handrail's servers, or a project that may be a copy of one."""
        return self.environment.name != LAUNCHER or self.project is not None

    def install(self, source: str | None) -> None:
        """Install or upgrade all that a launch needs. `source` is where Handrail is."""
        with find_origin(source).packages() as packages:
            self.environment.install(packages)
        if self.project:
            run_uv("sync", "--inexact", "--compile-bytecode", cwd=self.project)


def handrail_server_named(text: str) -> str | None:
    """Return which of Handrail's servers a name such as `mcp-server-weather` means, if any."""
    name = text.lower().removeprefix("mcp-server-").removeprefix("handrail-")
    return name if name in SERVERS else None


def read_project(folder: Path) -> dict[str, Any]:
    """Return the `pyproject.toml` of a server's project, which has at least one script."""
    path = folder / "pyproject.toml"
    try:
        pyproject = tomllib.loads(path.read_text("utf-8-sig"))
    except ValueError as error:
        raise Failure(Exit.FILE, f"{path} cannot be parsed: {error}") from None
    if not pyproject.get("project", {}).get("scripts"):
        raise Failure(Exit.FILE, f"{path} has no [project.scripts].")
    return pyproject


def find_server(server: str, args: list[str]) -> Installable:
    """Return the server that the user named. Nothing is installed yet."""
    if name := handrail_server_named(server):
        environment = Environment(name)
        options = ["--variables", _VARIABLE_PREFIXES.get(name, "MCP_"), "--fixed"]
        if name not in _LIVE_RESOURCES:
            options.append("--fixed-resources")
        return Installable(name, environment.program(f"mcp-server-{name}"), environment, options)
    folder = Path(server).expanduser().resolve()
    if (folder / "pyproject.toml").is_file():
        return _project_in(folder)
    # A runner such as npx or python is no name for a server: what it runs is.
    operands = (
        arg
        for before, arg in itertools.pairwise(["", *args])
        if not arg.startswith("-") and before not in _RUNNERS_OPTIONS
    )
    named = next(operands, server) if Path(server).stem in _RUNNERS else server
    name = Path(named).stem.partition("@")[0]
    return Installable(name, _executable(server), Environment(LAUNCHER))


def _project_in(folder: Path) -> Installable:
    """Return a project's server. It runs from its own environment, so an edit needs no install."""
    script = next(iter(read_project(folder)["project"]["scripts"]))
    workspace = Path(run_uv("workspace", "dir", cwd=folder).strip())
    program = script_in(workspace / os.environ.get("UV_PROJECT_ENVIRONMENT", ".venv"), script)
    source = folder / "src" if (folder / "src").is_dir() else folder
    name = script.removeprefix("mcp-server-")
    return Installable(name, program, Environment(LAUNCHER), ("--source", str(source)), folder)


def absolute_arguments(server: str, args: list[str]) -> list[str]:
    """Return a server's arguments in a form that works from any folder."""
    pairs = itertools.pairwise([Path(server).stem, *args])
    return [_absolute(arg, before) for before, arg in pairs]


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


def path_for(server: Installable) -> dict[str, str]:
    """Return the PATH variable that a script such as npx needs to find its interpreter.

    The result is empty if the desktop's own PATH is enough.
    """
    if server.is_handrails:
        return {}
    with Path(server.program).open("rb") as file:
        script = re.match(rb"#! ?/usr/bin/env +(\w[\w.]*)", file.read(100))
    found = shutil.which(script[1].decode()) if script else None
    if not found or str(Path(found).parent) in DESKTOP_PATH.split(":"):
        return {}
    return {"PATH": f"{Path(found).absolute().parent}:{DESKTOP_PATH}"}
