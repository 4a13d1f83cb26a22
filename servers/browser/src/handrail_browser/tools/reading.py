"""Tools that read a page, as text or as a picture."""

import base64
from pathlib import PurePath
from typing import Annotated, Literal

from mcp.types import CallToolResult, ImageContent, TextContent
from pydantic import Field

from handrail_browser.actions.screenshots import Camera, ImageFormat, Tile
from handrail_browser.dom.outline import Document
from handrail_browser.dom.script import run_in_page
from handrail_browser.render import extracts, search, views
from handrail_browser.render.events import take_event_notes
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import READS_REMOTE, Server
from handrail_core.output import continuation, note

Extract = Literal["markdown", "links", "images", "tables", "metadata"]

_FORMATS_BY_SUFFIX: dict[str, ImageFormat] = {".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp"}


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""
    _register_snapshot_tools(server, in_session)
    _register_extract_tool(server, in_session)
    _register_screenshot_tool(server, in_session)


def _register_snapshot_tools(server: Server, in_session: InSession) -> None:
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
        tab = await session.ready_tab()
        is_usual_view = not (target or depth or boxes)
        kind = replies.SNAPSHOT if is_usual_view else repr((target, depth, boxes))
        if offset and (earlier := await replies.recall_paged_text(session, tab, kind)):
            tool = "browser_snapshot" if is_usual_view else ""
            return await replies.show_page_or_save(session, earlier, filename, offset, tool=tool)

        view = await replies.read_view(session, tab, target, depth, boxes=boxes)
        text = "\n".join(view.lines)
        if filename:
            return await replies.show_page_or_save(session, text, filename, offset)
        replies.remember_paged_text(tab, kind, view.document, text)
        notes = take_event_notes(session)
        if not offset and not target:
            notes.append(view.heading)
        if not is_usual_view:  # Later changes are not measured from such a view.
            return views.page_under_notes(notes, text or views.EMPTY_PAGE, offset)
        if not offset:
            replies.remember_as_shown(session, tab, view)
        return views.snapshot_reply(notes, view.lines, offset)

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
        matcher = search.Matcher(text=text, pattern=regex)
        tab = await session.ready_tab()
        view = await replies.read_view(session, tab)
        replies.remember_paged_text(tab, replies.SNAPSHOT, view.document, "\n".join(view.lines))
        partial_notes = extracts.partial_notes(view.document.root) if view.document else []
        results = "\n".join([search.find(view.lines, matcher, maxResults), *partial_notes])
        return await replies.show_or_save(session, results, filename)


def _register_extract_tool(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_extract(
        session: Session,
        what: Extract = "markdown",
        target: str = "",
        offset: int = 0,
        filename: str = "",
    ) -> str:
        """Get the main content, or the page's data with URLs."""
        tab = await session.ready_tab()
        kind = repr((what, target))
        if offset and (earlier := await replies.recall_paged_text(session, tab, kind)):
            return await replies.show_page_or_save(session, earlier, filename, offset)

        document = await session.read(tab, target, rich=True)
        text = await _extract(session, tab, document, what, whole=bool(target))
        text = session.passwords.mask_page(text) or note(f"No {what} here.")
        if what != "metadata":
            missing = [line for line in extracts.partial_notes(document.root) if line not in text]
            text = "\n".join([text, *missing])
        replies.remember_paged_text(tab, kind, document, text)
        return await replies.show_page_or_save(session, text, filename, offset)


def _register_screenshot_tool(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_take_screenshot(
        session: Session,
        target: str = "",
        fullPage: bool = False,
        offset: int = 0,
        filename: str = "",
        type: ImageFormat | None = None,  # noqa: A002  (Playwright MCP's name)
        scale: Literal["css", "device"] | None = None,
        omitBackground: bool = False,
    ) -> CallToolResult:
        """See the viewport, the full page or an element."""
        tab = await session.ready_tab()
        subject = await session.supervise(tab, session.locate(tab, target)) if target else None
        options = {"scale": scale or "css", "omit_background": omitBackground}
        camera = Camera(tab.page, subject, fullPage, options)
        image_format = type or _FORMATS_BY_SUFFIX.get(PurePath(filename).suffix.lower(), "png")
        if filename:
            image = await session.supervise(tab, camera.take_whole(image_format))
            saved = await replies.save(session, filename, image)
            return CallToolResult(content=[TextContent(text=saved)])
        tile = await session.supervise(tab, camera.take_tile(image_format, offset))
        if subject or fullPage:
            within = subject.ref if subject else "html"
            y = f"(y+{offset})" if offset else "y"
            session.window.add_note(f"As a target, this picture's x,y is {within}@x,{y}.")
        if scale == "device":
            session.window.add_note('Points count in the pixels of scale="css".')
        return _picture_reply(session, tile, offset)


async def _extract(
    session: Session, tab: Tab, document: Document, what: Extract, *, whole: bool
) -> str:
    """Return one kind of a document's content. Markdown has the main content, unless `whole`."""
    match what:
        case "markdown":
            return extracts.markdown(document.root, tab.page.url, whole=whole)
        case "links":
            return extracts.links(document.root)
        case "images":
            return extracts.images(document.root)
        case "tables":
            return extracts.tables(document.root)
        case "metadata":
            entries = await session.supervise(tab, run_in_page(tab.page.main_frame, "metadata"))
            return extracts.metadata([*entries, ("url", session.passwords.mask(tab.page.url))])


def _picture_reply(session: Session, tile: Tile, offset: int) -> CallToolResult:
    """Reply with a picture, any events, and how to get the next strip of a tall subject."""
    notes = take_event_notes(session)
    if tile.bottom < tile.subject_height:
        extent = f"This is {offset} to {tile.bottom} of {tile.subject_height} px"
        notes.append(continuation(extent, offset=tile.bottom))
    data = base64.b64encode(tile.image).decode()
    picture = ImageContent(data=data, mime_type=f"image/{tile.format}")
    return CallToolResult(content=[picture, *(TextContent(text=text) for text in notes)])
