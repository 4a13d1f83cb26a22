"""An MCP server that drives a browser behind a network boundary.

A tool in `tools/` runs in its caller's `session/`. A session has tabs in a browser that `launch/`
starts, and that connects only through `network/`. `actions/` uses a tab and waits until its page
has settled. Then `dom/` reads the page into an outline, and `render/` turns that into text.
"""
