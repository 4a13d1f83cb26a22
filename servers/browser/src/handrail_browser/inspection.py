"""Reads a tab's logs and a script's result, with passwords masked."""

from __future__ import annotations

import json
from email.message import Message
from http import HTTPStatus
from typing import Any, Literal

from handrail_browser import driver
from handrail_browser.render import logs
from handrail_browser.render.search import searcher
from handrail_browser.render.text import defuse
from handrail_browser.session import Session
from handrail_browser.tab import Tab
from handrail_browser.traffic import DATA, LOG_LENGTH, Exchange, is_favicon
from handrail_core import NotFoundError
from handrail_core.output import count

Part = Literal["request-headers", "request-body", "response-headers", "response-body"]

_FULL = f"[Only the last {LOG_LENGTH:,} are kept.]"


def script_result(session: Session, value: Any, *, raw: bool) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)
    except ValueError:  # it contains itself
        text = repr(value)
    return session.passwords.mask(value if raw and isinstance(value, str) else text)


def console(session: Session, tab: Tab, level: str, *, earlier: bool) -> str:
    levels = logs.LEVELS[: logs.LEVELS.index(level) + 1]
    current = [one for one in tab.console if earlier or one.visit >= tab.traffic.visit]
    lines = logs.console(one for one in current if one.level in levels)
    tab.new_errors.clear()
    lines += [_FULL] if len(current) == LOG_LENGTH else []
    return session.passwords.mask("\n".join(lines)) or f"[No messages at level {level}.]"


def requests(session: Session, tab: Tab, pattern: str, *, static: bool, earlier: bool) -> str:
    search = searcher("", pattern or "^")
    current = [one for one in tab.traffic.log if earlier or one.visit >= tab.traffic.visit]
    matching = [one for one in current if search(_url(session, one)) is not None]
    shown = [one for one in matching if static or not _is_static(one)]
    lines = [logs.request(one, _url(session, one), _outcome(session, tab, one)) for one in shown]
    if hidden := len(matching) - len(shown):
        lines.append(f"[And {count(hidden, 'static file')}, which static=true lists.]")
    lines += [_FULL] if len(current) == LOG_LENGTH else []
    return "\n".join(lines) or "[No requests.]"


async def request(session: Session, tab: Tab, number: int, part: Part | None) -> str | bytes:
    """A part of one request, or with none its headers. Bytes, if a body is not text."""
    exchange = next((one for one in tab.traffic.log if one.number == number), None)
    if exchange is None:
        raise NotFoundError(
            f"there is no request {number}.", "browser_network_requests lists them."
        )
    shown = await _part(exchange, part) if part else await _overview(session, tab, exchange)
    return shown if isinstance(shown, bytes) else session.passwords.mask(shown) or "[Empty.]"


async def _overview(session: Session, tab: Tab, exchange: Exchange) -> str:
    url, outcome = _url(session, exchange), _outcome(session, tab, exchange)
    lines = [logs.request(exchange, url, outcome, whole=True), "[Request headers:]"]
    lines.append(logs.headers(await exchange.request.all_headers()))
    if exchange.response:
        lines += ["[Response headers:]", logs.headers(await exchange.response.all_headers())]
    return "\n".join([*lines, "[For a body, give part.]"])


async def _part(exchange: Exchange, part: Part) -> str | bytes:
    request, response = exchange.request, exchange.response
    if part == "request-headers":
        return logs.headers(await request.all_headers())
    if part == "request-body":
        return _body(request.post_data_buffer or b"", request.headers)
    if response is None:
        raise NotFoundError("the request has no response.")
    if part == "response-headers":
        return logs.headers(await response.all_headers())
    try:
        return _body(await response.body(), response.headers)
    except driver.Error as error:
        raise NotFoundError(
            "the browser keeps no body of a redirect or an earlier page."
        ) from error


def _body(content: bytes, headers: dict[str, str]) -> str | bytes:
    declared = Message()
    declared["content-type"] = headers.get("content-type", "")
    for encoding in ("utf-8", declared.get_content_charset("utf-8")):
        try:
            return defuse(content.decode(encoding))
        except (UnicodeError, LookupError):
            continue
    return content


def _url(session: Session, exchange: Exchange) -> str:
    return session.passwords.mask(exchange.request.url)


def _outcome(session: Session, tab: Tab, exchange: Exchange) -> str:
    if exchange.response:
        return str(exchange.response.status)
    if (failure := exchange.request.failure) is None:
        return "pending"
    reason = session.tabs.failure(tab, exchange.request.url)
    return f"failed: {reason.problem if reason else failure}"


def _is_static(exchange: Exchange) -> bool:
    """A file that loaded as it should, or that only the browser wanted."""
    loaded = exchange.response is not None and exchange.response.status < HTTPStatus.BAD_REQUEST
    request = exchange.request
    return is_favicon(request.url) or (loaded and request.resource_type not in DATA)
