"""Keeps public pages away from local hosts, in a browser that has both kinds of page.

The proxy sees a host and a port, but not who asks. So the gate looks at requests inside the
browser, and the proxy connects to a local host only as the gate says:

- A local page may reach every local host. It is known by the `Origin` or `Referer` that the
  browser sends, which no page can forge, or else by its frame.
- A public page may only navigate back to a local origin that led to it.
- A WebSocket does not stop at the gate, so the proxy shows the gate how each connection begins.

Until both kinds of page have been opened there is nothing to tell apart, and only documents stop.
"""

from __future__ import annotations

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar

from handrail_browser import driver
from handrail_browser.network.boundary import Origin, origin_of
from handrail_browser.network.local_hosts import LocalHosts
from handrail_core import DeniedError
from handrail_core.sandbox.network import Zone, zone_of_host

K = TypeVar("K")
V = TypeVar("V")

_MAX_REMEMBERED = 10_000
_DOCUMENTS = {"urlPattern": "http*", "resourceType": "Document"}
_EVERYTHING = {"urlPattern": "http*"}
_PAGE_TARGETS = ("page", "iframe", "worker", "shared_worker", "service_worker")
_BLANK_URLS = ("", "about:blank")
_TLS_HANDSHAKE = b"\x16"
# Chromium offers HTTP/2 when it connects for requests, and not when it connects for a WebSocket.
_OFFER_OF_HTTP2 = b"\x02h2\x08http/1.1"
_REQUEST_LINE = re.compile(r"\S+ /\S* HTTP/1\.1")


@dataclass
class _Frame:
    """What is known of a tab's main frame, or of an inner frame."""

    trail: set[Origin] = field(default_factory=set)
    """The local origins that it has shown, or that led to it, since the model last sent it off."""
    was_public: bool = False


class Gate:
    """Judges the requests of one browser for local hosts."""

    def __init__(self, hosts: LocalHosts) -> None:
        self.hosts = hosts
        self._devtools: driver.CDPSession | None = None
        self._has_public = False
        self._opened: set[Origin] = set()
        """The local origins that a request has been let through to."""
        self._frames: dict[str, _Frame] = {}
        self._local_navigations: dict[str, None] = {}
        """The ids of the latest requests for local documents. A redirect names its cause by one."""
        self._refused: dict[Origin, None] = {}

    @property
    def is_mixed(self) -> bool:
        """Whether the browser has opened both local and public pages."""
        return self._has_public and bool(self._opened)

    async def attach(self, browser: driver.Browser, *, has_profile: bool) -> None:
        """Start to judge a new browser's requests."""
        self._devtools = await browser.new_browser_cdp_session()
        self._devtools.on("Fetch.requestPaused", self._on_request_paused)
        await self.reset()
        # A service worker in a profile can show a public page without any request.
        self._has_public = has_profile

    async def reset(self) -> None:
        """Forget all pages, because none is left."""
        self._has_public = False
        self._opened.clear()
        self._frames.clear()
        self._refused.clear()
        await self._choose_requests()

    async def expect(self, frame_id: str, url: str, *, going_back: bool = False) -> None:
        """Prepare for the model to open a URL in a tab. No earlier page has led to that one."""
        frame = self._frame(frame_id)
        if not going_back:
            frame.trail.clear()
        origin = origin_of(url)
        if origin and await self.hosts.is_local(origin):
            frame.trail.add(origin)
        elif url != "about:blank":
            await self._note_public(frame)

    def refusal(self, origin: Origin) -> DeniedError | None:
        """Return why the last request for an origin was refused, or None if it was not."""
        return refusal_of(origin) if origin in self._refused else None

    def may_connect_at_once(self, origin: Origin) -> bool:
        """Return whether a connection is worth making before its first bytes are judged.

        Raise if no local page can be asking for it.
        """
        if self._has_public and not self._opened:
            raise refusal_of(origin)
        return not self._has_public or origin in self._opened

    async def read_opening(self, origin: Origin, reader: asyncio.StreamReader) -> bytes:
        """Read and return how a connection to a local origin begins. Raise if it is refused."""
        first_byte = await reader.readexactly(1)
        if not self._has_public:
            return first_byte
        if first_byte == _TLS_HANDSHAKE:
            header = await reader.readexactly(4)
            opening = first_byte + header + await reader.readexactly(int.from_bytes(header[2:]))
            carries_requests = _OFFER_OF_HTTP2 in opening and origin in self._opened
            is_allowed = carries_requests or await self._origins_if_all_local() is not None
        else:
            opening = first_byte + await reader.readuntil(b"\r\n\r\n")
            is_allowed = await self._may_begin_with(origin, opening.decode("latin-1"))
        if not is_allowed:
            raise refusal_of(origin)
        return opening

    async def _may_begin_with(self, origin: Origin, head: str) -> bool:
        """Judge the first request of a plain connection. Most have already passed the gate."""
        request_line, *lines = head.strip().split("\r\n")
        headers = {name.lower(): value for name, _, value in (it.partition(": ") for it in lines)}
        if not _REQUEST_LINE.fullmatch(request_line):
            return False
        may_have_bypassed = (
            "upgrade" in headers or "sec-purpose" in headers
        )  # The second prefetches.
        if origin in self._opened and not may_have_bypassed:
            return True
        return await self._local_sender(headers) is not None

    async def _on_request_paused(self, event: dict[str, Any]) -> None:
        """Let one request go on, or fail it."""
        request_id = {"requestId": event["requestId"]}
        with suppress(driver.Error):  # The page may be gone.
            if await self._judge(event):
                await self._send("Fetch.continueRequest", request_id)
            else:
                await self._send(
                    "Fetch.failRequest", request_id | {"errorReason": "BlockedByClient"}
                )

    async def _judge(self, event: dict[str, Any]) -> bool:
        """Return whether a request may go on, and remember what follows from it."""
        origin = origin_of(event["request"]["url"])
        headers = {name.lower(): value for name, value in event["request"]["headers"].items()}
        is_document = event["resourceType"] == "Document"
        if origin is None or not await self.hosts.is_local(origin):
            if is_document:
                await self._note_departure(event["frameId"], headers)
            return True

        judge = self._may_navigate if is_document else self._may_request
        if self._has_public and not await judge(event, origin, headers):
            _remember(self._refused, origin, None)
            return False
        self._refused.pop(origin, None)
        if is_document:
            self._frame(event["frameId"]).trail.add(origin)
            _remember(self._local_navigations, event["requestId"], None)
        if origin not in self._opened:
            self._opened.add(origin)
            await self._choose_requests()
        return True

    async def _may_navigate(
        self, event: dict[str, Any], origin: Origin, headers: dict[str, str]
    ) -> bool:
        """Return whether a frame may load a local document."""
        if origin in self._frame(event["frameId"]).trail:
            return True
        if redirected_from := event.get("redirectedRequestId"):
            return redirected_from in self._local_navigations
        if await self._local_sender(headers):
            return True
        # A page may send no referrer. It is local if no other kind of page is open.
        open_origins = await self._origins_if_all_local(new_frame_id=event["frameId"])
        return open_origins is not None and origin in self._opened

    async def _may_request(
        self, event: dict[str, Any], origin: Origin, headers: dict[str, str]
    ) -> bool:
        """Return whether a frame or a worker may fetch something from a local origin."""
        if await self._local_sender(headers):
            return True
        frame = self._frames.get(event["frameId"])
        was_always_local = frame is not None and bool(frame.trail) and not frame.was_public
        # A frame is a target of its own, unless it is of the same site as its parent.
        target = await self._target(event["frameId"])
        if target is None:
            return was_always_local
        shown_origin = _origin_of_target(target)
        # A public page that is being left can still send a request in its frame's name.
        return shown_origin == origin or (
            was_always_local and await self.hosts.is_local(shown_origin)
        )

    async def _note_departure(self, frame_id: str, headers: dict[str, str]) -> None:
        """Remember which local origins have led a frame to a public page."""
        is_new = frame_id not in self._frames
        frame = self._frame(frame_id)
        if sender := await self._local_sender(headers):
            frame.trail.add(sender)
        elif is_new and self._opened:
            opener_id = (await self._target(frame_id) or {}).get("openerId", "")
            if opener := self._frames.get(opener_id):
                frame.trail |= opener.trail
            else:
                frame.trail |= await self._origins_if_all_local(new_frame_id=frame_id) or set()
        await self._note_public(frame)

    async def _note_public(self, frame: _Frame) -> None:
        frame.was_public = True
        if not self._has_public:
            self._has_public = True
            await self._choose_requests()

    async def _local_sender(self, headers: dict[str, str]) -> Origin | None:
        """Return the origin that a request says it comes from, if that is a local one."""
        sender = origin_of(headers.get("origin", "")) or origin_of(headers.get("referer", ""))
        return sender if await self.hosts.is_local(sender) else None

    async def _origins_if_all_local(self, new_frame_id: str = "") -> set[Origin] | None:
        """Return the origins of all pages, frames and workers, or None if one is not local."""
        origins = set()
        for target in (await self._send("Target.getTargets"))["targetInfos"]:
            is_new = target["targetId"] == new_frame_id and target["url"] in _BLANK_URLS
            is_browsers_own = target["url"].startswith(("chrome:", "chrome-extension:", "edge:"))
            if target["type"] not in _PAGE_TARGETS or is_new or is_browsers_own:
                continue
            origin = _origin_of_target(target)
            if origin is None or not await self.hosts.is_local(origin):
                return None
            origins.add(origin)
        return origins

    async def _target(self, target_id: str) -> dict[str, Any] | None:
        """Return DevTools' facts about a page, a frame or a worker, or None if it is no target."""
        with suppress(driver.Error):
            answer = await self._send("Target.getTargetInfo", {"targetId": target_id})
            return dict(answer["targetInfo"])
        return None

    async def _choose_requests(self) -> None:
        """Tell the browser which requests must stop at the gate."""
        await self._send(
            "Fetch.enable", {"patterns": [_EVERYTHING if self.is_mixed else _DOCUMENTS]}
        )

    async def _send(self, method: str, parameters: dict[str, Any] | None = None) -> dict[str, Any]:
        if self._devtools is None:
            raise RuntimeError("The gate has no browser.")
        return await self._devtools.send(method, parameters)

    def _frame(self, frame_id: str) -> _Frame:
        return _remember(self._frames, frame_id, self._frames.get(frame_id) or _Frame())


def refusal_of(origin: Origin) -> DeniedError:
    """Return the error for a local origin that a page may not reach."""
    is_private = zone_of_host(origin.host) is Zone.PRIVATE
    kind, option = (
        ("private", "--allow-private") if is_private else ("loopback", "--share-loopback")
    )
    return DeniedError(
        f"{origin.host}:{origin.port} is a {kind} address, and a public page may be asking for it.",
        "Such a page can only navigate back to the local origin that led to it."
        f" The server lifts that with {option}.",
    )


def _origin_of_target(target: dict[str, Any]) -> Origin | None:
    return origin_of(target["url"].removeprefix("blob:"))


def _remember(latest: dict[K, V], key: K, value: V) -> V:
    """Make an entry the newest of a dictionary, and drop the oldest if there are too many."""
    latest.pop(key, None)
    latest[key] = value
    if len(latest) > _MAX_REMEMBERED:
        del latest[next(iter(latest))]
    return value
