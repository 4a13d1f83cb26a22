"""Gets a password that rotates, such as an IAM token, from the operator's command."""

import os
import subprocess
import time
from collections.abc import Callable

import anyio

from handrail_core import UnavailableError
from handrail_postgres.dsn.targets import Target

# An RDS token is valid for 15 minutes, and Cloud SQL's for an hour.
_REUSE_SECONDS = 300
_MAX_REASON_CHARS = 300


class PasswordCommand:
    """Runs a shell command whose first line of output is one database's password."""

    def __init__(self, command: str, target: Target, mask: Callable[[str], None]) -> None:
        self._command = command
        self._target = target
        self._mask = mask
        self._lock = anyio.Lock()
        self._password = ""
        self._read_at = 0.0

    async def get(self) -> str:
        """Return the password for a new connection. The command runs if the last one is old."""
        async with self._lock:
            if not self._password or time.monotonic() - self._read_at > _REUSE_SECONDS:
                self._password = await self._run()
                self._read_at = time.monotonic()
            return self._password

    def forget(self) -> None:
        """Make the next connection run the command again."""
        self._password = ""

    async def _run(self) -> str:
        """Run the command. libpq's variables tell it which database is meant."""
        target = self._target
        variables = {
            "PGHOST": ",".join(target.hosts),
            "PGPORT": ",".join(map(str, target.ports)),
            "PGUSER": target.keywords["user"],
            "PGDATABASE": target.keywords["dbname"],
        }
        done = await anyio.run_process(
            self._command, stdin=subprocess.DEVNULL, env=os.environ | variables, check=False
        )
        password = done.stdout.decode("utf-8-sig", "replace").partition("\n")[0].removesuffix("\r")
        if target.is_worth_masking(password):
            self._mask(password)
        if done.returncode or not password:
            outcome = (
                f"ended with status {done.returncode}" if done.returncode else "printed nothing"
            )
            reason = " ".join(done.stderr.decode(errors="replace").split())[-_MAX_REASON_CHARS:]
            raise UnavailableError(
                f"--password-command {outcome}. {reason}".rstrip(),
                "It must print the password on its first line.",
            )
        return password
