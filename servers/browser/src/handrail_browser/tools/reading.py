"""Tools that read a page."""

import base64
from pathlib import PurePath
from typing import Annotated, Literal

from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import Field

from handrail_browser import page, replies
from handrail_browser.render import extracts, search
from handrail_browser.screenshots import Camera, Format
from handrail_browser.session import Session
from handrail_browser.tools.shared import InSession
from handrail_core import READS_REMOTE, Server

_FORMATS: dict[str, Format] = {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}
_LISTS = {"links": extracts.links, "images": extracts.images, "tables": extracts.tables}


def register(server: Server, in_session: InSession) -> None:
    _register_text(server, in_session)
    _register_pictures(server, in_session)


def _register_text(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_snapshot(
        session: Session,
        target: str = "",
        offset: int = 0,
        filename: str = "",
        depth: int | None = None,
        boxes: bool = False,
    ) -> str:
        """Read the page's text and controls, or one element's."""
        tab = await session.tab()
        view = await replies.look(session, tab, target, depth, boxes=boxes)
        if filename:
            return await replies.deliver(session, "\n".join(view.lines), filename, offset)
        head = [*replies.events(session), *([] if offset or target else [view.heading])]
        if target or depth or boxes:
            return replies.paged(session, head, "\n".join(view.lines) or replies.EMPTY, offset)
        if not offset:
            tab.seen, session.shown = view, tab
        return replies.snapshot_page(session, head, view.lines, offset)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_find(
        session: Session,
        text: str = "",
        regex: str = "",
        maxResults: Annotated[int, Field(ge=1)] = 20,
        filename: str = "",
    ) -> str:
        """Search the whole page's snapshot."""
        matcher = search.searcher(text, regex)
        view = await replies.look(session, await session.tab())
        return await replies.deliver(
            session, search.find(view.lines, matcher, maxResults), filename
        )

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_extract(
        session: Session,
        what: Literal["markdown", "links", "images", "tables", "metadata"] = "markdown",
        target: str = "",
        offset: int = 0,
        filename: str = "",
    ) -> str:
        """Get the main content, or the page's data with URLs."""
        tab = await session.tab()
        root = (await session.read(tab, target, rich=True)).root
        if what == "markdown":
            text = extracts.markdown(root, tab.page.url, whole=bool(target))
        elif what == "metadata":
            entries = await session.watch(tab, page.ask(tab.page.main_frame, "metadata"))
            text = extracts.metadata([*entries, ("url", session.passwords.mask(tab.page.url))])
        else:
            text = _LISTS[what](root)
        text = session.passwords.mask_page(text) or f"[No {what} here.]"
        return await replies.deliver(session, text, filename, offset)


def _register_pictures(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_take_screenshot(
        session: Session,
        target: str = "",
        element: str = "",
        fullPage: bool = False,
        offset: int = 0,
        filename: str = "",
        type: Format | None = None,  # noqa: A002  (the peer's name)
        scale: Literal["css", "device"] | None = None,
        omitBackground: bool = False,
    ) -> CallToolResult:
        """See the viewport, the full page or an element."""
        tab = await session.tab()
        subject = await session.watch(tab, session.locate(tab, target)) if target else None
        options = {"scale": scale or "css", "omit_background": omitBackground}
        camera = Camera(tab.page, subject, fullPage, options)
        kind = type or _FORMATS.get(PurePath(filename).suffix.lower(), "png")
        if filename:
            image = await session.watch(tab, camera.whole(kind))
            return CallToolResult(
                content=[TextContent(text=await replies.saved(session, filename, image))]
            )
        shot = await session.watch(tab, camera.tile(kind, offset))
        told = replies.events(session)
        if shot.end < shot.height:
            extent = f"{offset} to {shot.end} of {shot.height} px"
            told.append(f"[This is {extent}. Continue with offset={shot.end}.]")
        data = base64.b64encode(shot.image).decode()
        picture = ImageContent(data=data, mime_type=f"image/{shot.format}")
        return CallToolResult(content=[picture, *(TextContent(text=text) for text in told)])
