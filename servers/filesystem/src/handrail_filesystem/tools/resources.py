"""Files as resources, for a user to attach, with completion of their paths."""

from pathlib import PurePath

from anyio.to_thread import run_sync
from mcp.server.mcpserver import ResourceSecurity
from mcp.types import Completion, CompletionArgument, ResourceTemplateReference

from handrail_core.server import Server
from handrail_filesystem.finding import completions
from handrail_filesystem.reading import read_whole
from handrail_filesystem.render import listings
from handrail_filesystem.workspace import Workspace

TEMPLATE = "file:///{+path}"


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
