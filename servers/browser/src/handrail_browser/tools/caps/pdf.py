"""The tool that prints a page."""

from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import ADDS_LOCAL, Server


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tool to a server."""

    @server.tool(annotations=ADDS_LOCAL)
    @in_session
    async def browser_pdf_save(session: Session, filename: str = "page.pdf") -> str:
        """Print the page to a PDF file."""
        tab = await session.ready_tab()
        return await replies.save(session, filename, await session.supervise(tab, tab.page.pdf()))
