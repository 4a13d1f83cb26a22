"""The hosts, and the files in which they list their servers."""
