"""What a tool does to the world, for `@server.tool(annotations=...)`.

Hosts use these to decide when to ask for consent, and `--read-only` keeps only the tools that read.
"""

from mcp.types import ToolAnnotations

READS_LOCAL = ToolAnnotations(read_only_hint=True, open_world_hint=False)
"""The tool only reads, from a closed source such as a folder or a database."""

READS_REMOTE = ToolAnnotations(read_only_hint=True, open_world_hint=True)
"""The tool only reads, from the outside world, such as a web API."""

ADDS_LOCAL = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
"""The tool adds something locally. Nothing that was there is lost."""

ADDS_REMOTE = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
"""The tool adds something in the outside world. Nothing that was there is lost."""

CHANGES_LOCAL = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
"""The tool may overwrite or remove something locally."""

CHANGES_REMOTE = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=True)
"""The tool may overwrite or remove something in the outside world."""
