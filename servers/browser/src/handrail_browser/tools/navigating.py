"""Tools that open pages, manage tabs and end the session."""

from typing import Literal

from handrail_browser.actions import navigation
from handrail_browser.render.text import escape_brackets
from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import READS_REMOTE, InvalidInputError, Server, inert
from handrail_core.output import note
from handrail_core.text.lines import shorten

_MAX_TITLE_CHARS = 100
_MAX_URL_CHARS = 300


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_navigate(session: Session, url: str) -> str:
        """Open a URL and return the page. [e5 Home] is a link with ref e5."""
        await navigation.navigate(session, url)
        # A download leaves the tab as it was, so the page need not be shown again.
        tab = session.window.current
        was_download = tab is not None and tab.traffic.effects.expects_opening
        return await replies.after_action(session, whole_page=not was_download)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_navigate_back(session: Session) -> str:
        """Go back a page."""
        await navigation.go_back(session)
        return await replies.after_action(session)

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
        return note("Closed.")


async def _list_tabs(session: Session) -> str:
    """Reply with a line for each tab, such as `0: Title | https://example.com/ | current`."""
    lines = []
    for index, tab in enumerate(session.window.tabs):
        tab.announced = True
        columns = [
            shorten(await tab.title(), _MAX_TITLE_CHARS),
            shorten(tab.page.url, _MAX_URL_CHARS),
            "current" if tab is session.window.current else "",
            tab.context_key.isolated_name,
        ]
        lines.append(f"{index}: " + " | ".join(inert(column) for column in columns if column))
    listing = escape_brackets(session.passwords.mask("\n".join(lines)))
    return replies.with_events(session, listing or replies.NO_TAB)
