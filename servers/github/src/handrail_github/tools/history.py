"""Tools for commits, branches and tags."""

from typing import Literal

from handrail_core import ADDS_REMOTE, READS_REMOTE, Server, inert
from handrail_github.access import GitHub
from handrail_github.client.api import quote_path
from handrail_github.operations import commits, contents, push, releases
from handrail_github.operations.diffs import commit_diff
from handrail_github.render.history import (
    render_commit,
    render_commit_with_files,
    render_comparison,
    render_tag,
)
from handrail_github.render.tables import commit_row, ref_row, render_table
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    Branch,
    Name,
    Names,
    Number,
    OptionalName,
    PerPage,
    Timestamp,
)


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def list_commits(
        owner: Name,
        repo: Name,
        sha: OptionalName = None,
        path: OptionalName = None,
        author: OptionalName = None,
        since: Timestamp = None,
        until: Timestamp = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        fields: Names = (),
    ) -> str:
        """List commits, newest first. sha may be a branch or tag."""
        path = contents.normalize_path(path or "") or None
        query = {"sha": sha, "path": path, "author": author, "since": since, "until": until}
        listing = await github.repo(owner, repo).get_page("/commits", page, perPage, query)
        return render_table(listing, commit_row, "commits", fields)

    @server.tool(annotations=READS_REMOTE)
    async def get_commit(
        owner: Name,
        repo: Name,
        sha: Name,
        detail: Literal["none", "stats", "full_patch"] = "stats",
        path: OptionalName = None,
        page: Number = 1,
        perPage: PerPage | None = None,
    ) -> str:
        """Get a commit's message, with its changed files or its diff."""
        repository = github.repo(owner, repo)
        commit, files = await contents.read_commit(repository, sha, all_files=detail != "none")
        if detail == "none":
            return render_commit(commit)
        with_diffs = detail == "full_patch"
        diff = commit_diff(repository, commit, files.items)
        files.items = await diff.prepare(path, pages=page if with_diffs else 0)
        return render_commit_with_files(commit, files, page, perPage, with_diffs=with_diffs)

    @server.tool(annotations=READS_REMOTE)
    async def compare_refs(
        owner: Name,
        repo: Name,
        base: OptionalName = None,
        head: OptionalName = None,
        detail: Literal["stats", "full_patch"] = "stats",
        path: OptionalName = None,
        page: Number = 1,
    ) -> str:
        """List commits and files from base (default: latest release) to head (default branch)."""
        comparison = await releases.compare(github.repo(owner, repo), base, head)
        with_diffs = detail == "full_patch"
        files = await comparison.diff.prepare(path, pages=page if with_diffs else 0)
        return render_comparison(comparison, files, page, with_diffs=with_diffs)

    @server.tool(annotations=READS_REMOTE)
    async def list_branches(
        owner: Name, repo: Name, page: Number = 1, perPage: PerPage = DEFAULT_PAGE_SIZE
    ) -> str:
        """List branches."""
        listing = await github.repo(owner, repo).get_page("/branches", page, perPage)
        return render_table(listing, ref_row, "branches")

    @server.tool(annotations=ADDS_REMOTE)
    async def create_branch(
        consent: Consent, owner: Name, repo: Name, branch: Branch, from_branch: OptionalName = None
    ) -> str:
        """Create a branch. push_files can also create one."""
        repository = writable_repo(github, owner, repo, consent)
        start, sha = await push.resolve_start(repository, from_branch)
        await commits.create_branch(repository, branch, sha)
        return f"Made {inert(branch)} from {inert(start)}, at {sha}."

    @server.tool(annotations=READS_REMOTE)
    async def list_tags(
        owner: Name, repo: Name, page: Number = 1, perPage: PerPage = DEFAULT_PAGE_SIZE
    ) -> str:
        """List tags."""
        listing = await github.repo(owner, repo).get_page("/tags", page, perPage)
        return render_table(listing, ref_row, "tags")

    @server.tool(annotations=READS_REMOTE)
    async def get_tag(owner: Name, repo: Name, tag: Name) -> str:
        """Get a tag's commit, and its message if it has one."""
        repository = github.repo(owner, repo)
        ref = await repository.get(f"/git/ref/tags/{quote_path(tag)}")
        if ref.text("object.type") != "tag":
            return render_tag(tag, ref.child("object"), annotation=None)
        # An annotated tag is an object of its own, which in turn points at the commit.
        annotation = await repository.get(f"/git/tags/{ref.text('object.sha')}")
        return render_tag(tag, annotation.child("object"), annotation)
