"""Tools that read files."""

import base64
from typing import Annotated

from anyio.to_thread import run_sync
from mcp.types import AudioContent, BlobResourceContents, EmbeddedResource, ImageContent
from pydantic import Field

from handrail_core import READS_LOCAL, InvalidInputError, Server
from handrail_core.files.workspace import Workspace
from handrail_filesystem.finding import details
from handrail_filesystem.reading import (
    Media,
    Page,
    open_text,
    read_if_small,
    read_media,
    read_page,
    read_tail,
)
from handrail_filesystem.render import listings, pages
from handrail_filesystem.tools.parameters import Count


def add_reading_tools(server: Server, workspace: Workspace) -> None:
    room = server.options.max_output

    @server.tool(annotations=READS_LOCAL)
    async def read_text_file(
        path: str,
        head: Count = 0,
        tail: Count = 0,
        offset: int | None = None,
        limit: Count = 0,
        column: Count = 0,
    ) -> str:
        """Read a text, PDF, docx or xlsx file.

        Whole; its first (head) or last (tail) lines; or limit lines from line offset (from 1;
        negative counts from the end). column continues a cut line.
        """
        if (tail and (head or offset or limit or column)) or (head and limit):
            raise InvalidInputError("give head, or tail, or offset and limit; not a mixture.")
        first, lines = offset or 1, head or limit
        whole = not (offset or lines or tail or column)
        if whole and workspace.is_local and (small := read_if_small(workspace.jail, path, room)):
            return small

        def read() -> str:
            with open_text(workspace.jail, path) as text:
                if tail:
                    return pages.tail_text(read_tail(text, room, tail))
                return pages.page_text(read_page(text, room, first, lines, column), lines)

        return await run_sync(read)

    @server.tool(annotations=READS_LOCAL)
    async def read_multiple_files(paths: Annotated[list[str], Field(min_length=1)]) -> str:
        """Read several text files in one call. One that fails does not stop the others."""

        def read(path: str, share: int) -> Page:
            with open_text(workspace.jail, path) as text:
                return read_page(text, share)

        return await run_sync(pages.several, paths, read, room)

    @server.tool(annotations=READS_LOCAL)
    async def read_media_file(path: str) -> ImageContent | AudioContent | EmbeddedResource:
        """Read an image, a sound or another binary file, of up to 10 MB."""
        return _as_content(await run_sync(read_media, workspace.jail, path))

    @server.tool(annotations=READS_LOCAL)
    async def get_file_info(path: str) -> str:
        """Get a path's type, size, times, permissions, encoding and link target."""
        return listings.details_text(await run_sync(details, workspace.jail, path))


def _as_content(media: Media) -> ImageContent | AudioContent | EmbeddedResource:
    data = base64.b64encode(media.data).decode()
    if media.mime_type.startswith("image/"):
        return ImageContent(data=data, mime_type=media.mime_type)
    if media.mime_type.startswith("audio/"):
        return AudioContent(data=data, mime_type=media.mime_type)
    blob = BlobResourceContents(uri=media.uri, mime_type=media.mime_type, blob=data)
    return EmbeddedResource(resource=blob)
