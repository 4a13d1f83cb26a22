"""All that the model sees."""

from typing import Annotated

from pydantic import Field

from handrail_core import READS_LOCAL, InvalidInputError, Options, Server
from handrail_core.output import note
from handrail_search import render
from handrail_search.errors import translate
from handrail_search.index.library import Library

_INSTRUCTIONS = (
    "An index of the user's local notes, documents and code. Use it to find what they say on a"
    " topic, when the file or the exact words are not known."
)


def create_server(library: Library, options: Options | None = None) -> Server:
    """Build the server. The library starts indexing when the server starts."""
    server = Server(
        "search",
        options,
        instructions=_INSTRUCTIONS,
        translate=translate,
        lifespan=lambda _: library.running(),
    )

    @server.tool(annotations=READS_LOCAL)
    async def search(
        query: Annotated[str, Field(max_length=10_000)],
        limit: Annotated[int, Field(ge=1, le=100)] = 10,
        path: Annotated[str, Field(description="Only this folder, or glob: *.py, docs/**.")] = "",
    ) -> str:
        """Find the passages of the documents and code that best fit a question or some words.

        Words match in any form, also inside identifiers. Add synonyms; there are no operators.
        """
        if not query.strip():
            raise InvalidInputError("query is empty.", "Give a question, or a few words.")
        found = await library.search(query, limit, path.strip())
        jail = library.workspace.jail
        refusals = [note("Not searched.", str(error)) for error in jail.refused_roots.values()]
        return "\n".join([render.results(found, query, jail.display), *refusals])

    @server.tool(annotations=READS_LOCAL)
    async def read_around(
        path: str,
        line: Annotated[int, Field(ge=1)] = 1,
        before: Annotated[int, Field(ge=0)] = 5,
        after: Annotated[int, Field(ge=0)] = 60,
        pages: Annotated[str, Field(description="Only these pages, slides or sheets: 2-4.")] = "",
    ) -> str:
        """Read the lines around a hit. HTML and documents come as text."""
        return render.lines_around(await library.lines_of(path, pages), line, before, after)

    return server
