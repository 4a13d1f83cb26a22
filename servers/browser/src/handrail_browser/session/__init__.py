"""The state of each caller: its tabs, their logs, its refs and its files."""
