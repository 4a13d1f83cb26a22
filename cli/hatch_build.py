"""Packs servers/template into the wheel, so that the template exists once in the repository."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackTemplate(BuildHookInterface):
    """A wheel that is built from the source archive finds the template already in place."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        template = Path(self.root).parent / "servers" / "template"
        if template.is_dir() and version != "editable":
            source_root = "src/" if self.target_name == "sdist" else ""
            build_data["force_include"][str(template)] = f"{source_root}handrail_cli/template"
