"""Reading files, and committing changes to them."""

import base64
from typing import Annotated

from mcp.types import ImageContent, TextContent
from pydantic import Field

from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server
from handrail_core.text.decoding import detect
from handrail_github import contents
from handrail_github.changes import Change
from handrail_github.github import GitHub
from handrail_github.pushing import Push, push
from handrail_github.records import Listing
from handrail_github.render import files as render
from handrail_github.render.lists import described, listed
from handrail_github.tools.consent import Consent, writable
from handrail_github.tools.parameters import Branch, MaybeName, Name, Names, Number

_IMAGES = {kind: f"image/{kind}" for kind in ("png", "jpeg", "gif", "webp")} | {"jpg": "image/jpeg"}
_LARGEST_IMAGE = 700_000  # in base64, under the 1 MB that some hosts take


def add_tools(server: Server, github: GitHub) -> None:  # noqa: C901  (a list of tools)
    room = server.options.max_output

    @server.tool(annotations=READS_REMOTE)
    async def get_file_contents(
        owner: Name,
        repo: Name,
        path: str = "",
        ref: MaybeName = None,
        sha: MaybeName = None,
        start_line: Number | None = None,
        end_line: Number | None = None,
        page: Number | None = None,
        fields: Names = (),
    ) -> str | list[TextContent | ImageContent]:
        """Read a file, or some of its lines, or list a folder. ref is a branch, tag or commit."""
        found = await contents.read(github.repo(owner, repo), path, sha or ref)
        if isinstance(found, Listing):
            if fields:
                return listed(found, described, "files", fields)
            return render.entries(found, page or 1, room)
        if page and page > 1:
            raise InvalidInputError("page is for folders.", "For more of a file, give start_line.")
        text = render.file(found, start_line or 1, end_line, room)
        kind = _IMAGES.get(path.rpartition(".")[2].lower())
        # What is text under such a name is a pointer to Git LFS.
        if kind and len(found.data) <= _LARGEST_IMAGE and not detect(found.data):
            image = ImageContent(data=base64.b64encode(found.data).decode(), mime_type=kind)
            return [TextContent(text=text), image]
        return text

    @server.tool(annotations=READS_REMOTE)
    async def get_repository_tree(
        owner: Name,
        repo: Name,
        tree_sha: MaybeName = None,
        recursive: bool = False,
        path_filter: str = "",
        page: Number = 1,
    ) -> str:
        """List paths and sizes. tree_sha may be a branch; path_filter is a prefix, such as src/."""
        tree = await contents.tree(
            github.repo(owner, repo), tree_sha, path_filter, recursive=recursive
        )
        return render.entries(tree, page, room)

    async def commit(owner: str, repo: str, consent: Consent, order: Push) -> str:
        if not order.changes:
            raise InvalidInputError("files is empty.")
        done = await push(writable(github, owner, repo, consent), order)
        return render.pushed(done, order.branch, len(order.changes))

    @server.tool(annotations=CHANGES_REMOTE)
    async def push_files(
        consent: Consent,
        owner: Name,
        repo: Name,
        branch: Branch,
        message: str,
        files: list[Change],
        from_branch: Annotated[MaybeName, Field(description="The start of a new branch.")] = None,
        expectedHeadSha: MaybeName = None,
    ) -> str:
        """Commit changes to files at once, making the branch if needed.

        Each file takes edits (best for an existing file), content, or delete. Modes are kept.
        """
        order = Push(branch, message, files, from_branch, expectedHeadSha)
        return await commit(owner, repo, consent, order)

    @server.tool(annotations=CHANGES_REMOTE)
    async def create_or_update_file(
        consent: Consent,
        owner: Name,
        repo: Name,
        branch: Branch,
        path: Name,
        content: str,
        message: str,
        sha: MaybeName = None,
        allow_symlink_write: bool = False,
    ) -> str:
        """Commit one whole file. Replacing one takes the sha that it was read with."""
        change = Change(path=path, content=content, sha=sha)
        order = Push(
            branch,
            message,
            [change],
            makes_branch=False,
            needs_sha=True,
            writes_links=allow_symlink_write,
        )
        return await commit(owner, repo, consent, order)

    @server.tool(annotations=CHANGES_REMOTE)
    async def delete_file(
        consent: Consent, owner: Name, repo: Name, branch: Branch, path: Name, message: str
    ) -> str:
        """Commit the deletion of one file."""
        order = Push(branch, message, [Change(path=path, delete=True)], makes_branch=False)
        return await commit(owner, repo, consent, order)
