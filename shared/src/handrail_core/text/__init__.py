"""Text as users save it: decoding, editing, and characters that cannot be seen."""
