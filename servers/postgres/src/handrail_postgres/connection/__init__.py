"""From what the user pasted to a read-only transaction on a pooled connection."""
