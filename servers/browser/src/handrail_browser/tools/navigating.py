"""Tools for going places, and for tabs and dialogs."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_browser import navigation, replies, waiting
from handrail_browser.session import Session
from handrail_browser.tools.shared import InSession
from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server

_LONGEST_WAIT = 300


def register(server: Server, in_session: InSession) -> None:
    _register_going(server, in_session)
    _register_staying(server, in_session)


def _register_going(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_navigate(session: Session, url: str) -> str:
        """Open a URL and return the page. [e5 Home] is a link with ref e5."""
        await navigation.navigate(session, url)
        # A download leaves the tab as it was, which need not be shown again.
        tab = session.tabs.current
        return await replies.outcome(session, whole=not (tab and tab.traffic.wake.opens))

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_navigate_back(session: Session) -> str:
        """Go back a page."""
        await navigation.go_back(session)
        return await replies.outcome(session)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_tabs(
        session: Session,
        action: Literal["list", "new", "close", "select"],
        index: int | None = None,
        url: str = "",
        isolatedContext: str = "",
    ) -> str:
        """Manage tabs. isolatedContext names a separate set of cookies."""
        if action == "new":
            await navigation.open_tab(session, url, isolatedContext)
        elif action == "select":
            if index is None:
                raise InvalidInputError("index: is required to select a tab.")
            await session.tabs.select(index)
        else:
            if action == "close":
                await session.tabs.close(session.tabs.at(index))
            return await replies.tab_list(session)
        return await replies.outcome(session)


def _register_staying(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_wait_for(
        session: Session,
        time: Annotated[float, Field(ge=0, le=_LONGEST_WAIT)] | None = None,
        text: str = "",
        textGone: str = "",
    ) -> str:
        """Wait for text to come or go, or for time (seconds). Rarely needed: actions wait."""
        return await waiting.wait_for(session, time, text, textGone)

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_handle_dialog(
        session: Session, accept: bool, promptText: str | None = None
    ) -> str:
        """Answer an alert, confirm or prompt."""
        result = await navigation.answer_dialog(session, accept=accept, text=promptText)
        return await replies.outcome(session, result or "")

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_close(session: Session) -> str:
        """Close all tabs and end the session."""
        await session.close()
        return "[Closed.]"
