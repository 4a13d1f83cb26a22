"""All that the model sees."""

import decimal
from contextlib import aclosing
from typing import Annotated

from pydantic import WithJsonSchema

from handrail_core import (
    READS_LOCAL,
    READS_REMOTE,
    HandrailError,
    Options,
    Server,
    TooLargeError,
    inert,
    paged,
)
from handrail_template.wiki import Wiki

# Asked for as text: a JSON number would arrive rounded to 17 digits.
Number = Annotated[decimal.Decimal, WithJsonSchema({"type": "string"})]


def translate(error: Exception) -> HandrailError | None:
    """Turn a library's exception into the problem, and what to try next."""
    if isinstance(error, decimal.Inexact):
        return TooLargeError("the exact sum has over 28 digits.", "Round the numbers first.")
    return None


def create_server(wiki: Wiki, options: Options | None = None) -> Server:
    """Build the server. A function's name, types and docstring become its tool."""
    server = Server(
        "template", options, translate=translate, lifespan=lambda _: aclosing(wiki.http)
    )

    @server.tool(annotations=READS_LOCAL)
    async def add(a: Number, b: Number) -> str:
        """Add two numbers exactly."""
        return str(decimal.Context(traps=[decimal.Inexact]).add(a, b))

    @server.tool(annotations=READS_REMOTE)
    async def search_articles(query: str, offset: int = 0) -> str:
        """List the 100 wiki articles that match a query best."""
        articles = await wiki.search(query)
        # `inert` keeps outside text from breaking its line, or looking like a note of ours.
        rows = [
            inert(f"{article.title} ({article.description or 'no description'})")
            for article in articles
        ]
        return paged(rows, offset, noun="article") or "No article matches."

    @server.resource("greeting://{name}")
    async def greeting(name: str) -> str:
        """A greeting for someone."""
        return f"Hello, {name}!"

    @server.prompt()
    async def add_up(amounts: str) -> str:
        """Add up a list of amounts."""
        return f"Add these up with the add tool, two at a time: {amounts}"

    return server
