"""The tools, by subject. Their names and parameters are those of GitHub's own MCP server.

Each subject's `register` function adds its tools to the server. A tool's docstring is the
description that the model reads. `consent` and `parameters` hold what the subjects share.
"""
