"""Adapts asyncpg so that every value is text. Only this module uses asyncpg's private names.

The public API is not enough. It decodes values, which loses months, infinities and BC dates. It
refuses text codecs for arrays and ranges. It cannot stop a result at a number of bytes,
and it needs a round trip for each statement. So asyncpg is pinned below its next minor release,
and every test of a query fails if a private name moves.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple
from urllib.parse import urlencode

import anyio
import asyncpg  # type: ignore[import-untyped]

from handrail_postgres.connection import messages
from handrail_postgres.connection.messages import Command, Row
from handrail_postgres.connection.meter import Budget, Meter
from handrail_postgres.dsn import tls
from handrail_postgres.dsn.targets import Target
from handrail_postgres.errors import DRIVER_ERRORS, is_disconnection

POOL_SIZE = 8
_CONNECT_TIMEOUT = 10
_CANCEL_TIMEOUT = 2
_FORWARDED_KEYWORDS = ("ssl", "passfile", "target_session_attrs", "krbsrvname", "gsslib")


class Fetched(NamedTuple):
    """What was read of a statement's result."""

    data: bytes
    """The server's messages, which hold the rows in a compact form."""
    rows: list[Row] | None
    """All the rows, or None if the statement was stopped before its end."""


class Portal:
    """A statement that the server has parsed, and that can be run once."""

    def __init__(self, connection: "Connection", state: Any) -> None:
        self._connection = connection
        self._state = state
        self.sql: str = state.query
        self.columns = [(column.name, column.type.oid) for column in state._get_attributes()]  # noqa: SLF001
        self.parameter_types = [kind.oid for kind in state._get_parameters()]  # noqa: SLF001

    async def fetch(self, values: Sequence[str | None], budget: Budget) -> Fetched:
        """Run the statement. If its result passes the budget, stop it and close the connection.

        All the rows are asked for at once, because only then does PostgreSQL use parallel workers.
        The portal is the unnamed one, which the next statement closes in the normal way. A named
        one would be dropped by ROLLBACK, and pg_stat_statements would never count it.
        """
        meter = self._connection.meter(budget)
        with meter:
            protocol = self._connection.protocol
            rows = await protocol.bind_execute(self._state, values, "", 0, False, None)  # noqa: FBT003
            return Fetched(meter.data, rows)
        await self._connection.abandon()
        return Fetched(meter.data, None)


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
        self.optional_commands: list[Command] = []
        """The commands that begin each transaction here, but that some servers refuse."""
        self.prepared: dict[str, str] = {}
        """The name of each command that is prepared on the backend, by its SQL."""
        self._text_types: set[int] = set()

    @property
    def unwrapped(self) -> "Connection":
        """The real connection. The pool's proxy loses all attributes when the link is lost."""
        return self

    def meter(self, budget: Budget) -> Meter:
        """Return a meter that limits the next reply on this connection."""
        return Meter(self._transport, self.protocol, budget)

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
        meter = self.meter(Budget())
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

    async def accepts(self, command: Command, timeout: float) -> bool:
        """Return whether the server runs a command. A refusal leaves the transaction usable."""
        try:
            await self.send([Command("SAVEPOINT handrail"), command], "", timeout)
        except asyncpg.PostgresError as error:
            if is_disconnection(error):
                raise
            await self.execute("ROLLBACK TO handrail", timeout=timeout)
            return False
        return True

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


def create_pool(
    target: Target, get_password: Callable[[], Awaitable[str]] | None
) -> Awaitable[Any]:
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
        password=get_password or keywords.get("password"),
        database=keywords["dbname"],
        ssl=tls.system_context(keywords) if keywords.get("sslrootcert") == "system" else None,
        timeout=int(keywords.get("connect_timeout", 0)) or _CONNECT_TIMEOUT,
        server_settings=target.startup_parameters,
        statement_cache_size=0,
        connection_class=Connection,
        min_size=0,
        max_size=POOL_SIZE,
        reset=_skip_reset,
    )
    return pool


async def _skip_reset(_: Connection) -> None:
    """Do nothing. Every transaction is rolled back, so a connection needs no reset."""
