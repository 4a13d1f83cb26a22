"""Sessions as they are over HTTP, where there are many callers."""

from contextlib import asynccontextmanager

import anyio
import pytest

from handrail_browser import driver
from handrail_browser.actions import navigation
from handrail_browser.network.boundary import Boundary
from handrail_browser.session.pool import MAX_SESSIONS_PER_CALLER, SessionPool
from handrail_browser.settings import Settings
from handrail_browser.tools import replies
from handrail_core import DeniedError, NotFoundError, Options, RateLimitedError
from handrail_core.calls import begin_call
from tests.browser.driving import Driver
from tests.browser.test_lifecycle import COUNTER
from tests.support.clients import executable, over_http
from tests.support.processes import listening

pytestmark = pytest.mark.anyio


def remote(**settings):
    settings = Settings(boundary=Boundary.build(loopback=True), **settings)
    return SessionPool(settings, Options(transport="http"))


@asynccontextmanager
async def calling(sessions, caller, handle=""):
    with begin_call(60, caller):
        async with sessions.use(handle) as session:
            yield session


def create(sessions, caller):
    with begin_call(60, caller):
        return sessions.create()


@pytest.mark.slow
async def test_callers_share_no_page_storage_handle_or_file(site, tmp_path):
    sessions, url = remote(output_dir=tmp_path), site.add(COUNTER)
    async with sessions.lifespan():
        for caller, visit in (("ada", 1), ("ada", 2), ("bo", 1)):
            async with calling(sessions, caller) as session:
                await navigation.navigate(session, url)
                assert (await replies.after_action(session)).endswith(f"Visit {visit}")
                path = await session.files.save("note.txt", b"private")
        async with calling(sessions, "ada") as session:
            with pytest.raises(DeniedError):
                await session.files.read_uploads([path])
        with pytest.raises(NotFoundError):
            async with calling(sessions, "bo", create(sessions, "ada")):
                pass


@pytest.mark.slow
async def test_each_caller_has_a_browser_which_the_next_one_takes_over(site):
    sessions, url = remote(), site.add(COUNTER)

    async def visit(caller, *, close=False):
        async with calling(sessions, caller) as session:
            await navigation.navigate(session, url)
            assert (await replies.after_action(session)).endswith("Visit 1")
            browser = session.window.current.page.context.browser
            if close:
                await session.close()
        return browser

    async with sessions.lifespan():
        first = await visit("ada")
        second = await visit("bo", close=True)
        assert second is not first
        assert await visit("cy", close=True) is second
        async with calling(sessions, "ada") as session:
            await session.close()
        await first.new_context()
        with pytest.raises(driver.Error, match="closed"):  # One spare is enough.
            await second.new_context()


async def test_sessions_are_bounded_and_expire():
    sessions = remote(max_sessions=MAX_SESSIONS_PER_CALLER + 1, session_idle=0.05)
    handles = [create(sessions, "ada") for _ in range(MAX_SESSIONS_PER_CALLER)]
    with pytest.raises(RateLimitedError, match="most for one caller"):
        create(sessions, "ada")
    create(sessions, "bo")
    with pytest.raises(RateLimitedError, match="are taken"):
        create(sessions, "cy")
    async with sessions.lifespan(), calling(sessions, "ada", handles[0]):
        with anyio.fail_after(30):
            while len(sessions._entries) > 1:
                await anyio.sleep(0.01)
        assert list(sessions._entries) == [("ada", handles[0])]  # which is in use


@pytest.mark.parametrize("opened", [True, False])
@pytest.mark.slow
async def test_over_http_handles_work_and_loopback_is_opt_in(site, opened):
    command = [executable("mcp-server-browser"), *(["--allow-loopback"] if opened else [])]
    with listening(command) as server:
        async with over_http(server.url) as client:
            browser, url = Driver(client, site), site.add(COUNTER)
            if not opened:
                assert "--allow-loopback" in await browser.fails("navigate", url=url)
                return
            handle = (await browser("new_session")).removeprefix("session=")
            steps = [{"tool": "navigate", "arguments": {"url": url}}] * 2
            assert (await browser("steps", steps=steps, session=handle)).endswith("Visit 2")
            assert (await browser("navigate", url=url)).endswith("Visit 1")
            await browser("close", session=handle)
            assert "no such session" in await browser.fails("snapshot", session=handle)
