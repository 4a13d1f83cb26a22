"""Where each host keeps its list of servers, on Linux, macOS and Windows.

The `handrail` command writes these files, and the sandbox protects them. Both read this one table.
"""

import os
import sys
from pathlib import Path
from typing import NamedTuple


class HostFiles(NamedTuple):
    """The files in which one host lists its servers."""

    user: tuple[Path, ...]
    """Where the user's own list may be on this machine, the preferred place first."""
    project: tuple[str, ...] = ()
    """Where a project's list may be, relative to the project, the preferred place first."""


def host_files() -> dict[str, HostFiles]:
    """Return each host's files by the host's name, as the environment places them."""
    home = Path.home()
    code = _desktop_settings() / "Code/User"
    claude = _moved_by("CLAUDE_CONFIG_DIR", home) / ".claude.json"
    codex = _moved_by("CODEX_HOME", home / ".codex") / "config.toml"
    gemini = _moved_by("GEMINI_CLI_HOME", home) / ".gemini/settings.json"
    return {
        "claude-desktop": HostFiles(_claude_desktop_files()),
        "claude-code": HostFiles((claude,), (".mcp.json",)),
        "cursor": HostFiles((home / ".cursor/mcp.json",), (".cursor/mcp.json",)),
        "vscode": HostFiles((code / "mcp.json",), (".vscode/mcp.json",)),
        "cline": HostFiles(_cline_files(code)),
        "codex": HostFiles((codex,), (".codex/config.toml",)),
        "gemini": HostFiles((gemini,), (".gemini/settings.json",)),
        "opencode": HostFiles(_opencode_files(), ("opencode.json", "opencode.jsonc")),
    }


def _moved_by(variable: str, usual: Path) -> Path:
    """Return the path that a variable names, or the usual one if it is empty or not set."""
    return Path(os.environ.get(variable) or usual).expanduser().absolute()


def _desktop_settings() -> Path:
    """Return the folder in which desktop programs keep their settings."""
    if sys.platform == "win32":
        return _moved_by("APPDATA", Path.home() / "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support"
    return _moved_by("XDG_CONFIG_HOME", Path.home() / ".config")


def _claude_desktop_files() -> tuple[Path, ...]:
    """Return the places where Claude Desktop's file may be."""
    folders = [_desktop_settings() / "Claude"]
    if sys.platform == "win32":  # the Store's build sees its own copy of %APPDATA%
        packages = _moved_by("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages"
        folders = [*packages.glob("Claude_*/LocalCache/Roaming/Claude"), *folders]
    return tuple(folder / "claude_desktop_config.json" for folder in folders)


def _cline_files(code: Path) -> tuple[Path, ...]:
    """Return the places where Cline's file may be, the current one first."""
    name = "cline_mcp_settings.json"
    home = Path.home() / ".cline"
    data = _moved_by("CLINE_DATA_DIR", _moved_by("CLINE_DIR", home) / "data")
    file = _moved_by("CLINE_MCP_SETTINGS_PATH", data / "settings" / name)
    older = home / name, code / "globalStorage/saoudrizwan.claude-dev/settings" / name
    return (file, *older) if file.is_relative_to(home) else (file,)


def _opencode_files() -> tuple[Path, ...]:
    """Return the places where opencode's file may be. It uses `~/.config` on every system."""
    folder = _moved_by("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    usual = tuple(folder / name for name in ("opencode.json", "opencode.jsonc", "config.json"))
    preferred = _moved_by("OPENCODE_CONFIG", usual[0])
    return usual if preferred in usual else (preferred, *usual)
