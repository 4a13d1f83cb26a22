"""Files as resources that a user can attach to a chat, with completion of their paths."""

from pathlib import PurePath

from anyio.to_thread import run_sync
from mcp.server.mcpserver import ResourceSecurity
from mcp.types import Completion, CompletionArgument, ResourceTemplateReference

from handrail_core import Server
from handrail_core.files.workspace import Workspace
from handrail_filesystem.read.whole import media_type_by_name, read_whole
from handrail_filesystem.render import listings
from handrail_filesystem.search.names import complete_path, read_directory

TEMPLATE = "file:///{+path}"


def register(server: Server, workspace: Workspace) -> None:
    """Add a template for every path, a resource for each root, and completion of paths."""

    # The SDK's own checks of the path are turned off, because the jail does them.
    @server.resource(TEMPLATE, security=ResourceSecurity(exempt_params={"path"}))
    async def file(path: str) -> str | bytes:
        """A file in the allowed directories, or the listing of a directory."""
        absolute = path if PurePath(path).is_absolute() else "/" + path
        return await run_sync(_read, workspace, absolute)

    for root in workspace.roots:
        _add_root(server, workspace, PurePath(root.path))

    @server.completion()  # type: ignore[no-untyped-call, untyped-decorator]
    async def complete(
        ref: object, argument: CompletionArgument, _context: object
    ) -> Completion | None:
        """Return the paths that start with what the user has typed."""
        if not isinstance(ref, ResourceTemplateReference) or ref.uri != TEMPLATE:
            return None
        return Completion(values=await run_sync(complete_path, workspace, argument.value))


def media_type_of(uri: str, content: str | bytes) -> str:
    """Return a resource's media type by its name. Text is never labelled with a binary type."""
    media_type = media_type_by_name(uri)
    is_textual = media_type.startswith("text/") or media_type.endswith(("json", "xml"))
    if isinstance(content, str) and not is_textual:
        return "text/plain"
    return media_type


def _add_root(server: Server, workspace: Workspace, root: PurePath) -> None:
    """List one allowed directory among the server's resources."""

    @server.resource(root.as_uri(), name=root.name or str(root))
    async def listing() -> str | bytes:
        """An allowed directory."""
        return await run_sync(_read, workspace, str(root))


def _read(workspace: Workspace, path: str) -> str | bytes:
    """Return a file's content, or the first page of a directory's listing."""
    if workspace.is_folder(path):
        return listings.directory_text(read_directory(workspace, path), offset=0)
    return read_whole(workspace.jail, path)
