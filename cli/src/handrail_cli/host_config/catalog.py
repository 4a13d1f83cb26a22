"""The hosts that we know: how each one reads its list of servers, and how long it waits."""

from dataclasses import dataclass
from pathlib import Path

from handrail_cli.terminal import Exit, Failure
from handrail_core.errors import suggest
from handrail_core.host_files import HostFiles, host_files

DESKTOP_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
"""What a program that was started from the desktop has, in place of the shell's PATH."""


@dataclass(frozen=True)
class Host:
    """How a host reads its list of servers."""

    name: str = ""
    key: str = "mcpServers"
    strict_json: bool = False  # no comments, and no trailing commas
    expands: tuple[str, ...] = ("${VAR}",)
    desktop: bool = False  # it has neither the shell's PATH nor its folder
    passes_on_variables: bool = True  # a server gets all of the host's own
    start_seconds: float | None = None  # how long it waits for the tools, if that is short

    @property
    def files(self) -> HostFiles:
        """Where its lists may be on this machine."""
        return host_files()[self.name]

    def file(self, scope: str | None) -> Path | None:
        """Return the file for a scope, or None if this host has none for it.

        Of several possible files, this is the first that exists, or else the first.
        """
        if scope == "project" or (scope is None and self.name == "vscode"):
            paths = [Path(name).absolute() for name in self.files.project]
        else:
            paths = list(self.files.user)
        existing = [path for path in paths if path.exists()]
        return next(iter(existing or paths), None)

    def is_project_file(self, path: Path) -> bool:
        """Return whether a file is a project's list, which is likely to be committed."""
        return path not in self.files.user and any(map(path.match, self.files.project))


HOSTS = {
    host.name: host
    for host in (
        Host(
            "claude-desktop", strict_json=True, expands=(), desktop=True, passes_on_variables=False
        ),
        Host("claude-code", strict_json=True),
        Host("cursor"),
        Host("vscode", "servers", expands=("${VAR}", "~")),
        Host("cline", strict_json=True, expands=(), start_seconds=10),
        Host("codex", "mcp_servers", expands=(), passes_on_variables=False, start_seconds=1),
        Host("gemini", expands=("${VAR}", "$VAR")),
        Host("opencode", "mcp", expands=("{env:VAR}",)),
    )
}


def host_of(path: Path) -> Host | None:
    """Return the host that a file belongs to, judging by its place or its name."""
    for host in HOSTS.values():
        user, project = host.files
        if path in user or any(map(path.match, project or [user[0].name])):
            return host
    return None


def host_named(text: str) -> Host | None:
    """Return a host by its name as people write it: `VS Code`, `claude_desktop`, `Gemini CLI`."""
    letters = "".join(filter(str.isalpha, text.lower())).removesuffix("cli")
    return {name.replace("-", ""): host for name, host in HOSTS.items()}.get(letters)


def choose_file(host_name: str, scope: str | None, file: Path | None) -> tuple[Host, Path]:
    """Return the host and the file that a command line names."""
    if not (host := host_named(host_name)):
        raise Failure(Exit.USAGE, f"Unknown host {host_name!r}. {suggest(host_name, HOSTS)}")
    if not (path := file or host.file(scope)):
        raise Failure(Exit.USAGE, f"{host_name} has no file for a project.")
    return host, path.expanduser().absolute()
