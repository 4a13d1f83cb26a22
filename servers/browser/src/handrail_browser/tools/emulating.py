"""Tools that change the window that pages are shown in."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_browser.session import Session
from handrail_browser.tools.acting import act
from handrail_browser.tools.shared import InSession
from handrail_core import READS_REMOTE, InvalidInputError, Server

Pixels = Annotated[int, Field(ge=1, le=8000)]


def register(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_resize(session: Session, width: Pixels, height: Pixels) -> str:
        """Set the viewport."""
        session.tabs.viewport = {"width": width, "height": height}
        return await _apply(session)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_emulate_media(
        session: Session,
        colorScheme: Literal["light", "dark", "reset"] | None = None,
        reducedMotion: Literal["reduce", "no-preference", "reset"] | None = None,
        forcedColors: Literal["active", "none", "reset"] | None = None,
        contrast: Literal["more", "no-preference", "reset"] | None = None,
        media: Literal["screen", "print", "reset"] | None = None,
    ) -> str:
        """Emulate CSS media features."""
        given = {
            "color_scheme": colorScheme,
            "reduced_motion": reducedMotion,
            "forced_colors": forcedColors,
            "contrast": contrast,
            "media": media,
        }
        if not any(given.values()):
            raise InvalidInputError("no feature was given.")
        session.tabs.media |= {
            name: it.replace("reset", "null") for name, it in given.items() if it
        }
        return await _apply(session)


async def _apply(session: Session) -> str:
    if session.tabs.current is None:
        return "[Set for the next page.]"
    return await act(session, lambda hands: session.tabs.prepare(hands.tab))
