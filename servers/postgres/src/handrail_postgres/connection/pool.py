"""Lends out transactions, and hides a restart of the server."""

import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, TypeVar

import anyio

from handrail_core.calls import current_call
from handrail_postgres.connection import driver, failures
from handrail_postgres.connection.session import Session
from handrail_postgres.connection.targets import Target

T = TypeVar("T")

_RESTART_PATIENCE = 10
_RETRY_INTERVAL = 0.1
_ANSWER_TIMEOUT = 5
_ROLLBACK_TIMEOUT = 2


class Pool:
    """The connections to one database."""

    def __init__(self, target: Target, role: str | None, lock_timeout: float) -> None:
        self._target = target
        self._settings = target.settings | ({"role": role} if role else {})
        self._lock_timeout = lock_timeout
        self._pool: Any = None
        self.is_up = False
        """Whether the last try to reach it worked."""

    async def run(self, work: Callable[[Session], Awaitable[T]]) -> T:
        """Do `work` in a transaction. It only reads, so after a restart it is done again."""
        interrupted: tuple[str, Exception] | None = None
        while True:
            session = await self._begin()
            started = session.facts["server_started"]
            try:
                # With no restart in between, someone ended the backend, and meant it.
                if interrupted and interrupted[0] == started:
                    raise failures.from_statement(interrupted[1])
                return await work(session)
            except failures.DRIVER_ERRORS as error:
                if not failures.is_disconnection(error):
                    raise failures.from_statement(error) from None
                interrupted = started, error
            finally:
                await self._end(session)

    async def _begin(self) -> Session:
        patience = min(_RESTART_PATIENCE, current_call().time_left / 2)
        give_up_at = time.monotonic() + patience
        while True:
            try:
                session = await self._try_to_begin()
            except (*failures.DRIVER_ERRORS, ValueError) as error:
                starting = getattr(error, "sqlstate", "") == "57P03"
                may_return = (self.is_up or starting) and failures.is_disconnection(error)
                if not may_return or time.monotonic() > give_up_at:
                    self.is_up = False
                    raise failures.from_connecting(error, self._target) from None
                current_call().status = "waiting for the database to come back"
                await anyio.sleep(_RETRY_INTERVAL)
            else:
                self.is_up = True
                return session

    async def _try_to_begin(self) -> Session:
        if self._pool is None:
            self._pool = await driver.create_pool(self._target)  # connects to nothing yet
        session = Session(await self._pool.acquire())
        try:
            # A connection that a firewall has forgotten would never answer.
            with anyio.fail_after(max(_ANSWER_TIMEOUT, min(current_call().time_left / 2, 30))):
                await session.begin(self._settings, self._lock_timeout)
        except BaseException as error:
            if isinstance(error, TimeoutError):
                await self._pool.expire_connections()
            await self._end(session)
            raise
        return session

    async def _end(self, session: Session) -> None:
        """Roll back, also when the call was cancelled: asyncpg first stops the backend's work."""
        with anyio.CancelScope(shield=True):
            try:
                with anyio.fail_after(_ROLLBACK_TIMEOUT):
                    await session.roll_back()
            except failures.DRIVER_ERRORS:
                with suppress(*failures.DRIVER_ERRORS):  # it may have closed already
                    session.connection.terminate()
            await self._pool.release(session.connection)

    async def close(self) -> None:
        if self._pool is not None:
            with anyio.move_on_after(_ROLLBACK_TIMEOUT, shield=True):
                await self._pool.close()
