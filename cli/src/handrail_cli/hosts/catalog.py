"""Each host's files. The first of the user's that exists is the one in use; else the first."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import click


@dataclass(frozen=True)
class Host:
    """`key` is the object that holds its servers, and `typed` says that entries name their type."""

    user_files: tuple[Path, ...]
    project_file: str | None = None
    key: str = "mcpServers"
    typed: bool = False

    def file(self, scope: str | None) -> Path | None:
        if scope == "project" or (scope is None and self.key == "servers"):
            return Path(self.project_file).absolute() if self.project_file else None
        return next((path for path in self.user_files if path.exists()), self.user_files[0])


def known_hosts() -> dict[str, Host]:
    home = Path.home()
    # Where desktop programs keep settings: Application Support, %APPDATA% or ~/.config.
    settings = Path(click.get_app_dir("x", roaming=True)).parent
    desktop = [settings / "Claude"]
    if sys.platform == "win32":  # the Store's build sees its own copy of %APPDATA%
        packages = Path(os.environ.get("LOCALAPPDATA", home), "Packages")
        desktop[:0] = packages.glob("Claude_*/LocalCache/Roaming/Claude")
    code = settings / "Code" / "User"
    cline = (
        home / ".cline/data/settings",
        home / ".cline",
        code / "globalStorage/saoudrizwan.claude-dev/settings",
    )
    codex = Path(os.environ.get("CODEX_HOME") or home / ".codex")
    return {
        "claude-desktop": Host(tuple(folder / "claude_desktop_config.json" for folder in desktop)),
        "claude-code": Host((home / ".claude.json",), ".mcp.json"),
        "cursor": Host((home / ".cursor/mcp.json",), ".cursor/mcp.json"),
        "vscode": Host((code / "mcp.json",), ".vscode/mcp.json", "servers", typed=True),
        "cline": Host(tuple(folder / "cline_mcp_settings.json" for folder in cline)),
        "codex": Host((codex / "config.toml",), ".codex/config.toml", "mcp_servers"),
        "gemini": Host((home / ".gemini/settings.json",), ".gemini/settings.json"),
    }


def host_named(text: str) -> Host | None:
    """By its name as people write it: `VS Code`, `claude_desktop`, `Gemini CLI`."""
    letters = "".join(filter(str.isalpha, text.lower())).removesuffix("cli")
    return {name.replace("-", ""): host for name, host in known_hosts().items()}.get(letters)
