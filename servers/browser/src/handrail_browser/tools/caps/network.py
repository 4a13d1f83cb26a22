"""Tools that mock requests, and that take the browser offline."""

from typing import Annotated, Literal

from pydantic import Field

from handrail_browser.actions.input import Input
from handrail_browser.network.urls import parse_headers
from handrail_browser.session.routes import Route
from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import CHANGES_REMOTE, READS_REMOTE, InvalidInputError, Server, inert
from handrail_core.output import count, note

Failure = Literal[
    "failed",
    "aborted",
    "accessdenied",
    "addressunreachable",
    "blockedbyclient",
    "blockedbyresponse",
    "connectionaborted",
    "connectionclosed",
    "connectionfailed",
    "connectionrefused",
    "connectionreset",
    "internetdisconnected",
    "namenotresolved",
    "timedout",
]


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_route(
        session: Session,
        pattern: str,
        resourceType: str = "",
        abort: Failure | None = None,
        status: Annotated[int, Field(ge=100, le=599)] | None = None,
        body: str | None = None,
        bodyFile: str = "",
        contentType: str = "",
        headers: list[str] | None = None,
        removeHeaders: str = "",
        allowOrigin: str = "",
        upstream: str = "",
    ) -> str:
        """Mock, fail or alter requests that match a glob, such as **/api/*. Headers: "A: b"."""
        is_mock = status is not None or body is not None or bool(bodyFile)
        if upstream or (allowOrigin and not is_mock):
            problem = "a real response cannot be redirected or altered, only mocked."
            raise InvalidInputError(problem, "Give body or bodyFile.")
        content = None if body is None else body.encode()
        content_type = contentType
        if bodyFile:
            (file,) = await session.files.read_uploads([bodyFile])
            content, content_type = file.content, contentType or file.media_type
        cors = [f"Access-Control-Allow-Origin: {allowOrigin}"] if allowOrigin else []
        route = Route(
            pattern=pattern,
            resource_type=resourceType,
            abort=abort or "",
            status=status,
            body=content,
            content_type=content_type,
            headers=parse_headers([*(headers or []), *cors]),
            removed_headers=tuple(removeHeaders.lower().replace(",", " ").split()),
        )
        await session.window.add_route(route)
        return replies.with_events(session, note(f"Route added: {route}."))

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_route_list(session: Session) -> str:
        """List the routes."""
        lines = [inert(str(route)) for route in session.window.routes]
        return replies.with_events(session, *lines or [note("No routes.")])

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_unroute(session: Session, pattern: str = "") -> str:
        """Remove the routes with a pattern, or all."""
        removed = await session.window.remove_routes(pattern)
        return replies.with_events(session, note(f"Removed {count(removed, 'route')}."))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_network_state_set(
        session: Session, state: Literal["online", "offline"]
    ) -> str:
        """Take the browser offline, or bring it back."""

        async def set_state(user: Input) -> str:
            await user.tab.page.context.set_offline(state == "offline")
            return note(f"The browser is {state}.")

        return await replies.act(session, set_state, may_download=False)
