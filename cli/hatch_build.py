"""Packs the servers' sources into the wheel for `new`, and the tested versions for `install`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackServers(BuildHookInterface):
    """Adds `servers/` and `constraints.txt` to the package. A source archive already has them."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Tell the builder which files to add."""
        source_root = "src/" if self.target_name == "sdist" else ""
        for name in ("servers", "constraints.txt"):
            path = Path(self.root).parent / name
            if path.exists() and version != "editable":
                build_data["force_include"][str(path)] = f"{source_root}handrail_cli/{name}"
