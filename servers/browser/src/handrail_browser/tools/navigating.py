"""Tools that open pages, manage tabs and end the session."""

from typing import Annotated, Literal

from mcp.server.elicitation import ElicitationResult
from mcp.server.mcpserver import Resolve

from handrail_browser.actions import navigation
from handrail_browser.actions.locators import Recorder
from handrail_browser.network.urls import complete_url
from handrail_browser.render.text import escape_brackets
from handrail_browser.session.session import Session
from handrail_browser.tools import consent, replies
from handrail_browser.tools.in_session import InSession
from handrail_core import READS_REMOTE, InvalidInputError, Server, inert
from handrail_core.output import note
from handrail_core.text.lines import shorten

_MAX_TITLE_CHARS = 100
_MAX_URL_CHARS = 300


def register(server: Server, in_session: InSession, ask: consent.Asker) -> None:
    """Add this module's tools to a server. The SDK calls `ask` to fill in each `answer`."""

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_navigate(
        session: Session,
        url: str,
        answer: Annotated[ElicitationResult[consent.Answer], Resolve(ask)],
    ) -> str:
        """Open a URL and return the page. [e5 Home] is a link with ref e5."""
        await consent.apply(session, url, answer)
        await navigation.navigate(session, url)
        Recorder(session).add([f"page.goto({session.passwords.mask(complete_url(url))!r})"])
        # A download leaves the tab as it was, so the page need not be shown again.
        tab = session.window.current
        was_download = tab is not None and tab.traffic.effects.expects_opening
        return await replies.after_action(session, whole_page=not was_download)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_navigate_back(session: Session) -> str:
        """Go back a page."""
        await navigation.go_back(session)
        Recorder(session).add(["page.go_back()"])
        return await replies.after_action(session)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_tabs(
        session: Session,
        action: Literal["list", "new", "close", "select"],
        answer: Annotated[ElicitationResult[consent.Answer], Resolve(ask)],
        index: int | None = None,
        url: str = "",
        isolatedContext: str = "",
    ) -> str:
        """Manage tabs. isolatedContext names a separate set of cookies."""
        if action == "new":
            await consent.apply(session, url, answer)
            await navigation.open_in_new_tab(session, url, isolatedContext)
            return await replies.after_action(session)
        if action == "select":
            if index is None:
                raise InvalidInputError("index: is required to select a tab.")
            await session.window.select_tab(index)
            return await replies.after_action(session)
        if action == "close":
            await session.window.close_tab(session.window.tab_at(index))
        return await _list_tabs(session)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_close(session: Session) -> str:
        """Close all tabs and end the session."""
        await session.close()
        return replies.with_events(session, note("Closed."))


async def _list_tabs(session: Session) -> str:
    """Reply with a line for each tab, such as `0: Title | https://example.com/ | current`."""
    lines = []
    for index, tab in enumerate(session.window.tabs):
        tab.announced = True
        columns = [
            shorten(await tab.title(), _MAX_TITLE_CHARS),
            shorten(tab.page.url, _MAX_URL_CHARS),
            "current" if tab is session.window.current else "",
            tab.context_name,
        ]
        lines.append(f"{index}: " + " | ".join(inert(column) for column in columns if column))
    listing = escape_brackets(session.passwords.mask("\n".join(lines)))
    return replies.with_events(session, listing or replies.NO_TAB)
