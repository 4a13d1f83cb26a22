"""All that the model sees, by subject.

The whole list is held to a budget of tokens, so a parameter that its name explains has no
description. Parameters that only Playwright MCP needs, such as `element`, are taken and ignored.
"""
