"""All that the model sees, by subject.

Each module has `register`, apart from two that they all use: `in_session` and `replies`.

The tool list has a budget of tokens, so a parameter whose name explains it has no description.
Parameters that only Playwright MCP needs, such as `element`, are accepted and ignored.
"""
