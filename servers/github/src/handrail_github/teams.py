"""Whose teams are whose. They are known only within their organizations."""

from handrail_core import path_segment
from handrail_github.api import if_found, together
from handrail_github.github import GitHub
from handrail_github.records import Listing, Record


async def teams_of(github: GitHub, other: str | None) -> Listing:
    """The user's own teams, or another's within the user's organizations."""
    if other is None:
        teams = (await github.api.everything("/user/teams")).items
    else:
        logins = (org.text("login") for org in (await github.api.everything("/user/orgs")).items)
        found = await together(*(_teams_in(github, login, other) for login in logins))
        teams = [team for each in found for team in each]
    teams = [
        team for team in teams if github.api.scope.allows_owner(team.text("organization.login"))
    ]
    github.note_read("your organizations' teams", private=bool(teams))
    return Listing(teams)


async def _teams_in(github: GitHub, org: str, user: str) -> list[Record]:
    if not github.api.scope.allows_owner(org):
        return []
    path = f"{github.organization(org)}/teams"
    teams = (await github.api.everything(path)).items
    memberships = await together(
        *(
            if_found(github.api.get(f"{path}/{team.text('slug')}/memberships/{path_segment(user)}"))
            for team in teams
        )
    )
    return [
        Record(team, organization={"login": org})
        for team, membership in zip(teams, memberships, strict=True)
        if membership and membership.text("state") == "active"
    ]
