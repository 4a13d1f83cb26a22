"""Handrail's core: an MCP server with every guard on, and the parts that tools are made from.

    from handrail_core import READS_LOCAL, Server

    server = Server("notes")

    @server.tool(annotations=READS_LOCAL)
    def count_words(text: str) -> str:
        '''Count the words of a text.'''
        return str(len(text.split()))

    server.run()

The names in `__all__` are the public API. Each is imported when it is first used, so a program
that needs only the errors or the path jail does not wait for the MCP SDK to load.
"""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from handrail_core.annotations import (
        ADDS_LOCAL,
        ADDS_REMOTE,
        CHANGES_LOCAL,
        CHANGES_REMOTE,
        READS_LOCAL,
        READS_REMOTE,
    )
    from handrail_core.calls import current_call
    from handrail_core.cli import server_command
    from handrail_core.errors import (
        ConflictError,
        DeniedError,
        HandrailError,
        InvalidInputError,
        NotFoundError,
        RateLimitedError,
        TimedOutError,
        TooLargeError,
        UnavailableError,
    )
    from handrail_core.http import HttpClient, path_segment
    from handrail_core.options import Options, option
    from handrail_core.output import ReplyBuilder, inert, paged, table
    from handrail_core.sandbox.jail import Jail, Root
    from handrail_core.server import Server

__all__ = [
    "ADDS_LOCAL",
    "ADDS_REMOTE",
    "CHANGES_LOCAL",
    "CHANGES_REMOTE",
    "READS_LOCAL",
    "READS_REMOTE",
    "ConflictError",
    "DeniedError",
    "HandrailError",
    "HttpClient",
    "InvalidInputError",
    "Jail",
    "NotFoundError",
    "Options",
    "RateLimitedError",
    "ReplyBuilder",
    "Root",
    "Server",
    "TimedOutError",
    "TooLargeError",
    "UnavailableError",
    "current_call",
    "inert",
    "option",
    "paged",
    "path_segment",
    "server_command",
    "table",
]

_NAMES_BY_MODULE = {
    "annotations": (
        "ADDS_LOCAL",
        "ADDS_REMOTE",
        "CHANGES_LOCAL",
        "CHANGES_REMOTE",
        "READS_LOCAL",
        "READS_REMOTE",
    ),
    "calls": ("current_call",),
    "cli": ("server_command",),
    "errors": (
        "ConflictError",
        "DeniedError",
        "HandrailError",
        "InvalidInputError",
        "NotFoundError",
        "RateLimitedError",
        "TimedOutError",
        "TooLargeError",
        "UnavailableError",
    ),
    "http": ("HttpClient", "path_segment"),
    "options": ("Options", "option"),
    "output": ("ReplyBuilder", "inert", "paged", "table"),
    "sandbox.jail": ("Jail", "Root"),
    "server": ("Server",),
}

# Hidden from type checkers, which would otherwise accept any misspelled name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Import a public name from the module that defines it."""
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    """List the public names, for completion in an interactive session."""
    return list(__all__)
