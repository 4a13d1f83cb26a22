"""Tools that change the window that pages are shown in."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_browser.session.session import Session
from handrail_browser.tools.in_session import InSession
from handrail_browser.tools.replies import act
from handrail_core import READS_REMOTE, InvalidInputError, Server
from handrail_core.output import note

Pixels = Annotated[int, Field(ge=1, le=8000)]


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_resize(session: Session, width: Pixels, height: Pixels) -> str:
        """Set the viewport's size."""
        session.window.viewport = {"width": width, "height": height}
        return await _apply_settings(session)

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
        features = {
            "color_scheme": colorScheme,
            "reduced_motion": reducedMotion,
            "forced_colors": forcedColors,
            "contrast": contrast,
            "media": media,
        }
        if not any(features.values()):
            raise InvalidInputError("no feature was given.")
        for name, value in features.items():
            if value:
                # Playwright ends an emulation when it is given the string "null".
                session.window.media[name] = "null" if value == "reset" else value
        return await _apply_settings(session)


async def _apply_settings(session: Session) -> str:
    """Give the current tab the session's viewport and media, and reply with what changed."""
    if session.window.current is None:
        return note("Set for the next page.")
    return await act(session, lambda user: session.window.prepare_tab(user.tab), may_download=False)
