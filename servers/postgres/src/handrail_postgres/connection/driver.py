"""asyncpg, made to speak text only. The one module that touches its private names.

Its public API decodes values, which loses months, infinities and BC dates; it refuses text codecs
for arrays and ranges; and it has no unnamed portal that is read in parts. asyncpg is pinned below
its next minor release for this module's sake, and every test of a query fails if a name moves.
"""

import asyncio
from collections.abc import Awaitable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlencode

import anyio
import asyncpg  # type: ignore[import-untyped]

from handrail_postgres.connection import tls
from handrail_postgres.connection.meter import LARGEST_ROW, Meter, Row
from handrail_postgres.connection.targets import Target

_POOL_SIZE = 8
_CONNECT_TIMEOUT = 10
_CANCEL_TIMEOUT = 2
_MOST_DESCRIBED = 100
_LONGEST_DESCRIBED = 10_000
_PORTAL = "handrail"
_PASSED_ON = ("ssl", "passfile", "target_session_attrs", "krbsrvname", "gsslib")


class Portal:
    """A statement that the server has parsed, and then its rows, a batch at a time."""

    def __init__(self, connection: "Connection", state: Any) -> None:
        self._connection = connection
        self._state = state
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
        return meter.whole_rows()


class Connection(asyncpg.Connection):  # type: ignore[misc]  # asyncpg has no types
    """A connection on which every value is text, and no statement has a name."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.protocol = self._protocol
        self.timeouts: dict[str, int] = {}
        """The server's own timeouts for this login, in milliseconds, once they have been read."""
        self._text_types: set[int] = set()
        self._described: dict[tuple[str, Hashable], Any] = {}

    def meter(self, most_bytes: int) -> Meter:
        return Meter(self._transport, self.protocol, most_bytes)

    async def parse(self, sql: str) -> Portal:
        """Send one statement by the extended protocol, which admits no second one."""
        return Portal(self, await self._parse(sql))

    async def parse_once(self, sql: str, moment: Hashable) -> Portal:
        """As `parse`, but a round trip sooner if its columns are known as of `moment`."""
        return Portal(self, await self._recall(sql, moment))

    async def value(self, sql: str, *values: str) -> str:
        """The one value that a statement of our own returns."""
        state = await self._recall(sql, None)
        rows = await self.protocol.bind_execute(state, values, "", 0, False, None)  # noqa: FBT003
        return str(rows[0][0])

    async def last_value(self, script: str, timeout: float) -> str:
        """Run several statements of our own in one round trip, and return the last one's value."""
        meter = self.meter(LARGEST_ROW)  # it keeps the rows, which asyncpg would throw away
        with meter:
            await self.protocol.query(script, timeout)
        *_, (value,) = meter.whole_rows()
        return str(value)

    async def close_portal(self) -> None:
        """Make way for another statement in the same transaction."""
        await self.protocol.close_portal(_PORTAL, None)

    async def _recall(self, sql: str, moment: Hashable) -> Any:
        # Only the description is kept. The text is sent anew: PgBouncer may change the backend.
        if state := self._described.get((sql, moment)):
            state.mark_unprepared()
            return state
        if len(self._described) >= _MOST_DESCRIBED:
            self._described.clear()
        state = await self._parse(sql)
        if len(sql) <= _LONGEST_DESCRIBED:
            self._described[sql, moment] = state
        return state

    async def _parse(self, sql: str) -> Any:
        state = await self.protocol.prepare("", sql, None, record_class=asyncpg.Record)
        self._read_as_text(state._init_types())  # noqa: SLF001  (the types that asyncpg lacks)
        columns = (column.type for column in state._get_attributes())  # noqa: SLF001
        self._read_as_text({kind.oid for kind in (*columns, *state._get_parameters())})  # noqa: SLF001
        state._init_codecs()  # noqa: SLF001
        return state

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
