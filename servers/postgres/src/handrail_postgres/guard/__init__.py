"""Decides whether a statement may run: by its grammar, then by all that it can reach."""
