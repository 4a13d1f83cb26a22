"""Tools for debugging an app: scripts, the console and the network log."""

import json
from typing import Any, Literal

from handrail_browser.actions.input import Input
from handrail_browser.actions.requests import find_request, read_body, response_of
from handrail_browser.render import logs
from handrail_browser.render.text import escape_brackets
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab
from handrail_browser.session.traffic import LoggedRequest
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import CHANGES_REMOTE, READS_REMOTE, Server, current_call
from handrail_core.output import NOTE_ROOM, count, fit, note

RequestPart = Literal["request-headers", "request-body", "response-headers", "response-body"]

_BYTES_KEPT_AFTER_SCRIPT_RESULT = 3 * NOTE_ROOM
"""Room for the notes and the page's changes that follow a script's result."""


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server. Some use Playwright MCP's names, such as `all`."""

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_evaluate(
        session: Session,
        function: str,
        target: str = "",
        filename: str = "",
        format: Literal["json", "string", "default"] | None = None,  # noqa: A002
    ) -> str:
        """Run JavaScript in the page: () => ..., or el => ... with target."""

        async def evaluate(user: Input) -> str:
            value = await user.evaluate(function, target)
            text = value if format == "string" and isinstance(value, str) else _as_json(value)
            text = session.passwords.mask(text)
            if filename:
                return await replies.save(session, filename, text)
            return _fit_script_result(text)

        await _tab_with_passwords_known(session)
        return await replies.act(session, evaluate)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_console_messages(
        session: Session,
        level: Literal["error", "warning", "info", "debug"] = "info",
        all: bool = False,  # noqa: A002
        filename: str = "",
    ) -> str:
        """Console messages of this page, or of all since the tab opened."""
        tab = await _tab_with_passwords_known(session)
        text = logs.console_log(session, tab, level, all_documents=all)
        tab.unreported_errors.clear()
        return await replies.show_or_save(session, text, filename)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_network_requests(
        session: Session,
        static: bool = False,
        filter: str = "",  # noqa: A002
        all: bool = False,  # noqa: A002
        filename: str = "",
    ) -> str:
        """List requests. filter is a regex for the URL."""
        tab = await _tab_with_passwords_known(session)
        text = logs.request_log(session, tab, filter, static=static, all_documents=all)
        return await replies.show_or_save(session, text, filename)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_network_request(
        session: Session, index: int, part: RequestPart | None = None, filename: str = ""
    ) -> str:
        """Show a listed request."""
        tab = await _tab_with_passwords_known(session)
        entry = find_request(tab, index)
        reading = _read_part(entry, part) if part else _read_overview(session, tab, entry)
        content = await session.supervise(tab, reading)
        if isinstance(content, str):
            text = session.passwords.mask(content) or note("Empty.")
            return await replies.show_or_save(session, text, filename)
        if filename:
            return await replies.save(session, filename, content)
        return note(f"{len(content):,} bytes that are not text. Give a filename to save them.")


async def _tab_with_passwords_known(session: Session) -> Tab:
    """Return the current tab, after making sure that its passwords can be masked.

    Passwords are learned when a page is read, which does not happen between steps.
    """
    tab = await session.ready_tab()
    if session.in_steps:
        await session.read(tab)
    return tab


def _as_json(value: Any) -> str:
    """Write a script's value as compact JSON."""
    try:
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    except ValueError:  # The value contains itself.
        return repr(value)


def _fit_script_result(text: str) -> str:
    """Cut a script's result to fit a reply. It has no next page, as the script would run again."""
    text = escape_brackets(text)
    max_bytes = max(current_call().max_output - _BYTES_KEPT_AFTER_SCRIPT_RESULT, NOTE_ROOM)
    shown = fit(text, max_bytes)
    if shown == text:
        return text
    left = count(len(text) - len(shown), "more character")
    return shown + "\n" + note(f"{left}. Return less, or give a filename.")


async def _read_overview(session: Session, tab: Tab, entry: LoggedRequest) -> str:
    """Return a request's line, its headers and the headers of its response."""
    lines = [
        logs.request_line(session, tab, entry, whole_url=True),
        note("Request headers:"),
        logs.header_lines(await entry.request.all_headers()),
    ]
    if entry.response:
        lines.append(note("Response headers:"))
        lines.append(logs.header_lines(await entry.response.all_headers()))
    lines.append(note("For a body, give part."))
    return "\n".join(lines)


async def _read_part(entry: LoggedRequest, part: RequestPart) -> str | bytes:
    """Return one part of a request or of its response. A body that is not text stays bytes."""
    request = entry.request
    if part == "request-headers":
        return logs.header_lines(await request.all_headers())
    if part == "request-body":
        return logs.body_text(request.post_data_buffer or b"", request.headers)
    response = response_of(entry)
    if part == "response-headers":
        return logs.header_lines(await response.all_headers())
    return logs.body_text(await read_body(response), response.headers)
