"""Lends out transactions, and hides a restart of the server."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import anyio

from handrail_core import current_call
from handrail_postgres.connection import driver, failures
from handrail_postgres.connection.session import NOTHING_AHEAD, Ahead, Session
from handrail_postgres.connection.targets import Target

T = TypeVar("T")

_RESTART_PATIENCE = 10
_RETRY_INTERVAL = 0.1
_ROLLBACK_TIMEOUT = 2
_LINGER = 0.002


class Pool:
    """The connections to one database."""

    def __init__(self, target: Target, role: str | None, lock_timeout: float) -> None:
        self._target = target
        self._settings = target.settings | ({"role": role} if role else {})
        self._lock_timeout = lock_timeout
        self._pool: Any = None
        self._leases: dict[driver.Connection, Any] = {}
        self._ending: set[asyncio.Task[None]] = set()
        self._lingering: tuple[Session, asyncio.TimerHandle] | None = None
        self.is_up = False
        """Whether the last try to reach it worked."""

    async def run(self, work: Callable[[Session], Awaitable[T]], ahead: Ahead = NOTHING_AHEAD) -> T:
        """Do `work` in a transaction. It only reads, so after a restart it is done again."""
        interrupted: tuple[str, Exception] | None = None
        while True:
            session = await self._begin(ahead)
            started, is_sound = session.facts["server_started"], False
            try:
                # With no restart in between, someone ended the backend, and meant it.
                if interrupted and interrupted[0] == started:
                    raise failures.from_statement(interrupted[1])
                if session.failure:
                    raise session.failure
                result = await work(session)
                is_sound = not session.connection.is_closed()
            except failures.DRIVER_ERRORS as error:
                if not failures.is_disconnection(error):
                    raise failures.from_statement(error) from None
                interrupted, ahead = (started, error), ahead._replace(parse="")
            else:
                return result
            finally:
                if session.clean_up:  # the caller may count on that being done
                    await asyncio.shield(self._end_soon(session))
                elif is_sound and not self._lingering:
                    timer = asyncio.get_running_loop().call_later(_LINGER, self._end_lingering)
                    self._lingering = session, timer
                else:
                    self._end_soon(session)

    async def _begin(self, ahead: Ahead) -> Session:
        give_up_at = 0.0
        while True:
            try:
                session = await self._try_to_begin(ahead)
            except (*failures.DRIVER_ERRORS, ValueError) as error:
                give_up_at = give_up_at or time.monotonic() + _patience()
                went_away = self.is_up and failures.is_disconnection(error)
                if not (went_away or failures.says_later(error)) or time.monotonic() > give_up_at:
                    self.is_up = False
                    raise failures.from_connecting(error, self._target) from None
                current_call().status = "waiting for the database"
                await anyio.sleep(_RETRY_INTERVAL)
            else:
                self.is_up = True
                return session

    async def _try_to_begin(self, ahead: Ahead) -> Session:
        last = self._take_lingering()
        session = Session(last.connection if last else await self._acquire(), follows=bool(last))
        try:
            await session.begin(self._settings, self._lock_timeout, ahead)
        except BaseException as error:
            if isinstance(error, TimeoutError):
                await self._pool.expire_connections()
            self._end_soon(session)
            raise
        return session

    async def _acquire(self) -> driver.Connection:
        if self._pool is None:
            self._pool = await driver.create_pool(self._target)  # connects to nothing yet
        if self._ending:  # a connection is about to be free, so none need be opened
            await asyncio.wait(self._ending, timeout=_RETRY_INTERVAL, return_when="FIRST_COMPLETED")
        lease = await self._pool.acquire()
        connection: driver.Connection = lease.itself
        self._leases[connection] = lease
        return connection

    def _take_lingering(self) -> Session | None:
        """A session that has just finished. The next can roll it back as it begins, at no cost."""
        if not self._lingering:
            return None
        (session, timer), self._lingering = self._lingering, None
        timer.cancel()
        return session

    def _end_lingering(self) -> None:
        if session := self._take_lingering():
            self._end_soon(session)

    def _end_soon(self, session: Session) -> asyncio.Task[None]:
        """In a task of its own, which no reply waits for and no cancellation of a call reaches."""
        task = asyncio.create_task(self._end(session))
        self._ending.add(task)
        task.add_done_callback(self._ending.discard)
        return task

    async def _end(self, session: Session) -> None:
        """Roll back. After a cancelled call, asyncpg first stops the backend's work."""
        try:
            await session.roll_back(_ROLLBACK_TIMEOUT)
        except failures.DRIVER_ERRORS:
            session.connection.terminate()
        await self._pool.release(self._leases.pop(session.connection))
        session.let_go()

    async def close(self) -> None:
        self._end_lingering()
        if self._pool is not None:
            with anyio.move_on_after(2 * _ROLLBACK_TIMEOUT, shield=True):
                await self._pool.close()  # which waits for every connection's release


def _patience() -> float:
    """How long to wait for a server that is away, leaving the call time to say so."""
    return min(_RESTART_PATIENCE, current_call().time_left / 2)
