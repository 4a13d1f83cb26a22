"""The tools, by subject. Their names and parameters are those of GitHub's own server."""
