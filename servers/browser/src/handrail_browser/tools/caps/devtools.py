"""Tools that record a trace for Playwright's viewer."""

from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import ADDS_LOCAL, Server
from handrail_core.output import note


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""

    @server.tool(annotations=ADDS_LOCAL)
    @in_session
    async def browser_start_tracing(session: Session) -> str:
        """Start to record a trace."""
        tab = await session.ready_tab()
        await session.window.traces.start(tab.page.context)
        return replies.with_events(session, note("Tracing."))

    @server.tool(annotations=ADDS_LOCAL)
    @in_session
    async def browser_stop_tracing(session: Session) -> str:
        """Stop recording, and save the trace."""
        tab = await session.ready_tab()
        await session.window.traces.stop(tab.page.context)
        return replies.with_events(session)
