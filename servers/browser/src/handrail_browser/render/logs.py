"""Writes a tab's console and its requests as text."""

import itertools
from collections.abc import Iterable
from email.message import Message
from http import HTTPStatus

from handrail_browser.render.search import Matcher
from handrail_browser.render.text import escape_brackets
from handrail_browser.session.session import Session
from handrail_browser.session.tab import ConsoleEntry, Tab
from handrail_browser.session.traffic import (
    MAX_LOG_ENTRIES,
    LoggedRequest,
    is_data_request,
    is_favicon,
)
from handrail_core import inert
from handrail_core.output import count, note
from handrail_core.redaction import MASK, names_a_secret
from handrail_core.text.lines import shorten

_LEVELS_BY_SEVERITY = ("error", "warning", "info", "debug")
_MAX_URL_CHARS = 300
_LOG_IS_FULL = note(f"Only the last {MAX_LOG_ENTRIES:,} are kept.")


def console_log(session: Session, tab: Tab, level: str, *, all_documents: bool) -> str:
    """List the console's messages of a level and of the more severe ones, with passwords masked."""
    levels = _LEVELS_BY_SEVERITY[: _LEVELS_BY_SEVERITY.index(level) + 1]
    first_document = 0 if all_documents else tab.traffic.document_number
    entries = [entry for entry in tab.console if entry.document_number >= first_document]
    lines = console_lines(entry for entry in entries if entry.level in levels)
    if len(entries) == MAX_LOG_ENTRIES:
        lines.append(_LOG_IS_FULL)
    return session.passwords.mask("\n".join(lines)) or note(f"No messages at level {level}.")


def console_lines(entries: Iterable[ConsoleEntry]) -> list[str]:
    """Return a line for each console entry. A run of equal entries gets one line, with a count."""
    lines = []
    for entry, run in itertools.groupby(entries):
        text = entry.text
        if entry.source:
            text += f" @ {shorten(entry.source, _MAX_URL_CHARS)}"
        line = f"{entry.level}: {inert(text)}"
        times = len(list(run))
        if times > 1:
            line += f" ({times} times)"
        lines.append(escape_brackets(line))
    return lines


def request_log(
    session: Session, tab: Tab, url_pattern: str, *, static: bool, all_documents: bool
) -> str:
    """List the requests whose URL matches a pattern. Without `static`, files are only counted."""
    matcher = Matcher(pattern=url_pattern or "^")
    first_document = 0 if all_documents else tab.traffic.document_number
    entries = [entry for entry in tab.traffic.log if entry.document_number >= first_document]
    matching = [entry for entry in entries if matcher.matches(_masked_url(session, entry))]
    listed = [entry for entry in matching if static or not _is_static_file(entry)]
    lines = [request_line(session, tab, entry) for entry in listed]
    if left_out := len(matching) - len(listed):
        lines.append(note(f"And {count(left_out, 'static file')}, which static=true lists."))
    if len(entries) == MAX_LOG_ENTRIES:
        lines.append(_LOG_IS_FULL)
    return "\n".join(lines) or note("No requests.")


def request_line(
    session: Session, tab: Tab, entry: LoggedRequest, *, whole_url: bool = False
) -> str:
    """Write a request as `3. GET https://example.com/ => 200`."""
    url = _masked_url(session, entry)
    if not whole_url:
        url = shorten(url, _MAX_URL_CHARS)
    outcome = _outcome(session, tab, entry)
    return escape_brackets(f"{entry.number}. {entry.request.method} {inert(url)} => {outcome}")


def header_lines(headers: dict[str, str]) -> str:
    """Write one header on each line. Cookies and other secrets are masked."""
    lines = []
    for name, value in headers.items():
        shown = MASK if names_a_secret(name) else inert(value)
        lines.append(f"{name}: {shown}")
    return escape_brackets("\n".join(lines))


def body_text(body: bytes, headers: dict[str, str]) -> str | bytes:
    """Decode a body as UTF-8 or in its declared charset. If it is not text, return its bytes."""
    parser = Message()
    parser["content-type"] = headers.get("content-type", "")
    for encoding in ("utf-8", parser.get_content_charset("utf-8")):
        try:
            return escape_brackets(body.decode(encoding))
        except (UnicodeError, LookupError):
            continue
    return body


def _masked_url(session: Session, entry: LoggedRequest) -> str:
    return session.passwords.mask(entry.request.url)


def _outcome(session: Session, tab: Tab, entry: LoggedRequest) -> str:
    """Return a request's status code, or that it is pending, or why it failed."""
    if entry.response:
        return str(entry.response.status)
    if entry.request.failure is None:
        return "pending"
    proxy_error = session.window.connection_failure(tab, entry.request.url)
    return f"failed: {proxy_error.problem if proxy_error else entry.request.failure}"


def _is_static_file(entry: LoggedRequest) -> bool:
    """Return whether a request is for the favicon, or for a file that loaded without trouble."""
    succeeded = entry.response is not None and entry.response.status < HTTPStatus.BAD_REQUEST
    return is_favicon(entry.request.url) or (succeeded and not is_data_request(entry.request))
