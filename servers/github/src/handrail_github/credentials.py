"""The ways to get a token. Each is an async function that gives it, or None if there is none."""

import shutil
import subprocess
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING

import anyio

from handrail_core import DeniedError, InvalidInputError, UnavailableError
from handrail_core.redaction import Secrets
from handrail_github.hosts import Host

if TYPE_CHECKING:
    from github.Auth import AppInstallationAuth

TokenSource = Callable[[], Awaitable[str | None]]


class FixedToken:
    """A token from the environment."""

    def __init__(self, token: str, secrets: Secrets) -> None:
        secrets.add(token)
        if not (token.isascii() and token.isprintable()):
            raise InvalidInputError("the GitHub token has characters that no token has.")
        self._token = token

    async def __call__(self) -> str:
        return self._token


class GhToken:
    """The token of a signed-in `gh`, asked for at first use."""

    def __init__(self, host: Host, secrets: Secrets) -> None:
        self._host = host
        self._secrets = secrets
        self._token: str | None = None
        self._asked = False
        self._lock = anyio.Lock()

    async def __call__(self) -> str | None:
        async with self._lock:
            if not self._asked and (gh := shutil.which("gh")):
                command = [gh, "auth", "token", "--hostname", self._host.name]
                done = await anyio.run_process(command, stdin=subprocess.DEVNULL, check=False)
                self._token = None if done.returncode else done.stdout.decode().strip()
                self._secrets.add(self._token)
            self._asked = True
        return self._token


class AppToken:
    """An installation's token, which PyGithub gets and renews. Nothing else uses PyGithub."""

    def __init__(
        self, host: Host, app_id: str, installation: int, key: str, secrets: Secrets
    ) -> None:
        secrets.add(key)
        self._host = host
        self._app_id = app_id
        self._installation = installation
        self._key = key
        self._secrets = secrets
        # PyGithub's objects can hand a reply to the wrong thread.
        self._one_thread = anyio.CapacityLimiter(1)

    async def __call__(self) -> str:
        token = await anyio.to_thread.run_sync(self._current, limiter=self._one_thread)
        self._secrets.add(token)
        return token

    @cached_property
    def _auth(self) -> "AppInstallationAuth":
        from github import Auth, Github  # noqa: PLC0415  (it takes half a second)

        auth = Auth.AppAuth(self._app_id, self._key).get_installation_auth(self._installation)
        # This binds `auth` to the host. By default it would sleep until a rate limit resets.
        Github(auth=auth, base_url=self._host.rest, retry=None, seconds_between_writes=None)
        return auth

    def _current(self) -> str:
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
