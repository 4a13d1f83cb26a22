"""Files as resources, for a user to attach, with completion of their paths."""

import mimetypes
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePath
from typing import Any

from anyio.to_thread import run_sync
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver import Context, ResourceSecurity
from mcp.types import Completion, CompletionArgument, InputRequiredResult, ResourceTemplateReference
from pydantic import AnyUrl

from handrail_core import Server
from handrail_core.files.workspace import Workspace
from handrail_filesystem.finding import completions
from handrail_filesystem.reading import read_whole
from handrail_filesystem.render import listings

TEMPLATE = "file:///{+path}"


class FileServer(Server):
    """The SDK gives all that a template serves one media type, and files each have their own."""

    async def read_resource(
        self, uri: AnyUrl | str, context: Context[Any, Any] | None = None
    ) -> Iterable[ReadResourceContents] | InputRequiredResult:
        contents = await super().read_resource(uri, context)
        if isinstance(contents, InputRequiredResult):
            return contents
        return [replace(part, mime_type=_media_type(str(uri), part.content)) for part in contents]


def _media_type(uri: str, content: str | bytes) -> str:
    guess = mimetypes.guess_type(uri)[0] or "application/octet-stream"
    is_textual = guess.startswith("text/") or guess.endswith(("json", "xml"))
    return guess if isinstance(content, bytes) or is_textual else "text/plain"


def add_resources(server: Server, workspace: Workspace) -> None:
    def read(path: str) -> str | bytes:
        if not workspace.is_folder(path):
            return read_whole(workspace.jail, path)
        with workspace.walk(path) as walker:
            return listings.directory(walker, 0, server.options.max_output)

    # The SDK's own checks of a path are left to the jail.
    @server.resource(TEMPLATE, security=ResourceSecurity(exempt_params={"path"}))
    async def file(path: str) -> str | bytes:
        """A file in the allowed directories, or the listing of a directory."""
        return await run_sync(read, path if PurePath(path).is_absolute() else "/" + path)

    def add_root(root: PurePath) -> None:
        @server.resource(root.as_uri(), name=root.name or str(root))
        async def listing() -> str | bytes:
            """An allowed directory."""
            return await run_sync(read, str(root))

    for root in workspace.roots:
        add_root(PurePath(root.path))

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(ref: object, argument: CompletionArgument, _: object) -> Completion | None:
        if not isinstance(ref, ResourceTemplateReference) or ref.uri != TEMPLATE:
            return None
        return Completion(values=await run_sync(completions, workspace, argument.value))
