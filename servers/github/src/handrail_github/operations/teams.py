"""Find the teams that a user belongs to."""

from handrail_core import path_segment
from handrail_github.access import GitHub
from handrail_github.async_helpers import none_if_not_found, run_together
from handrail_github.records import Listing, Record


async def list_teams(github: GitHub, other_user: str | None) -> Listing:
    """Return the signed-in user's teams, or those of `other_user` in the same organizations."""
    if other_user is None:
        teams = (await github.api.get_all("/user/teams")).items
    else:
        teams = await _teams_of_other_user(github, other_user)
    allowed = [
        team for team in teams if github.allowed_repos.allows_owner(team.text("organization.login"))
    ]
    # Teams are visible only inside their organization, so they count as private content.
    github.record_read("your organizations' teams", private=bool(allowed))
    return Listing(allowed)


async def _teams_of_other_user(github: GitHub, user: str) -> list[Record]:
    """Return another user's teams. REST has no list of them, so each organization is searched."""
    organizations = await github.api.get_all("/user/orgs")
    logins = [organization.text("login") for organization in organizations.items]
    allowed_logins = [login for login in logins if github.allowed_repos.allows_owner(login)]
    results = await run_together(*(_teams_in(github, login, user) for login in allowed_logins))
    return [team for teams in results for team in teams]


async def _teams_in(github: GitHub, organization: str, user: str) -> list[Record]:
    """Return the teams of one organization in which the user is an active member."""
    teams_path = f"{github.organization_path(organization)}/teams"

    async def is_member(team: Record) -> bool:
        """Return whether the user has joined the team. An open invitation does not count."""
        path = f"{teams_path}/{team.text('slug')}/memberships/{path_segment(user)}"
        membership = await none_if_not_found(github.api.get(path))
        return membership is not None and membership.text("state") == "active"

    teams = (await github.api.get_all(teams_path)).items
    answers = await run_together(*(is_member(team) for team in teams))
    return [
        Record(team, organization={"login": organization})
        for team, is_in_team in zip(teams, answers, strict=True)
        if is_in_team
    ]
