"""People, teams, and whole repositories."""

from typing import Literal

from handrail_core import ADDS_REMOTE, READS_REMOTE, Server, path_segment
from handrail_github.github import GitHub
from handrail_github.records import Record, given
from handrail_github.render import lists
from handrail_github.teams import teams_of
from handrail_github.tools.consent import Consent, ConsentToCreate, require, writable
from handrail_github.tools.parameters import MaybeName, Name, Number, PerPage


def add_tools(server: Server, github: GitHub) -> None:
    api = github.api

    async def me() -> Record:
        await api.require_token()
        return await api.get("/user")

    async def check_destination(organization: str | None, name: str) -> None:
        if api.scope.is_limited:
            github.repo(organization or (await me()).text("login"), name)

    @server.tool(annotations=READS_REMOTE)
    async def get_me() -> str:
        """The signed-in user."""
        return lists.profile(await me())

    @server.tool(annotations=READS_REMOTE)
    async def get_teams(user: MaybeName = None) -> str:
        """List your teams, or those of another user in your organizations."""
        is_other = user and user.lower() != (await me()).text("login").lower()
        return lists.listed(await teams_of(github, user if is_other else None), lists.team, "teams")

    @server.tool(annotations=READS_REMOTE)
    async def get_team_members(org: Name, team_slug: Name) -> str:
        """List a team's members."""
        path = f"{github.organization(org)}/teams/{path_segment(team_slug)}/members"
        members = await api.everything(path)
        github.note_read(f"{org}'s teams", private=True)
        return lists.listed(members, lists.user, "members")

    @server.tool(annotations=READS_REMOTE)
    async def list_repository_collaborators(
        owner: Name,
        repo: Name,
        affiliation: Literal["outside", "direct", "all"] | None = None,
        page: Number = 1,
        perPage: PerPage = 30,
    ) -> str:
        """List who has access to a repository, and their roles."""
        query = {"affiliation": affiliation}
        listing = await github.repo(owner, repo).page("/collaborators", page, perPage, query)
        return lists.listed(listing, lists.user, "collaborators")

    @server.tool(annotations=ADDS_REMOTE)
    async def create_repository(
        consent: ConsentToCreate,
        name: Name,
        organization: MaybeName = None,
        description: str | None = None,
        private: bool = True,
        autoInit: bool | None = None,
    ) -> str:
        """Create a repository. autoInit gives it a README."""
        require(consent)
        await check_destination(organization, name)
        path = f"{github.organization(organization)}/repos" if organization else "/user/repos"
        body = given(name=name, description=description, private=private, auto_init=autoInit)
        made = await api.write("POST", path, body, verify="search_repositories")
        kind = "private" if made.get("private") else "public"
        return f"Created {made.repository} ({kind}). {made.text('html_url')}"

    @server.tool(annotations=ADDS_REMOTE)
    async def fork_repository(
        consent: Consent, owner: Name, repo: Name, organization: MaybeName = None
    ) -> str:
        """Fork a repository to your account, or to an organization."""
        source = writable(github, owner, repo, consent)
        await check_destination(organization, repo)
        body = given(organization=organization)
        fork = await source.write("POST", "/forks", body, verify="search_repositories")
        return f"GitHub is making the fork {fork.repository}. Its files may take a few minutes."
