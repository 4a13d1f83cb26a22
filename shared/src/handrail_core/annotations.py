"""What a tool does to the world. Hosts ask for consent by these, and read-only mode trusts them."""

from handrail_core.sdk import ToolAnnotations

READS_LOCAL = ToolAnnotations(read_only_hint=True, open_world_hint=False)
READS_REMOTE = ToolAnnotations(read_only_hint=True, open_world_hint=True)

# These only add: nothing that was there is lost.
ADDS_LOCAL = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
ADDS_REMOTE = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)

# These may overwrite or remove.
CHANGES_LOCAL = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
CHANGES_REMOTE = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=True)
