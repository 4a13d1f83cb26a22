"""Runs work in a transaction on a pooled connection, and retries it if the server restarts."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, TypeVar

import anyio

from handrail_core import current_call
from handrail_postgres import errors
from handrail_postgres.connection import driver
from handrail_postgres.connection.session import Session
from handrail_postgres.dsn.password_command import PasswordCommand
from handrail_postgres.dsn.targets import Target

T = TypeVar("T")

_MAX_RESTART_SECONDS = 10
_RETRY_SECONDS = 0.1
_ROLLBACK_SECONDS = 2


class _Interruption(NamedTuple):
    """A lost connection, and the start time of the server on which it was lost."""

    error: Exception
    server_started: str


class _Shares:
    """Keeps one caller over HTTP from taking the connections that the others need.

    A caller gets another connection only while it holds fewer than are free. So the first busy
    caller gets half of them, and the next one half of the rest.
    """

    def __init__(self) -> None:
        self._held: Counter[str] = Counter()
        self._freed = anyio.Event()

    @asynccontextmanager
    async def take(self, caller: str) -> AsyncIterator[None]:
        """Wait for the caller's turn, and count one connection as its own during the block."""
        while caller and self._held[caller] >= driver.POOL_SIZE - self._held.total():
            current_call().status = "waiting for a connection"
            await self._freed.wait()
        self._held[caller] += 1
        try:
            yield
        finally:
            self._held -= Counter([caller])
            self._freed.set()
            self._freed = anyio.Event()


class Pool:
    """The connections to one database."""

    def __init__(
        self,
        target: Target,
        role: str | None,
        lock_timeout: float,
        password: PasswordCommand | None,
    ) -> None:
        self._password = password
        self._shares = _Shares()
        self._target = target
        self._settings = target.settings
        if role:
            self._settings["role"] = role
        self._lock_timeout = lock_timeout
        self._pool: Any = None
        self._proxies: dict[driver.Connection, Any] = {}
        """For each connection in use, the proxy that asyncpg's pool wants back."""
        self._rollbacks: set[asyncio.Task[None]] = set()
        self.is_up = False
        """Whether the last attempt to reach the database succeeded."""

    async def run(self, work: Callable[[Session], Awaitable[T]], parse_early: str = "") -> T:
        """Run `work` in a read-only transaction, and return its result.

        `parse_early` is SQL that `work` will need. It is parsed in the same round trip as BEGIN.
        If the server restarts meanwhile, `work` runs again, which is safe because it only reads.
        """
        async with self._shares.take(current_call().caller):
            return await self._run_with_retries(work, parse_early)

    async def _run_with_retries(
        self, work: Callable[[Session], Awaitable[T]], parse_early: str
    ) -> T:
        """Run `work`, and run it again after each restart of the server."""
        interruption: _Interruption | None = None
        while True:
            session = await self._begin(parse_early)
            server_started = session.facts["server_started"]
            try:
                # The server did not restart, so someone ended the backend on purpose.
                if interruption and interruption.server_started == server_started:
                    raise errors.from_statement(interruption.error)
                if session.parse_error:
                    raise session.parse_error
                return await work(session)
            except errors.DRIVER_ERRORS as error:
                if not errors.is_disconnection(error):
                    raise errors.from_statement(error) from None
                interruption = _Interruption(error, server_started)
                parse_early = ""
            finally:
                rollback = self._release_in_background(session)
                if session.clean_up:  # the caller may rely on the clean-up being done
                    await asyncio.shield(rollback)

    async def _begin(self, parse_early: str) -> Session:
        """Begin a transaction. If the server is restarting or full, keep trying for a while."""
        give_up_at = None
        while True:
            try:
                session = await self._try_to_begin(parse_early)
            except (*errors.DRIVER_ERRORS, ValueError) as error:
                is_first_failure = give_up_at is None
                if give_up_at is None:
                    # Leave the call half of its time, so that it can still report the failure.
                    seconds = min(_MAX_RESTART_SECONDS, current_call().time_left / 2)
                    give_up_at = time.monotonic() + seconds
                went_away = self.is_up and errors.is_disconnection(error)
                may_recover = went_away or errors.is_temporary_refusal(error)
                if self._password and errors.is_refused_login(error):
                    self._password.forget()  # it may have been rotated
                    may_recover = is_first_failure
                if not may_recover or time.monotonic() > give_up_at:
                    self.is_up = False
                    raise errors.from_connecting(error, self._target) from None
                current_call().status = "waiting for the database"
                await anyio.sleep(_RETRY_SECONDS)
            else:
                self.is_up = True
                return session

    async def _try_to_begin(self, parse_early: str) -> Session:
        """Take a connection and begin a transaction on it, with no retry."""
        session = Session(await self._acquire())
        try:
            await session.begin(self._settings, self._lock_timeout, parse_early)
        except BaseException as error:
            if isinstance(error, TimeoutError):  # the other idle connections are probably dead too
                await self._pool.expire_connections()
            self._release_in_background(session)
            raise
        return session

    async def _acquire(self) -> driver.Connection:
        """Take an idle connection from the pool, or open a new one."""
        if self._pool is None:
            get_password = self._password.get if self._password else None
            self._pool = await driver.create_pool(self._target, get_password)
        if self._rollbacks:  # a connection is about to be free, which is quicker than a new one
            await asyncio.wait(
                self._rollbacks, timeout=_RETRY_SECONDS, return_when=asyncio.FIRST_COMPLETED
            )
        proxy = await self._pool.acquire()
        connection: driver.Connection = proxy.unwrapped
        self._proxies[connection] = proxy
        return connection

    def _release_in_background(self, session: Session) -> asyncio.Task[None]:
        """Release a session in its own task, which a cancelled call cannot interrupt."""
        task = asyncio.create_task(self._release(session))
        self._rollbacks.add(task)
        task.add_done_callback(self._rollbacks.discard)
        return task

    async def _release(self, session: Session) -> None:
        """Roll back, and return the connection to the pool.

        After a cancelled call, asyncpg first cancels the statement that is still running.
        """
        try:
            await session.roll_back(_ROLLBACK_SECONDS)
        except errors.DRIVER_ERRORS:
            session.connection.terminate()
        await self._pool.release(self._proxies.pop(session.connection))
        session.detach()

    async def close(self) -> None:
        """Wait briefly for the connections in use to be released, and close them all."""
        if self._pool is not None:
            with anyio.move_on_after(2 * _ROLLBACK_SECONDS, shield=True):
                await self._pool.close()
