"""The hosts that we know: where each lists its servers, and how it reads that file."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import click

DESKTOP_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
"""What a program that was started from the desktop has, in place of the shell's PATH."""


@dataclass(frozen=True)
class Host:
    """Where a host lists its servers, and how it reads them."""

    user_files: tuple[Path, ...]
    project_file: str | None = None
    key: str = "mcpServers"
    typed: bool = False  # entries name their type
    strict_json: bool = False  # no comments, and no trailing commas
    expands: tuple[str, ...] = ("${VAR}",)
    desktop: bool = False  # it has neither the shell's PATH nor its folder

    def file(self, scope: str | None) -> Path | None:
        """Return the file for a scope, or None if this host has none for it.

        Of the user's possible files, this is the first that exists, or else the first.
        """
        if scope == "project" or (scope is None and self.key == "servers"):
            return Path(self.project_file).absolute() if self.project_file else None
        return next((path for path in self.user_files if path.exists()), self.user_files[0])


def known_hosts() -> dict[str, Host]:
    """Return each host by its name, with the paths that it has on this machine."""
    home = Path.home()
    # Where desktop programs keep settings: Application Support, %APPDATA% or ~/.config.
    settings = Path(click.get_app_dir("x", roaming=True)).parent
    code = settings / "Code/User"
    claude = _moved_by("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    codex = _moved_by("CODEX_HOME", home / ".codex") / "config.toml"
    gemini = _moved_by("GEMINI_CLI_HOME", home) / ".gemini/settings.json"
    return {
        "claude-desktop": Host(
            _claude_desktop_files(settings), strict_json=True, expands=(), desktop=True
        ),
        "claude-code": Host((claude,), ".mcp.json", strict_json=True),
        "cursor": Host((home / ".cursor/mcp.json",), ".cursor/mcp.json"),
        "vscode": Host(
            (code / "mcp.json",), ".vscode/mcp.json", "servers", typed=True, expands=("${VAR}", "~")
        ),
        "cline": Host(_cline_files(code), strict_json=True),
        "codex": Host((codex,), ".codex/config.toml", "mcp_servers", expands=()),
        "gemini": Host((gemini,), ".gemini/settings.json", expands=("${VAR}", "$VAR")),
    }


def _moved_by(variable: str, usual: Path) -> Path:
    """Return the path that a variable names, or the usual one if it is not set."""
    return Path(os.environ.get(variable) or usual).expanduser().absolute()


def _claude_desktop_files(settings: Path) -> tuple[Path, ...]:
    """Return the places where Claude Desktop's file may be."""
    folders = [settings / "Claude"]
    if sys.platform == "win32":  # the Store's build sees its own copy of %APPDATA%
        packages = _moved_by("LOCALAPPDATA", Path.home()) / "Packages"
        folders = [*packages.glob("Claude_*/LocalCache/Roaming/Claude"), *folders]
    return tuple(folder / "claude_desktop_config.json" for folder in folders)


def _cline_files(code: Path) -> tuple[Path, ...]:
    """Return the places where Cline's file may be, the current one first."""
    name, home = "cline_mcp_settings.json", Path.home() / ".cline"
    data = _moved_by("CLINE_DATA_DIR", _moved_by("CLINE_DIR", home) / "data")
    file = _moved_by("CLINE_MCP_SETTINGS_PATH", data / "settings" / name)
    older = home / name, code / "globalStorage/saoudrizwan.claude-dev/settings" / name
    return (file, *older) if file.is_relative_to(home) else (file,)


def host_of(path: Path) -> Host | None:
    """Return the host that a file belongs to, judging by its place or its name."""
    for host in known_hosts().values():
        if path in host.user_files or path.match(host.project_file or host.user_files[0].name):
            return host
    return None


def host_named(text: str) -> Host | None:
    """Return a host by its name as people write it: `VS Code`, `claude_desktop`, `Gemini CLI`."""
    letters = "".join(filter(str.isalpha, text.lower())).removesuffix("cli")
    return {name.replace("-", ""): host for name, host in known_hosts().items()}.get(letters)
