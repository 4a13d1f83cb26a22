"""One read-only transaction, which is always rolled back."""

import json
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

from handrail_core.calls import current_call
from handrail_core.errors import UnavailableError
from handrail_postgres.sqltext import literal, load

if TYPE_CHECKING:
    from handrail_postgres.connection.driver import Connection

Record = dict[str, Any]

_OLDEST_VERSION = 14
_LONGEST_SILENCE = 30
_LONGEST_TIMEOUT = 2**31 - 1
# The server's timeout comes a little before the call's, since it gives the better message.
_SHARE_OF_CALL = 0.95

# The guard reads a backslash in a string as the standard does; and no reply shows a notice.
_PINNED = "SET LOCAL standard_conforming_strings = on; SET LOCAL client_min_messages = error"
# Our SQL is parsed with nothing but pg_catalog on the path, so that no user's function or operator
# can stand in for a built-in one. It runs with the user's path, so that names print as they are
# typed. CASE fixes that order.
_BEFORE_OWN_SQL = "SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL jit = off"
_AROUND_OWN_SQL = """
SELECT CASE WHEN set_config('search_path', $2, true) || set_config('jit', $3, true) IS NOT NULL
    AND $1::jsonb IS NOT NULL THEN (SELECT coalesce(json_agg(found), '[]') FROM ({}) found) END
"""


class Session:
    """The transaction that serves one call."""

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.facts: Record = {}
        """What sql/session.sql found when the transaction began."""
        self.clean_up: list[str] = []
        """Statements that undo what a rollback does not."""

    async def begin(self, settings: dict[str, str], lock_timeout: float) -> None:
        if self.connection.get_server_version().major < _OLDEST_VERSION:
            raise UnavailableError(f"this server needs PostgreSQL {_OLDEST_VERSION} or later.")
        time_left = current_call().time_left
        # A connection that a firewall has forgotten would never answer.
        patience = min(max(time_left / 2, 1), _LONGEST_SILENCE)
        begin = f"BEGIN READ ONLY; {_set(settings)}; {_PINNED}"
        if not (own := self.connection.timeouts):
            script = f"{begin}; {_BEFORE_OWN_SQL}; {load('timeouts')}"
            own |= json.loads(await self.connection.last_value(script, patience))
            begin = f"ROLLBACK; {begin}"
        ours = {
            "statement_timeout": round(time_left * _SHARE_OF_CALL, 1),
            "lock_timeout": lock_timeout,
        }
        for name, seconds in ours.items():  # never looser than what the administrator has set
            milliseconds = min(max(seconds * 1000, 1), own[name] or _LONGEST_TIMEOUT)
            begin += f"; SET LOCAL {name} = {milliseconds:.0f}"
        script = f"{begin}; {load('session')}"
        self.facts = json.loads(await self.connection.last_value(script, patience))

    @property
    def moment(self) -> Hashable:
        """Equal for two transactions only if no definition can have changed between them."""
        return self.facts["server_started"], self.facts["commits"]

    async def set(self, **settings: str) -> None:
        """Change settings until the transaction ends."""
        await self.connection.execute(_set(settings))
        self.facts["search_path"] = settings.get("search_path", self.facts["search_path"])

    async def catalog(self, sql: str, /, **arguments: Any) -> list[Record]:
        """The rows of a query of our own, which finds its arguments as JSON in `$1`."""
        await self.connection.execute(_BEFORE_OWN_SQL)
        values = json.dumps(arguments), self.facts["search_path"], self.facts["jit"]
        rows: list[Record] = json.loads(
            await self.connection.value(_AROUND_OWN_SQL.format(sql), *values)
        )
        return rows

    async def extension_schema(self, name: str) -> str | None:
        """Where an extension is installed, quoted for SQL."""
        found = await self.catalog(load("extension"), name=name)
        return found[0]["schema"] if found else None

    async def roll_back(self, timeout: float) -> None:
        # One message, so that PgBouncer sends all of it to the same backend.
        await self.connection.execute("; ".join(["ROLLBACK", *self.clean_up]), timeout=timeout)


def _set(settings: dict[str, str]) -> str:
    calls = (
        f"pg_catalog.set_config({literal(name)}, {literal(value)}, true)"
        for name, value in settings.items()
    )
    return f"SELECT {', '.join(calls)}" if settings else ""
