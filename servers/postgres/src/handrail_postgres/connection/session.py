"""One read-only transaction, which is always rolled back."""

import json
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from handrail_core import UnavailableError, current_call
from handrail_postgres.sqltext import load

if TYPE_CHECKING:
    from handrail_postgres.connection.driver import Connection, Portal

Record = dict[str, Any]


class Command(NamedTuple):
    """A statement of our own."""

    sql: str
    values: Sequence[str] = ()
    is_frequent: bool = True
    """It is worth preparing once for each connection."""


class Ahead(NamedTuple):
    """What work is going to ask for, and so can share the round trip that opens its transaction."""

    look_up: Command | None = None
    parse: str = ""


NOTHING_AHEAD = Ahead()

_OLDEST_VERSION = 14
_LONGEST_SILENCE = 30
_LONGEST_TIMEOUT = 2**31 - 1
# The server's timeout comes a little before the call's, since it gives the better message.
_SHARE_OF_CALL = 0.95

_AS_JSON = "SELECT coalesce(json_agg(found), '[]') FROM ({}) found"
# It runs with the user's path, so that names print as they are typed. CASE fixes that order.
_ON_USERS_PATH = f"""SELECT CASE WHEN set_config('search_path', $2, true) IS NOT NULL
    AND $1::jsonb IS NOT NULL THEN ({_AS_JSON}) END"""


def _set(**settings: str) -> Command:
    numbers = range(1, 2 * len(settings), 2)
    calls = ", ".join(f"pg_catalog.set_config(${n}, ${n + 1}, true)" for n in numbers)
    return Command(f"SELECT {calls}", [*chain.from_iterable(settings.items())])


# Our SQL is parsed with nothing but pg_catalog on the path, so that no user's function or operator
# can stand in for a built-in one. The savepoint then gives the user's settings back.
_OWN_SETTINGS = {"search_path": "pg_catalog, pg_temp", "jit": "off"}
_FOR_REPORTS = _set(**_OWN_SETTINGS)
_FOR_LOOK_UPS = _set(**_OWN_SETTINGS, plan_cache_mode="force_generic_plan", enable_seqscan="off")


def _apart(settings: Command, query: Command) -> list[Command]:
    """The commands that run `query` under `settings`. Its value is the last but one."""
    return [Command("SAVEPOINT handrail"), settings, query, Command("ROLLBACK TO handrail")]


def look_up(sql: str, *values: str) -> Command:
    """A query that finds a few rows of the catalog by their keys, under one plan for all calls."""
    return Command(_AS_JSON.format(sql), values)


class Session:
    """The transaction that serves one call."""

    def __init__(self, connection: "Connection", *, follows: bool) -> None:
        """`follows` says that the connection is still in the transaction of an earlier call."""
        self.connection = connection
        self._follows = follows
        self.facts: Record = {}
        """What sql/session.sql found when the transaction began."""
        self.found_ahead: list[Record] = []
        self.failure: Exception | None = None
        """Why the statement that was sent ahead could not be parsed."""
        self.clean_up: list[str] = []
        """Statements that undo what a rollback does not."""
        self._parsed: Portal | None = None

    async def begin(self, settings: dict[str, str], lock_timeout: float, ahead: Ahead) -> None:
        time_left = current_call().time_left
        # A connection that a firewall has forgotten would never answer.
        patience = min(max(time_left / 2, 1), _LONGEST_SILENCE)
        commands = [Command("ROLLBACK")] if self._follows else []
        commands += [Command("BEGIN READ ONLY"), *([_set(**settings)] if settings else [])]
        if not self.connection.facts:
            await self._learn_connection(commands, patience)
            commands = []
        ours = {"statement_timeout": time_left * _SHARE_OF_CALL, "lock_timeout": lock_timeout}
        timeouts = [  # never looser than what the administrator has set
            f"{min(max(seconds * 1000, 1), self.connection.facts[name] or _LONGEST_TIMEOUT):.0f}"
            for name, seconds in ours.items()
        ]
        commands.append(Command(load("session"), timeouts))
        looking = _apart(_FOR_LOOK_UPS, ahead.look_up) if ahead.look_up else []
        patience += lock_timeout if ahead.parse else 0
        values, parsed = await self.connection.send(commands + looking, ahead.parse, patience)
        self.facts = json.loads(values[len(commands) - 1])
        self.found_ahead = json.loads(values[-2]) if looking else []
        if isinstance(parsed, Exception):
            self.failure = parsed
        else:
            self._parsed = parsed

    async def _learn_connection(self, begin: list[Command], patience: float) -> None:
        if self.connection.get_server_version().major < _OLDEST_VERSION:
            raise UnavailableError(f"this server needs PostgreSQL {_OLDEST_VERSION} or later.")
        commands = [*begin, *_apart(_FOR_REPORTS, Command(load("connection")))]
        values, _ = await self.connection.send(commands, "", patience)
        self.connection.facts.update(json.loads(values[-2]))

    async def _send(self, commands: Sequence[Command], sql: str = "") -> tuple[list[str], "Portal"]:
        values, parsed = await self.connection.send(commands, sql, None)
        if isinstance(parsed, Exception):
            raise parsed
        self._parsed = parsed
        return values, parsed

    async def parse(self, sql: str) -> "Portal":
        """A statement that is ready to run once. It may be the one that was parsed last."""
        if not (portal := self._parsed) or portal.sql != sql:
            _, portal = await self._send([], sql)
        self._parsed = None
        return portal

    async def set(self, *, then_parse: str = "", **settings: str) -> None:
        """Change settings until the transaction ends."""
        await self._send([_set(**settings)], then_parse)
        self.facts["search_path"] = settings.get("search_path", self.facts["search_path"])

    async def look_up(self, query: Command) -> list[Record]:
        return await self._rows(_FOR_LOOK_UPS, query)

    async def catalog(self, sql: str, /, **arguments: Any) -> list[Record]:
        """The rows of a query of our own, which finds its arguments as JSON in `$1`."""
        values = json.dumps(arguments), self.facts["search_path"]
        query = Command(_ON_USERS_PATH.format(sql), values, is_frequent=False)
        return await self._rows(_FOR_REPORTS, query)

    async def _rows(self, settings: Command, query: Command) -> list[Record]:
        values, _ = await self._send(_apart(settings, query))
        rows: list[Record] = json.loads(values[-2])
        return rows

    async def extension_schema(self, name: str) -> str | None:
        """Where an extension is installed, quoted for SQL."""
        found = await self.catalog(load("extension"), name=name)
        return found[0]["schema"] if found else None

    def let_go(self) -> None:
        """A traceback may keep the session alive, and must not keep the driver's buffers too."""
        del self.connection, self._parsed

    async def roll_back(self, timeout: float) -> None:
        if self.clean_up:  # code that we cannot read has run, and PREPARE outlives a rollback too
            self.connection.prepared.clear()
        # One message, so that PgBouncer sends all of it to the same backend.
        await self.connection.execute("; ".join(["ROLLBACK", *self.clean_up]), timeout=timeout)
