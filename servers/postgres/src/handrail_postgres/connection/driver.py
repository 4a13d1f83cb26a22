"""asyncpg, made to speak text only. The one module that touches its private names.

Its public API decodes values, which loses months, infinities and BC dates; it refuses text codecs
for arrays and ranges; it has no unnamed portal that is read in parts; and it sends one statement
to a round trip. asyncpg is pinned below its next minor release for this module's sake, and every
test of a query fails if a name moves.
"""

import asyncio
import sys
from collections.abc import Awaitable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

import anyio
import asyncpg  # type: ignore[import-untyped]

from handrail_postgres.connection import messages, tls
from handrail_postgres.connection.failures import DRIVER_ERRORS
from handrail_postgres.connection.messages import Row
from handrail_postgres.connection.meter import Meter
from handrail_postgres.connection.session import Command
from handrail_postgres.connection.targets import Target

_POOL_SIZE = 8
_CONNECT_TIMEOUT = 10
_CANCEL_TIMEOUT = 2
_PORTAL = "handrail"
_PASSED_ON = ("ssl", "passfile", "target_session_attrs", "krbsrvname", "gsslib")


class Portal:
    """A statement that the server has parsed, and then its rows, a batch at a time."""

    def __init__(self, connection: "Connection", state: Any) -> None:
        self._connection = connection
        self._state = state
        self.sql: str = state.query
        self._unsent_values: Sequence[str | None] | None = ()
        self.columns = [(column.name, column.type.oid) for column in state._get_attributes()]  # noqa: SLF001
        self.parameter_types = [kind.oid for kind in state._get_parameters()]  # noqa: SLF001
        self.exhausted = False
        self.overflowed = False
        self.bytes_read = 0

    async def bind(self, values: Sequence[str | None], skip: int = 0) -> None:
        """Give the parameters their values, and have the server pass over the first rows."""
        self._unsent_values = values  # they travel with the first fetch
        if skip:
            self._unsent_values = None
            await self._connection.protocol.bind(self._state, values, _PORTAL, None)
            await self._connection.execute(f"MOVE FORWARD {skip:d} IN {_PORTAL}")

    async def fetch(self, most_rows: int, most_bytes: int) -> Iterable[Row]:
        """The next rows; all of them for `most_rows=0`. Past `most_bytes` the connection closes."""
        protocol, values = self._connection.protocol, self._unsent_values
        self._unsent_values = None
        send = (
            partial(protocol.execute, self._state)
            if values is None
            else partial(protocol.bind_execute, self._state, values)
        )
        meter = self._connection.meter(most_bytes)
        with meter:
            rows, _, self.exhausted = await send(_PORTAL, most_rows, True, None)  # noqa: FBT003
            self.bytes_read += meter.received
            return list(rows)
        self.overflowed = True
        await self._connection.abandon()
        return messages.rows(meter.data)


class Reply(NamedTuple):
    """What came of one round trip."""

    values: list[str]
    """The first of each command."""
    parsed: Portal | Exception


class Connection(asyncpg.Connection):  # type: ignore[misc]  # asyncpg has no types
    """A connection on which every value is text."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.protocol = self._protocol
        self.facts: dict[str, int] = {}
        """What sql/connection.sql found, once it has run."""
        self.prepared: dict[str, str] = {}
        """The names under which the backend keeps commands."""
        self._text_types: set[int] = set()

    @property
    def itself(self) -> "Connection":
        """The pool lends a proxy, which loses every attribute as soon as the connection is lost."""
        return self

    def meter(self, most_bytes: int) -> Meter:
        return Meter(self._transport, self.protocol, most_bytes)

    async def send(self, commands: Sequence[Command], sql: str, timeout: float | None) -> Reply:
        """Run our commands and then parse `sql`, which may be empty, in one round trip.

        All goes by the extended protocol, which admits no second statement in `sql`, and skips
        whatever follows an error. While asyncpg waits for its parse it passes over the commands'
        replies, but for an error, so those are read from the meter.
        """
        if self.is_closed():
            raise asyncpg.InterfaceError("the connection is closed")
        prepared = dict(self.prepared)
        self._transport.write(b"".join([self._encode(command, prepared) for command in commands]))
        meter = self.meter(sys.maxsize)
        parsed: Portal | Exception
        try:
            with meter:
                parsed = await self._parse(sql, timeout)
        except DRIVER_ERRORS as error:
            parsed = error.with_traceback(None)  # in a cycle, it would pin the driver's buffers
        values = list(messages.results(meter.data))
        if isinstance(parsed, Exception) and len(values) < len(commands):
            raise parsed
        self.prepared = prepared
        return Reply(values, parsed)

    def _encode(self, command: Command, prepared: dict[str, str]) -> bytes:
        if name := prepared.get(command.sql, ""):
            return messages.execute(name, command.values)
        # A pooler gives out a process ID of its own, and another backend for each transaction.
        if command.is_frequent and self.facts.get("pid") == self.get_server_pid():
            name = prepared[command.sql] = f"handrail_{len(prepared)}"
        return messages.parse(name, command.sql) + messages.execute(name, command.values)

    async def close_portal(self) -> None:
        """Make way for another statement in the same transaction."""
        await self.protocol.close_portal(_PORTAL, None)

    async def _parse(self, sql: str, timeout: float | None) -> Portal:
        state = await self.protocol.prepare("", sql, timeout, record_class=asyncpg.Record)
        self._read_as_text(state._init_types())  # noqa: SLF001  (the types that asyncpg lacks)
        portal = Portal(self, state)
        self._read_as_text({*(kind for _, kind in portal.columns), *portal.parameter_types})
        state._init_codecs()  # noqa: SLF001
        return portal

    def _read_as_text(self, types: set[int]) -> None:
        for oid in types - self._text_types:
            self.protocol.get_settings().set_builtin_type_codec(
                oid, "", "", "scalar", "text", "text"
            )
            self._text_types.add(oid)

    async def abandon(self) -> None:
        """Stop the backend's work and hang up, without reading what it has sent."""
        with anyio.move_on_after(_CANCEL_TIMEOUT, shield=True):
            await self._cancel(asyncio.get_running_loop().create_future())
        self.terminate()


def create_pool(target: Target) -> Awaitable[Any]:
    """A pool that connects when it is asked to, and lets idle connections go."""
    keywords = target.keywords
    passed_on = {key: value for key, value in keywords.items() if key.startswith(_PASSED_ON)}
    pool: Awaitable[Any] = asyncpg.create_pool(
        # The password stays out of the DSN, which asyncpg's errors quote.
        f"postgresql://?{urlencode(passed_on)}",
        host=target.hosts,
        port=target.ports,
        user=keywords["user"],
        password=keywords.get("password"),
        database=keywords["dbname"],
        ssl=tls.system_context(keywords) if keywords.get("sslrootcert") == "system" else None,
        timeout=int(keywords.get("connect_timeout", 0)) or _CONNECT_TIMEOUT,
        server_settings=target.startup,
        statement_cache_size=0,
        connection_class=Connection,
        min_size=0,
        max_size=_POOL_SIZE,
        reset=_leave_as_it_is,
    )
    return pool


async def _leave_as_it_is(_: Connection) -> None:
    """Every transaction is rolled back, so there is nothing to reset."""
