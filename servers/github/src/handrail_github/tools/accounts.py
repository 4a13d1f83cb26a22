"""Tools for users, teams and whole repositories."""

from typing import Literal

from handrail_core import ADDS_REMOTE, READS_REMOTE, Server, path_segment
from handrail_github.access import GitHub
from handrail_github.operations.teams import list_teams
from handrail_github.records import Record, without_none
from handrail_github.render.accounts import render_profile
from handrail_github.render.tables import render_table, team_row, user_row
from handrail_github.tools.consent import Consent, ConsentToCreate, require_consent, writable_repo
from handrail_github.tools.parameters import DEFAULT_PAGE_SIZE, Name, Number, OptionalName, PerPage


def register(server: Server, github: GitHub) -> None:
    """Add this module's tools to the server."""

    @server.tool(annotations=READS_REMOTE)
    async def get_me() -> str:
        """Get the signed-in user."""
        return render_profile(await _signed_in_user(github))

    @server.tool(annotations=READS_REMOTE)
    async def get_teams(user: OptionalName = None) -> str:
        """List your teams, or those of another user in your organizations."""
        if user:
            me = await _signed_in_user(github)
            if user.lower() == me.text("login").lower():
                user = None
        return render_table(await list_teams(github, user), team_row, "teams")

    @server.tool(annotations=READS_REMOTE)
    async def get_team_members(org: Name, team_slug: Name) -> str:
        """List a team's members."""
        path = f"{github.organization_path(org)}/teams/{path_segment(team_slug)}/members"
        members = await github.api.get_all(path)
        github.record_read(f"{org}'s teams", private=True)
        return render_table(members, user_row, "members")

    @server.tool(annotations=READS_REMOTE)
    async def list_repository_collaborators(
        owner: Name,
        repo: Name,
        affiliation: Literal["outside", "direct", "all"] | None = None,
        page: Number = 1,
        perPage: PerPage = DEFAULT_PAGE_SIZE,
    ) -> str:
        """List who has access to a repository, and their roles."""
        query = {"affiliation": affiliation}
        listing = await github.repo(owner, repo).get_page("/collaborators", page, perPage, query)
        return render_table(listing, user_row, "collaborators")

    @server.tool(annotations=ADDS_REMOTE)
    async def create_repository(
        consent: ConsentToCreate,
        name: Name,
        organization: OptionalName = None,
        description: str | None = None,
        private: bool = True,
        autoInit: bool | None = None,
    ) -> str:
        """Create a repository. autoInit gives it a README."""
        require_consent(consent)
        await _check_new_repo_is_allowed(github, organization, name)
        owner_path = github.organization_path(organization) if organization else "/user"
        body = without_none(name=name, description=description, private=private, auto_init=autoInit)
        created = await github.api.write(
            "POST", f"{owner_path}/repos", body, check_with="search_repositories"
        )
        visibility = "private" if created.get("private") else "public"
        return f"Created {created.repository} ({visibility}). {created.text('html_url')}"

    @server.tool(annotations=ADDS_REMOTE)
    async def fork_repository(
        consent: Consent, owner: Name, repo: Name, organization: OptionalName = None
    ) -> str:
        """Fork a repository to your account, or to an organization."""
        source = writable_repo(github, owner, repo, consent)
        await _check_new_repo_is_allowed(github, organization, repo)
        body = without_none(organization=organization)
        fork = await source.write("POST", "/forks", body, check_with="search_repositories")
        return f"GitHub is making the fork {fork.repository}. Its files may take a few minutes."


async def _signed_in_user(github: GitHub) -> Record:
    """Return the user that the token belongs to. Raise DeniedError if there is no token."""
    await github.api.require_token()
    return await github.api.get("/user")


async def _check_new_repo_is_allowed(github: GitHub, organization: str | None, name: str) -> None:
    """Raise an error if a new repository with this name would be outside `--allow-repo`."""
    if github.allowed_repos.is_limited:
        owner = organization or (await _signed_in_user(github)).text("login")
        github.repo(owner, name)  # This checks the name.
