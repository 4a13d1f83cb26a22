"""All that the model sees."""

import decimal
from typing import Annotated

from pydantic import WithJsonSchema

from handrail_core import READS_LOCAL, HandrailError, Options, Server, TooLargeError

# Asked for as text: a JSON number would arrive rounded to 17 digits.
Number = Annotated[decimal.Decimal, WithJsonSchema({"type": "string"})]


def translate(error: Exception) -> HandrailError | None:
    """Turn a library's exception into the problem, and what to try next."""
    if isinstance(error, decimal.Inexact):
        return TooLargeError("the exact sum has over 28 digits.", "Round the numbers first.")
    return None


def create_server(options: Options | None = None) -> Server:
    server = Server("template", options, translate=translate)

    @server.tool(annotations=READS_LOCAL)
    async def add(a: Number, b: Number) -> str:
        """Add two numbers exactly."""
        return str(decimal.Context(traps=[decimal.Inexact]).add(a, b))

    @server.resource("greeting://{name}")
    async def greeting(name: str) -> str:
        """A greeting for someone."""
        return f"Hello, {name}!"

    @server.prompt()
    async def add_up(amounts: str) -> str:
        """Add up a list of amounts."""
        return f"Add these up with the add tool, two at a time: {amounts}"

    return server
