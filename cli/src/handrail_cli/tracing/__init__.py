"""Logging what passes between a host and a server or a model, and reading that log."""
