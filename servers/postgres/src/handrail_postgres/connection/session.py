"""The read-only transaction that serves one call. It is always rolled back."""

import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from handrail_core import UnavailableError, current_call
from handrail_postgres.connection.messages import Command
from handrail_postgres.sqltext import load_query

if TYPE_CHECKING:  # the driver is slow to import, so it is loaded at the first call
    from handrail_postgres.connection.driver import Connection, Portal

Record = dict[str, Any]
"""A row of one of our own queries, by column name."""

_MIN_SERVER_VERSION = 14
_MAX_BEGIN_SECONDS = 30
_MAX_TIMEOUT_MS = 2**31 - 1
# PostgreSQL's timeout fires a little before the call's, because its message is more useful.
_SHARE_OF_CALL_TIME = 0.95

_AS_JSON = "SELECT coalesce(json_agg(found), '[]') FROM ({}) found"
# The query runs with the user's search path, so that names print as the user would type them.
# CASE makes sure that the path is set before the query runs.
_AS_JSON_ON_USER_PATH = f"""SELECT CASE WHEN set_config('search_path', $2, true) IS NOT NULL
    AND $1::jsonb IS NOT NULL THEN ({_AS_JSON}) END"""

# Our own SQL is parsed with only pg_catalog on the search path, so that no user's function or
# operator can replace a built-in one.
_CATALOG_SETTINGS = {"search_path": "pg_catalog, pg_temp", "jit": "off"}
_LOOK_UP_SETTINGS = _CATALOG_SETTINGS | {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
}

# A standby's snapshot does not show every commit, but its replay position does. Aurora refuses it.
_REPLAY_POSITION = Command("SELECT pg_catalog.pg_last_wal_replay_lsn()")
# This ends a statement whose client has died. A server on Windows refuses it.
_WATCH_CLIENT = Command(
    "SELECT pg_catalog.set_config('client_connection_check_interval', '1s', true)"
)


class Session:
    """One transaction on one connection."""

    def __init__(self, connection: "Connection") -> None:
        self.connection = connection
        self.facts: Record = {}
        """The result of sql/session.sql: the role, the search path and so on."""
        self.parse_error: Exception | None = None
        """Why the statement that was sent along with BEGIN could not be parsed."""
        self.clean_up: list[str] = []
        """Statements to run at the end, to undo what a rollback does not."""
        self._parsed: Portal | None = None

    async def begin(self, settings: dict[str, str], lock_timeout: float, parse_early: str) -> None:
        """Begin the transaction, apply the settings and timeouts, and parse `parse_early`."""
        time_left = current_call().time_left
        # A connection that a firewall has dropped would never answer, so the wait is limited.
        timeout = min(max(time_left / 2, 1), _MAX_BEGIN_SECONDS)
        commands = [Command("BEGIN READ ONLY")]
        if settings:
            commands.append(_set_locally(settings))
        if not self.connection.facts:
            await self._begin_on_new_connection(commands, timeout)
            commands = []

        timeouts = (
            self._timeout_ms("statement_timeout", time_left * _SHARE_OF_CALL_TIME),
            self._timeout_ms("lock_timeout", lock_timeout),
        )
        commands += [*self.connection.optional_commands, Command(load_query("session"), timeouts)]
        if parse_early:  # parsing may wait for a lock on a table
            timeout += lock_timeout
        reply = await self.connection.send(commands, parse_early, timeout)
        self.facts = json.loads(reply.values[-1])
        if self.facts["is_standby"]:
            # With no replay position, anything may have been committed since the last call.
            position = dict(zip(commands, reply.values, strict=True)).get(_REPLAY_POSITION)
            self.facts["commits"] += f" {position or time.monotonic_ns()}"
        if isinstance(reply.parsed, Exception):
            self.parse_error = reply.parsed
        else:
            self._parsed = reply.parsed

    async def _begin_on_new_connection(self, begin: list[Command], timeout: float) -> None:
        """Run the `begin` commands, and read the facts that hold for the connection's life."""
        if self.connection.get_server_version().major < _MIN_SERVER_VERSION:
            raise UnavailableError(f"this server needs PostgreSQL {_MIN_SERVER_VERSION} or later.")
        read_facts = _in_savepoint(_CATALOG_SETTINGS, Command(load_query("connection")))
        reply = await self.connection.send([*begin, *read_facts], "", timeout)
        facts = _savepoint_result(reply.values)
        wanted = [_WATCH_CLIENT, _REPLAY_POSITION] if facts["is_standby"] else [_WATCH_CLIENT]
        self.connection.optional_commands = [
            command for command in wanted if await self.connection.accepts(command, timeout)
        ]
        self.connection.facts.update(facts)

    def _timeout_ms(self, setting: str, seconds: float) -> str:
        """Return a timeout in milliseconds, never longer than the one the administrator set."""
        ours = max(seconds * 1000, 1)  # 0 would turn the timeout off
        configured = self.connection.facts[setting] or _MAX_TIMEOUT_MS
        return f"{min(ours, configured):.0f}"

    async def _send(self, commands: Sequence[Command], sql: str = "") -> tuple[list[str], "Portal"]:
        """Run commands and parse `sql`. Return the commands' values and the parsed statement."""
        values, parsed = await self.connection.send(commands, sql, None)
        if isinstance(parsed, Exception):
            raise parsed
        self._parsed = parsed
        return values, parsed

    async def parse(self, sql: str) -> "Portal":
        """Return a statement that is ready to run once. Reuse the last Parse if it was of `sql`."""
        portal = self._parsed
        if portal is None or portal.sql != sql:
            _, portal = await self._send([], sql)
        self._parsed = None
        return portal

    async def set(self, *, then_parse: str = "", **settings: str) -> None:
        """Change settings until the transaction ends, and then parse `then_parse`."""
        await self._send([_set_locally(settings)], then_parse)
        if "search_path" in settings:
            self.facts["search_path"] = settings["search_path"]

    async def run(self, sql: str) -> None:
        """Run one statement whose result is not needed."""
        await self._send([Command(sql, is_frequent=False)])

    async def look_up(self, sql: str, *values: str) -> list[Record]:
        """Run a query that finds a few catalog rows by key. It is planned once per connection."""
        return await self._fetch_records(_LOOK_UP_SETTINGS, Command(_AS_JSON.format(sql), values))

    async def query_catalog(self, sql: str, /, **arguments: Any) -> list[Record]:
        """Run one of our own queries. It receives `arguments` as a JSON object in `$1`."""
        values = json.dumps(arguments), self.facts["search_path"]
        query = Command(_AS_JSON_ON_USER_PATH.format(sql), values, is_frequent=False)
        return await self._fetch_records(_CATALOG_SETTINGS, query)

    async def _fetch_records(self, settings: dict[str, str], query: Command) -> list[Record]:
        """Run a query that returns its rows as JSON, with `settings` in force for it alone."""
        values, _ = await self._send(_in_savepoint(settings, query))
        records: list[Record] = _savepoint_result(values)
        return records

    async def extension_schema(self, name: str) -> str | None:
        """Return an extension's schema, quoted for SQL, or None if it is not installed."""
        rows = await self.query_catalog(load_query("extension"), name=name)
        return rows[0]["schema"] if rows else None

    async def roll_back(self, timeout: float) -> None:
        """End the transaction, and run the clean-up statements."""
        if self.clean_up:  # code that the guard did not read may have changed prepared statements
            self.connection.prepared.clear()
        # Send one message, so that PgBouncer passes all of it to the same backend.
        await self.connection.execute("; ".join(["ROLLBACK", *self.clean_up]), timeout=timeout)

    def detach(self) -> None:
        """Drop the connection, so that a traceback that holds this session frees its buffers."""
        del self.connection, self._parsed


def _set_locally(settings: dict[str, str]) -> Command:
    """Return a command that applies settings until the transaction or savepoint ends."""
    calls: list[str] = []
    values: list[str] = []
    for name, value in settings.items():
        calls.append(f"pg_catalog.set_config(${len(values) + 1}, ${len(values) + 2}, true)")
        values += [name, value]
    return Command(f"SELECT {', '.join(calls)}", tuple(values))


def _in_savepoint(settings: dict[str, str], query: Command) -> list[Command]:
    """Return commands that run `query` with `settings`, and then restore the user's settings."""
    return [
        Command("SAVEPOINT handrail"),
        _set_locally(settings),
        query,
        Command("ROLLBACK TO handrail"),
    ]


def _savepoint_result(values: list[str]) -> Any:
    """Decode the query's JSON result from the values of the commands of `_in_savepoint`."""
    *_, query_value, _rollback_value = values
    return json.loads(query_value)
