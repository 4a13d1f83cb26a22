"""Commits, branches, tags and releases."""

from typing import Literal

from handrail_core import ADDS_REMOTE, READS_REMOTE, Server, inert
from handrail_core.output import byte_size
from handrail_github import contents, pushing
from handrail_github.api import in_path
from handrail_github.github import GitHub
from handrail_github.records import Record
from handrail_github.render import files as render
from handrail_github.render import lists
from handrail_github.render.text import lines, noted
from handrail_github.tools.consent import Consent, writable
from handrail_github.tools.parameters import Branch, MaybeName, Moment, Name, Names, Number, PerPage


def add_tools(server: Server, github: GitHub) -> None:  # noqa: C901  (a list of tools)
    room = server.options.max_output

    @server.tool(annotations=READS_REMOTE)
    async def list_commits(
        owner: Name,
        repo: Name,
        sha: MaybeName = None,
        path: MaybeName = None,
        author: MaybeName = None,
        since: Moment = None,
        until: Moment = None,
        page: Number = 1,
        perPage: PerPage = 30,
        fields: Names = (),
    ) -> str:
        """List commits, newest first. sha may be a branch or tag."""
        path = contents.clean(path or "") or None
        query = {"sha": sha, "path": path, "author": author, "since": since, "until": until}
        listing = await github.repo(owner, repo).page("/commits", page, perPage, query)
        return lists.listed(listing, lists.commit, "commits", fields)

    @server.tool(annotations=READS_REMOTE)
    async def get_commit(
        owner: Name,
        repo: Name,
        sha: Name,
        detail: Literal["none", "stats", "full_patch"] = "stats",
        page: Number = 1,
        perPage: PerPage | None = None,
    ) -> str:
        """A commit's message and changed files, or its diff."""
        commit, files = await contents.commit(github.repo(owner, repo), sha, files=detail != "none")
        header = render.commit(commit)
        left = max(room - byte_size(header), room // 2)
        if detail == "none":
            return header
        shown = render.changes if detail == "stats" else render.diff
        listed = shown(files.items, page, left, perPage)
        return lines(header if page == 1 else "", listed, noted(*files.notes))

    @server.tool(annotations=READS_REMOTE)
    async def list_branches(
        owner: Name, repo: Name, page: Number = 1, perPage: PerPage = 30
    ) -> str:
        """List branches."""
        listing = await github.repo(owner, repo).page("/branches", page, perPage)
        return lists.listed(listing, lists.ref, "branches")

    @server.tool(annotations=ADDS_REMOTE)
    async def create_branch(
        consent: Consent, owner: Name, repo: Name, branch: Branch, from_branch: MaybeName = None
    ) -> str:
        """Make a branch. push_files does this too."""
        target = writable(github, owner, repo, consent)
        start, sha = await pushing.starting_point(target, from_branch)
        await pushing.create_branch(target, branch, sha)
        return f"Made {inert(branch)} from {inert(start)}, at {sha}."

    @server.tool(annotations=READS_REMOTE)
    async def list_tags(owner: Name, repo: Name, page: Number = 1, perPage: PerPage = 30) -> str:
        """List tags."""
        listing = await github.repo(owner, repo).page("/tags", page, perPage)
        return lists.listed(listing, lists.ref, "tags")

    @server.tool(annotations=READS_REMOTE)
    async def get_tag(owner: Name, repo: Name, tag: Name) -> str:
        """A tag's commit, and its message if it has one."""
        source = github.repo(owner, repo)
        target = (await source.get(f"/git/ref/tags/{in_path(tag)}")).child("object")
        annotated = Record()
        if target.text("type") == "tag":
            annotated = await source.get(f"/git/tags/{target.text('sha')}")
        return render.tag(tag, target, annotated)

    @server.tool(annotations=READS_REMOTE)
    async def list_releases(
        owner: Name, repo: Name, page: Number = 1, perPage: PerPage = 30, fields: Names = ()
    ) -> str:
        """List releases."""
        listing = await github.repo(owner, repo).page("/releases", page, perPage)
        return lists.listed(listing, lists.release, "releases", fields)

    @server.tool(annotations=READS_REMOTE)
    async def get_latest_release(owner: Name, repo: Name) -> str:
        """The latest release's notes and assets."""
        return render.release(await github.repo(owner, repo).get("/releases/latest"))

    @server.tool(annotations=READS_REMOTE)
    async def get_release_by_tag(owner: Name, repo: Name, tag: Name) -> str:
        """A release's notes and assets."""
        return render.release(await github.repo(owner, repo).get(f"/releases/tags/{in_path(tag)}"))
