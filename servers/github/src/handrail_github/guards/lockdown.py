"""Lockdown mode: decide whose text may be shown to the model.

Anyone can write in a public repository, so its issues and comments can carry hostile instructions.
"""

from handrail_core import DeniedError, NotFoundError, path_segment
from handrail_github.client.api import Api
from handrail_github.guards.allowed_repos import AllowedRepos
from handrail_github.records import Record

_TRUSTED_BOTS = ("copilot", "github-actions[bot]")


class Lockdown:
    """Asks GitHub whether an author can be trusted. The answers are cached for a minute."""

    def __init__(self, api: Api, allowed_repos: AllowedRepos) -> None:
        self._api = api
        self._allowed_repos = allowed_repos

    async def trusts(self, repo: str, login: str) -> bool:
        """Return whether text that `login` wrote in the repository `owner/name` may be shown.

        Everyone is trusted in a private repository. In a public one, only people who can push,
        two of GitHub's own bots and the signed-in user are.
        """
        if login.lower() in _TRUSTED_BOTS:
            return True
        details = await self._api.get(f"/repos/{repo}", use_cache=True)
        self._allowed_repos.check_after_move(details.repository or repo)
        if details.get("private"):
            return True
        access = await self._get_or_empty(
            f"/repos/{repo}/collaborators/{path_segment(login)}/permission"
        )
        if access.text("permission") in ("admin", "write"):
            return True
        user = await self._get_or_empty("/user")
        return login.lower() == user.text("login").lower()

    async def _get_or_empty(self, path: str) -> Record:
        """GET an object. If GitHub will not tell, return an empty one, which earns no trust."""
        try:
            return await self._api.get(path, use_cache=True)
        except (DeniedError, NotFoundError):
            return Record()
