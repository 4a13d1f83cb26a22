"""The index: storing passages, keeping them up to date, and ranking them for a question."""
