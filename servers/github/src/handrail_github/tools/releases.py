"""Tools that read and write releases."""

from typing import Literal

from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server
from handrail_core.last_seen import refuse_cut_content
from handrail_core.output import note
from handrail_github.access import GitHub
from handrail_github.operations import releases
from handrail_github.records import without_none
from handrail_github.render.history import render_release
from handrail_github.render.tables import release_row, render_table
from handrail_github.render.text import join_lines
from handrail_github.tools.consent import Consent, writable_repo
from handrail_github.tools.parameters import (
    DEFAULT_PAGE_SIZE,
    Name,
    Names,
    Number,
    OptionalName,
    PerPage,
)


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def list_releases(
        owner: Name,
        repo: Name,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
        fields: Names = (),
    ) -> str:
        """List releases."""
        repository = github.repo(owner, repo)
        listing = await repository.get_page("/releases", page, perPage)
        listing.items = [await releases.hide_unreviewed_notes(repository, r) for r in listing.items]
        return render_table(listing, release_row, "releases", fields)

    @server.tool(annotations=READS_REMOTE)
    async def get_latest_release(owner: Name, repo: Name) -> str:
        """Get the latest release's notes and assets."""
        release = await github.repo(owner, repo).get("/releases/latest")
        return render_release(release)

    @server.tool(annotations=READS_REMOTE)
    async def get_release_by_tag(owner: Name, repo: Name, tag: Name) -> str:
        """Get a release's notes and assets."""
        repository = github.repo(owner, repo)
        release = await releases.find(repository, tag)
        return render_release(await releases.hide_unreviewed_notes(repository, release))

    @server.tool(annotations=CHANGES_REMOTE)
    async def release_write(
        consent: Consent,
        method: Literal["create", "update"],
        owner: Name,
        repo: Name,
        tag: Name,
        target: OptionalName = None,
        previous_tag: OptionalName = None,
        name: OptionalName = None,
        body: str | None = None,
        draft: bool | None = None,
        prerelease: bool | None = None,
    ) -> str:
        """Write a release: a draft until draft=false, which also makes its tag at target.

        With no body, or with previous_tag, GitHub writes notes.
        """
        repository = writable_repo(github, owner, repo, consent)
        refuse_cut_content(body or "")
        fields = without_none(name=name, body=body, draft=draft, prerelease=prerelease)
        notes: list[str] = []
        if method == "create":
            release = await releases.create(repository, tag, target, previous_tag, fields)
        elif previous_tag:
            raise InvalidInputError(
                "previous_tag is for create.", "To change the notes, give body."
            )
        else:
            before = await releases.find(repository, tag)
            release, notes = await releases.update(repository, before, target, fields)

        shown = render_release(await releases.hide_unreviewed_notes(repository, release))
        return join_lines(note(*notes), f"{method.capitalize()}d {shown}")
