"""The tools that read files."""

import base64
from typing import Annotated

from anyio.to_thread import run_sync
from mcp.types import AudioContent, BlobResourceContents, EmbeddedResource, ImageContent
from pydantic import Field

from handrail_core import READS_LOCAL, InvalidInputError, Server
from handrail_core.files.workspace import Workspace
from handrail_filesystem.read.details import read_details
from handrail_filesystem.read.multiple import read_multiple
from handrail_filesystem.read.pages import open_text, read_page, read_tail
from handrail_filesystem.read.whole import Media, read_media
from handrail_filesystem.render import files
from handrail_filesystem.sizes import reply_room
from handrail_filesystem.tools.parameters import Count


def register(server: Server, workspace: Workspace) -> None:
    """Add the tools that read files to the server."""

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

        Read it all, its first (head) or last (tail) lines, or limit lines from line offset (from 1;
        negative counts from the end). column continues a cut line.
        """
        if (tail and (head or offset or limit or column)) or (head and limit):
            raise InvalidInputError("give head, or tail, or offset and limit; not a mixture.")
        max_lines = head or limit

        def read() -> str:
            with open_text(workspace.jail, path) as text:
                if tail:
                    return files.tail_text(read_tail(text, reply_room(), tail))
                page = read_page(text, reply_room(), offset or 1, max_lines, column)
                return files.page_text(page, max_lines)

        return await run_sync(read)

    @server.tool(annotations=READS_LOCAL)
    async def read_multiple_files(paths: Annotated[list[str], Field(min_length=1)]) -> str:
        """Read several text files in one call. One that fails does not stop the others."""
        sections = await run_sync(
            read_multiple, workspace.jail, paths, reply_room(), files.measure_section
        )
        return files.sections_text(sections, len(paths))

    @server.tool(annotations=READS_LOCAL)
    async def read_media_file(path: str) -> ImageContent | AudioContent | EmbeddedResource:
        """Read an image, a sound or another binary file, of up to 10 MB."""
        return _as_content(await run_sync(read_media, workspace.jail, path))

    @server.tool(annotations=READS_LOCAL)
    async def get_file_info(path: str) -> str:
        """Get a path's type, size, times, permissions, encoding and link target."""
        return files.details_text(await run_sync(read_details, workspace.jail, path))


def _as_content(media: Media) -> ImageContent | AudioContent | EmbeddedResource:
    """Wrap a file's bytes in the kind of MCP content that fits their media type."""
    data = base64.b64encode(media.data).decode()
    if media.mime_type.startswith("image/"):
        return ImageContent(data=data, mime_type=media.mime_type)
    if media.mime_type.startswith("audio/"):
        return AudioContent(data=data, mime_type=media.mime_type)
    blob = BlobResourceContents(uri=media.uri, mime_type=media.mime_type, blob=data)
    return EmbeddedResource(resource=blob)
