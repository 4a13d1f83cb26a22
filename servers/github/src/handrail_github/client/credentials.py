"""The three ways to get a token: from the environment, from `gh`, or as a GitHub App.

Each is an async callable that returns the token, or None if there is none. Each also registers its
token with `Secrets`, so that the core masks it in replies and logs.
"""

import shutil
import subprocess
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING

import anyio

from handrail_core import DeniedError, InvalidInputError, UnavailableError
from handrail_core.redaction import Secrets
from handrail_github.client.hosts import Host

if TYPE_CHECKING:
    from github.Auth import AppInstallationAuth

TokenSource = Callable[[], Awaitable[str | None]]


class FixedToken:
    """A token that was given in an environment variable."""

    def __init__(self, token: str, secrets: Secrets) -> None:
        secrets.add(token)
        if not (token.isascii() and token.isprintable()):
            raise InvalidInputError("the GitHub token has characters that no token has.")
        self._token = token

    async def __call__(self) -> str:
        """Return the token."""
        return self._token


class GhToken:
    """The token of the `gh` command, if it is installed and signed in."""

    def __init__(self, host: Host, secrets: Secrets) -> None:
        self._host = host
        self._secrets = secrets
        self._token: str | None = None
        self._has_asked = False
        self._lock = anyio.Lock()

    async def __call__(self) -> str | None:
        """Return the token. Only the first call runs `gh`."""
        async with self._lock:
            if not self._has_asked:
                self._token = await self._ask_gh()
                self._secrets.add(self._token)
                self._has_asked = True
        return self._token

    async def _ask_gh(self) -> str | None:
        """Run `gh auth token`. Return None if `gh` is missing or is not signed in to the host."""
        gh = shutil.which("gh")
        if gh is None:
            return None
        command = [gh, "auth", "token", "--hostname", self._host.name]
        process = await anyio.run_process(command, stdin=subprocess.DEVNULL, check=False)
        return process.stdout.decode().strip() if process.returncode == 0 else None


class AppToken:
    """The token of a GitHub App's installation. This is the only code that uses PyGithub."""

    def __init__(
        self, host: Host, app_id: str, installation_id: int, key: str, secrets: Secrets
    ) -> None:
        secrets.add(key)
        self._host = host
        self._app_id = app_id
        self._installation_id = installation_id
        self._key = key
        self._secrets = secrets
        # PyGithub is not thread-safe: it can hand a response to the wrong thread.
        self._one_thread = anyio.CapacityLimiter(1)

    async def __call__(self) -> str:
        """Return a valid token. PyGithub gets a new one when the old one is about to expire."""
        token = await anyio.to_thread.run_sync(self._get_or_renew, limiter=self._one_thread)
        self._secrets.add(token)
        return token

    @cached_property
    def _auth(self) -> "AppInstallationAuth":
        """PyGithub's object that holds and renews the token. It is created at first use."""
        from github import Auth, Github  # noqa: PLC0415  (the import takes half a second)

        auth = Auth.AppAuth(self._app_id, self._key).get_installation_auth(self._installation_id)
        # Creating this client binds `auth` to the host. Retries are off, because PyGithub would
        # otherwise sleep until a rate limit resets.
        Github(auth=auth, base_url=self._host.rest_url, retry=None, seconds_between_writes=None)
        return auth

    def _get_or_renew(self) -> str:
        """Return the token, and map PyGithub's errors to ours. This blocks."""
        from github import GithubException  # noqa: PLC0415
        from jwt import PyJWTError  # noqa: PLC0415

        try:
            return self._auth.token
        except PyJWTError:
            problem = "the GitHub App's private key is not an RSA key in PEM form."
            raise DeniedError(problem, "Use the .pem file from the App's settings.") from None
        except GithubException as error:
            raise DeniedError(
                f"GitHub answered {error.status} to the App's sign-in.",
                "Check the App's id, its installation's id, its key and this machine's clock.",
            ) from None
        except OSError:
            problem = f"the App could not reach {self._host.name} to sign in."
            raise UnavailableError(problem, "Check the network, then try again.") from None
