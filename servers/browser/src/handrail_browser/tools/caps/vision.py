"""Tools for the mouse that take coordinates. The default tools take points too."""

from typing import Annotated

from pydantic import Field

from handrail_browser.actions.mouse import Button
from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import CHANGES_REMOTE, READS_REMOTE, Server

_MAX_HOLD_MS = 10_000


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_mouse_click_xy(
        session: Session,
        x: float,
        y: float,
        button: Button = "left",
        clickCount: Annotated[int, Field(ge=1, le=3)] = 1,
        delay: Annotated[float, Field(ge=0, le=_MAX_HOLD_MS)] = 0,
    ) -> str:
        """Click at a point of the viewport. delay is how long to hold the button, in ms."""
        return await replies.act(
            session,
            lambda user: user.click(
                _point(x, y), button, times=clickCount, hold_seconds=delay / 1000
            ),
        )

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_mouse_move_xy(session: Session, x: float, y: float) -> str:
        """Move the mouse to a point of the viewport."""
        return await replies.act(session, lambda user: user.hover(_point(x, y)), may_download=False)

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_mouse_drag_xy(
        session: Session, startX: float, startY: float, endX: float, endY: float
    ) -> str:
        """Drag from one point of the viewport to another."""
        start, end = _point(startX, startY), _point(endX, endY)
        return await replies.act(session, lambda user: user.drag(start, end))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_mouse_down(session: Session, button: Button = "left") -> str:
        """Press a button where the mouse is."""
        return await replies.act(session, lambda user: user.tab.page.mouse.down(button=button))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_mouse_up(session: Session, button: Button = "left") -> str:
        """Release a button where the mouse is."""
        return await replies.act(session, lambda user: user.tab.page.mouse.up(button=button))

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_mouse_wheel(session: Session, deltaX: float = 0, deltaY: float = 0) -> str:
        """Turn the wheel where the mouse is, in px."""
        return await replies.act(
            session, lambda user: user.tab.page.mouse.wheel(deltaX, deltaY), may_download=False
        )


def _point(x: float, y: float) -> str:
    return f"{x:.2f},{y:.2f}"
