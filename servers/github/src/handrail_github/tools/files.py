"""Tools that read files, and commit changes to them."""

import base64
from typing import Annotated

from mcp.types import ImageContent, TextContent
from pydantic import Field

from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server
from handrail_core.text.decoding import detect
from handrail_github.access import GitHub, Repo
from handrail_github.operations import contents
from handrail_github.operations.file_change import FileChange
from handrail_github.operations.push import PushRequest, push
from handrail_github.records import Listing
from handrail_github.render.files import render_file, render_folder
from handrail_github.render.history import render_push
from handrail_github.render.tables import definition_row, render_table
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import Branch, Name, Names, Number, OptionalName

_IMAGE_TYPES = {
    "png": "image/png",
    "jpg": "image/jpeg",
    "jpeg": "image/jpeg",
    "gif": "image/gif",
    "webp": "image/webp",
}
_MAX_IMAGE_BYTES = 700_000  # In base64 this stays under 1 MB, which is the limit of some hosts.


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def get_file_contents(
        owner: Name,
        repo: Name,
        path: str = "",
        ref: OptionalName = None,
        sha: OptionalName = None,
        start_line: Number | None = None,
        end_line: Number | None = None,
        page: Number | None = None,
        fields: Names = (),
    ) -> str | list[TextContent | ImageContent]:
        """Read a file, or some of its lines, or list a folder. ref is a branch, tag or commit."""
        found = await contents.read_path(github.repo(owner, repo), path, sha or ref)
        if isinstance(found, Listing):
            if fields:
                return render_table(found, definition_row, "files", fields)
            return render_folder(found, page or 1)

        if page and page > 1:
            raise InvalidInputError("page is for folders.", "For more of a file, give start_line.")
        shown = render_file(found, start_line or 1, end_line)
        github.last_seen.record_lines(found.entry.text("sha"), shown.lines, shown.line_count)
        image = _as_image(path, found.data)
        return [TextContent(text=shown.text), image] if image else shown.text

    @server.tool(annotations=READS_REMOTE)
    async def get_repository_tree(
        owner: Name,
        repo: Name,
        tree_sha: OptionalName = None,
        recursive: bool = False,
        path_filter: str = "",
        page: Number = 1,
    ) -> str:
        """List paths and sizes. tree_sha may be a branch; path_filter is a prefix, such as src/."""
        repository = github.repo(owner, repo)
        tree = await contents.read_tree(repository, tree_sha, path_filter, recursive=recursive)
        return render_folder(tree, page)

    @server.tool(annotations=CHANGES_REMOTE)
    async def push_files(
        consent: Consent,
        owner: Name,
        repo: Name,
        branch: Branch,
        message: str,
        files: list[FileChange],
        from_branch: Annotated[
            OptionalName, Field(description="Where a new branch starts.")
        ] = None,
        expectedHeadSha: OptionalName = None,
    ) -> str:
        """Commit changes to many files at once, creating the branch if needed.

        Each file takes edits (best for an existing file), content, or delete. Modes are kept.
        """
        if not files:
            raise InvalidInputError("files is empty.")
        request = PushRequest(branch, message, files, from_branch, expectedHeadSha)
        return await _commit(writable_repo(github, owner, repo, consent), request)

    @server.tool(annotations=CHANGES_REMOTE)
    async def create_or_update_file(
        consent: Consent,
        owner: Name,
        repo: Name,
        branch: Branch,
        path: Name,
        content: str,
        message: str,
        sha: OptionalName = None,
        allow_symlink_write: bool = False,
    ) -> str:
        """Commit one whole file. To replace a file, give the sha that you read it with."""
        request = PushRequest(
            branch,
            message,
            [FileChange(path=path, content=content, sha=sha)],
            may_create_branch=False,
            require_sha=True,
            may_write_symlinks=allow_symlink_write,
        )
        return await _commit(writable_repo(github, owner, repo, consent), request)

    @server.tool(annotations=CHANGES_REMOTE)
    async def delete_file(
        consent: Consent, owner: Name, repo: Name, branch: Branch, path: Name, message: str
    ) -> str:
        """Commit the deletion of one file."""
        deletion = FileChange(path=path, delete=True)
        request = PushRequest(branch, message, [deletion], may_create_branch=False)
        return await _commit(writable_repo(github, owner, repo, consent), request)


async def _commit(repo: Repo, request: PushRequest) -> str:
    """Push the changes, and return the reply that reports the commit."""
    result = await push(repo, request)
    return render_push(result, request.branch)


def _as_image(path: str, data: bytes) -> ImageContent | None:
    """Return the file as an image for the host, or None if it is not one or is too large."""
    extension = path.rsplit(".", maxsplit=1)[-1].lower()
    mime_type = _IMAGE_TYPES.get(extension)
    if mime_type is None or len(data) > _MAX_IMAGE_BYTES:
        return None
    if detect(data):  # A text file with an image's name is a pointer to Git LFS.
        return None
    return ImageContent(data=base64.b64encode(data).decode(), mime_type=mime_type)
