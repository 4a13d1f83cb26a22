"""Packs the servers' sources into the wheel, for `handrail new` to copy."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackServers(BuildHookInterface):
    """Adds `servers/` to the package. A source archive already has it in place."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Tell the builder which files to add."""
        servers = Path(self.root).parent / "servers"
        if servers.is_dir() and version != "editable":
            source_root = "src/" if self.target_name == "sdist" else ""
            build_data["force_include"][str(servers)] = f"{source_root}handrail_cli/servers"
