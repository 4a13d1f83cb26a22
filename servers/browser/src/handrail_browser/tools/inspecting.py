"""Tools for someone who debugs an app: scripts, the console and the network log."""

from typing import Literal

from handrail_browser import inspection, replies
from handrail_browser.actions import Hands
from handrail_browser.session import Session
from handrail_browser.tab import Tab
from handrail_browser.tools.acting import act
from handrail_browser.tools.shared import InSession
from handrail_core import CHANGES_REMOTE, READS_REMOTE, Server


async def _tab(session: Session) -> Tab:
    """Passwords are learnt as a page is read, which between steps it has not been."""
    tab = await session.tab()
    if session.in_steps:
        await session.read(tab)
    return tab


def register(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_evaluate(
        session: Session,
        function: str,
        target: str = "",
        element: str = "",
        filename: str = "",
        format: Literal["json", "string", "default"] | None = None,  # noqa: A002  (the peer's name)
    ) -> str:
        """Run JavaScript in the page: () => ..., or el => ... with target."""

        async def evaluate(hands: Hands) -> str:
            value = await hands.evaluate(function, target)
            text = inspection.script_result(session, value, raw=format == "string")
            return await replies.script_result(session, text, filename)

        await _tab(session)
        return await act(session, evaluate)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_console_messages(
        session: Session,
        level: Literal["error", "warning", "info", "debug"] = "info",
        all: bool = False,  # noqa: A002  (the peer's name)
        filename: str = "",
    ) -> str:
        """Console messages of this page, or of all since the tab opened."""
        text = inspection.console(session, await _tab(session), level, earlier=all)
        return await replies.deliver(session, text, filename)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_network_requests(
        session: Session,
        static: bool = False,
        filter: str = "",  # noqa: A002  (the peer's names)
        all: bool = False,  # noqa: A002
        filename: str = "",
    ) -> str:
        """List requests. filter is a regex for the URL."""
        tab = await _tab(session)
        text = inspection.requests(session, tab, filter, static=static, earlier=all)
        return await replies.deliver(session, text, filename)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_network_request(
        session: Session, index: int, part: inspection.Part | None = None, filename: str = ""
    ) -> str:
        """Show a listed request."""
        tab = await _tab(session)
        shown = await session.watch(tab, inspection.request(session, tab, index, part))
        if isinstance(shown, str):
            return await replies.deliver(session, shown, filename)
        if filename:
            return await replies.saved(session, filename, shown)
        return f"[{len(shown):,} bytes that are not text. Give a filename to save them.]"
