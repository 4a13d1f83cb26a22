"""A browser for models, behind a network boundary.

A call goes from `tools/` to its caller's `session`, which has `tabs` in a `chromium` that
connects only through `network/`. `actions` and `navigation` work a tab, and `settle` waits for
what follows. Then `capture` reads an `outline` with the scripts in `page/`, `render/` makes text
of it, and `replies` says what has changed.
"""
