"""The tools that read files."""

import base64
from functools import partial
from typing import Annotated

from mcp.types import (
    AudioContent,
    BlobResourceContents,
    ContentBlock,
    EmbeddedResource,
    ImageContent,
    TextContent,
)
from pydantic import Field

from handrail_core import READS_LOCAL, InvalidInputError, Server
from handrail_core.documents import DocumentReader
from handrail_core.files.workspace import Workspace
from handrail_filesystem.read.details import read_details
from handrail_filesystem.read.multiple import read_multiple
from handrail_filesystem.read.pages import Reader, read_page, read_tail
from handrail_filesystem.read.seen import SeenFiles
from handrail_filesystem.read.whole import Media, read_media, read_picture
from handrail_filesystem.render import files
from handrail_filesystem.sizes import reply_room
from handrail_filesystem.tools.parameters import Count, EncodingName, Pages
from handrail_filesystem.turns import Turns


def register(
    server: Server, workspace: Workspace, turns: Turns, seen: SeenFiles, documents: DocumentReader
) -> None:
    """Add the tools that read files to the server."""

    @server.tool(annotations=READS_LOCAL)
    async def read_text_file(
        path: str,
        head: Count = 0,
        tail: Count = 0,
        offset: int | None = None,
        limit: Count = 0,
        column: Count = 0,
        encoding: EncodingName = None,
        pages: Pages = "",
        raw: bool = False,
    ) -> list[str]:
        """Read a text, PDF, Office, OpenDocument, EPUB or notebook file.

        Read it all, its first (head) or last (tail) lines, or limit lines from line offset (from 1;
        negative counts from the end). column continues a cut line. pages picks pages, slides or
        sheets: 2-4,9 or a name. raw gives a notebook's JSON, for editing.
        """
        if (tail and (head or offset or limit or column)) or (head and limit):
            raise InvalidInputError("give head, or tail, or offset and limit; not a mixture.")
        max_lines = head or limit

        choose = partial(read_page, offset=offset or 1, limit=max_lines, column=column)

        def read() -> list[str]:
            reader = Reader(workspace.jail, seen, None if raw else documents)
            lines = partial(read_tail, lines=tail) if tail else choose
            from_end = bool(tail) or (offset or 0) < 0
            page = reader.read(path, reply_room(), lines, encoding, pages, from_end=from_end)
            reader.record(page)
            text = files.tail_text(page) if tail else files.page_text(page, max_lines)
            return files.with_guess_note(page, text)

        return await turns.run("read", [path], read)

    @server.tool(annotations=READS_LOCAL)
    async def read_multiple_files(paths: Annotated[list[str], Field(min_length=1)]) -> str:
        """Read several text files in one call. One that fails does not stop the others."""
        reader = Reader(workspace.jail, seen, documents)
        read = partial(read_multiple, reader, paths, reply_room(), files.measure_section)
        return files.sections_text(await turns.run("read", paths, read), len(paths))

    @server.tool(annotations=READS_LOCAL)
    async def read_media_file(path: str, picture: Count = 0) -> list[ContentBlock]:
        """Read an image, a sound or a PDF. A large image is scaled down.

        picture=N shows page N of a PDF, or another document's picture N.
        """
        read = partial(read_media, workspace.jail, path)
        if picture:
            read = partial(read_picture, workspace.jail, documents, path, picture)
        media = await turns.run("read", [path], read)
        blocks = [] if media.data is None else [_as_content(media)]
        if note := files.media_note(media):
            blocks.append(TextContent(text=note))
        return blocks

    @server.tool(annotations=READS_LOCAL)
    async def get_file_info(path: str) -> str:
        """Get a path's type, size, times, permissions, hash, encoding and link target."""
        details = await turns.run("read", [path], partial(read_details, workspace.jail, path))
        return files.details_text(details)


def _as_content(media: Media) -> ContentBlock:
    """Wrap a file's bytes in the kind of MCP content that fits their media type."""
    sent = media.fitted or media
    data = base64.b64encode(sent.data or b"").decode()
    if sent.mime_type.startswith("image/"):
        return ImageContent(data=data, mime_type=sent.mime_type)
    if sent.mime_type.startswith("audio/"):
        return AudioContent(data=data, mime_type=sent.mime_type)
    blob = BlobResourceContents(uri=media.uri, mime_type=sent.mime_type, blob=data)
    return EmbeddedResource(resource=blob)
