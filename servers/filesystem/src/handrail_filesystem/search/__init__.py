"""Walks folders, to list them, build their trees, find names and search inside files."""
