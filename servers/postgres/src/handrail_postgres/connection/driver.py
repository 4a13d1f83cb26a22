"""Adapts asyncpg so that every value is text. Only this module uses asyncpg's private names.

The public API is not enough. It decodes values, which loses months, infinities and BC dates. It
refuses text codecs for arrays and ranges. It cannot read an unnamed statement's rows in batches,
and it needs a round trip for each statement. So asyncpg is pinned below its next minor release,
and every test of a query fails if a private name moves.
"""

import asyncio
import sys
from collections.abc import Awaitable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

import anyio
import asyncpg  # type: ignore[import-untyped]

from handrail_postgres.connection import messages
from handrail_postgres.connection.messages import Command, Row
from handrail_postgres.connection.meter import Meter
from handrail_postgres.dsn import tls
from handrail_postgres.dsn.targets import Target
from handrail_postgres.errors import DRIVER_ERRORS

_POOL_SIZE = 8
_CONNECT_TIMEOUT = 10
_CANCEL_TIMEOUT = 2
_PORTAL = "handrail"
_FORWARDED_KEYWORDS = ("ssl", "passfile", "target_session_attrs", "krbsrvname", "gsslib")


class Portal:
    """A statement that the server has parsed. Bind its parameters, then fetch rows in batches."""

    def __init__(self, connection: "Connection", state: Any) -> None:
        self._connection = connection
        self._state = state
        self.sql: str = state.query
        self._unsent_values: Sequence[str | None] | None = ()
        self.columns = [(column.name, column.type.oid) for column in state._get_attributes()]  # noqa: SLF001
        self.parameter_types = [kind.oid for kind in state._get_parameters()]  # noqa: SLF001
        self.exhausted = False
        """Whether the last row has been fetched."""
        self.overflowed = False
        """Whether a fetch passed its byte limit, which closed the connection."""
        self.bytes_read = 0

    async def bind(self, values: Sequence[str | None], skip: int = 0) -> None:
        """Set the values of the parameters, and make the server skip the first `skip` rows."""
        self._unsent_values = values  # sent with the first fetch, to save a round trip
        if skip:
            self._unsent_values = None
            await self._connection.protocol.bind(self._state, values, _PORTAL, None)
            await self._connection.execute(f"MOVE FORWARD {skip:d} IN {_PORTAL}")

    async def fetch(self, max_rows: int, max_bytes: int) -> Iterable[Row]:
        """Return the next rows, or all of them if `max_rows` is 0.

        If they exceed `max_bytes`, return those that arrived in full and close the connection.
        """
        protocol, values = self._connection.protocol, self._unsent_values
        self._unsent_values = None
        send = (
            partial(protocol.execute, self._state)
            if values is None
            else partial(protocol.bind_execute, self._state, values)
        )
        meter = self._connection.meter(max_bytes)
        with meter:
            rows, _, self.exhausted = await send(_PORTAL, max_rows, True, None)  # noqa: FBT003
            self.bytes_read += meter.received
            return list(rows)
        # The meter ended the block early, because the reply was too large.
        self.overflowed = True
        await self._connection.abandon()
        return messages.complete_rows(meter.data)


class Reply(NamedTuple):
    """The results of one round trip."""

    values: list[str]
    """The first value that each command returned."""
    parsed: Portal | Exception
    """The statement that was parsed after the commands, or the reason why it could not be."""


class Connection(asyncpg.Connection):  # type: ignore[misc]  # asyncpg has no types
    """A connection on which every value is text."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.protocol = self._protocol
        self.facts: dict[str, int] = {}
        """The result of sql/connection.sql. It is empty until the first transaction."""
        self.prepared: dict[str, str] = {}
        """The name of each command that is prepared on the backend, by its SQL."""
        self._text_types: set[int] = set()

    @property
    def unwrapped(self) -> "Connection":
        """The real connection. The pool's proxy loses all attributes when the link is lost."""
        return self

    def meter(self, max_bytes: int) -> Meter:
        """Return a meter that limits the next reply on this connection to `max_bytes`."""
        return Meter(self._transport, self.protocol, max_bytes)

    async def send(self, commands: Sequence[Command], sql: str, timeout: float | None) -> Reply:
        """Run our commands and then parse `sql`, which may be empty, in one round trip.

        Everything uses the extended protocol, which allows only one statement in `sql` and skips
        all that follows an error. asyncpg ignores the commands' results while it waits for its
        own Parse, so we read them from the meter. A failed command raises its error; a failed
        Parse is returned in the reply.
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
            parsed = error.with_traceback(None)  # a traceback would keep large buffers alive
        values = list(messages.first_values(meter.data))
        if isinstance(parsed, Exception) and len(values) < len(commands):
            raise parsed
        self.prepared = prepared
        return Reply(values, parsed)

    def _encode(self, command: Command, prepared: dict[str, str]) -> bytes:
        """Return the messages that run a command. If they prepare it, add it to `prepared`."""
        if name := prepared.get(command.sql, ""):
            return messages.encode_execute(name, command.values)
        # Prepare only on a direct connection. A pooler reports a process ID of its own, and may
        # use another backend for each transaction.
        if command.is_frequent and self.facts.get("pid") == self.get_server_pid():
            name = prepared[command.sql] = f"handrail_{len(prepared)}"
        return messages.encode_parse(name, command.sql) + messages.encode_execute(
            name, command.values
        )

    async def close_portal(self) -> None:
        """Close the open portal, so that another statement can run in the same transaction."""
        await self.protocol.close_portal(_PORTAL, None)

    async def _parse(self, sql: str, timeout: float | None) -> Portal:
        """Have the server parse a statement, with text for all its parameters and columns."""
        state = await self.protocol.prepare("", sql, timeout, record_class=asyncpg.Record)
        self._read_as_text(state._init_types())  # noqa: SLF001  (the types that asyncpg lacks)
        portal = Portal(self, state)
        self._read_as_text({*(kind for _, kind in portal.columns), *portal.parameter_types})
        state._init_codecs()  # noqa: SLF001
        return portal

    def _read_as_text(self, types: set[int]) -> None:
        """Make asyncpg treat values of these type OIDs as plain text."""
        for oid in types - self._text_types:
            self.protocol.get_settings().set_builtin_type_codec(
                oid, "", "", "scalar", "text", "text"
            )
            self._text_types.add(oid)

    async def abandon(self) -> None:
        """Cancel the backend's work and close the connection, without reading the rest."""
        with anyio.move_on_after(_CANCEL_TIMEOUT, shield=True):
            await self._cancel(asyncio.get_running_loop().create_future())
        self.terminate()


def create_pool(target: Target) -> Awaitable[Any]:
    """Create asyncpg's pool. It connects on first use, and closes idle connections."""
    keywords = target.keywords
    forwarded = {
        key: value for key, value in keywords.items() if key.startswith(_FORWARDED_KEYWORDS)
    }
    pool: Awaitable[Any] = asyncpg.create_pool(
        # The password stays out of the DSN, which asyncpg's errors quote.
        f"postgresql://?{urlencode(forwarded)}",
        host=target.hosts,
        port=target.ports,
        user=keywords["user"],
        password=keywords.get("password"),
        database=keywords["dbname"],
        ssl=tls.system_context(keywords) if keywords.get("sslrootcert") == "system" else None,
        timeout=int(keywords.get("connect_timeout", 0)) or _CONNECT_TIMEOUT,
        server_settings=target.startup_parameters,
        statement_cache_size=0,
        connection_class=Connection,
        min_size=0,
        max_size=_POOL_SIZE,
        reset=_skip_reset,
    )
    return pool


async def _skip_reset(_: Connection) -> None:
    """Do nothing. Every transaction is rolled back, so a connection needs no reset."""
