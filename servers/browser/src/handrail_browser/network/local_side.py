"""Keeps public pages out of the browser in which loopback is open.

Every request for a document, a redirect or a frame's included, stops here first. One that is not
for loopback gets a stand-in, and never leaves. If that was a whole tab's, the session then opens
the real page on the outer side.
"""

from __future__ import annotations

import base64
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from handrail_browser import driver
from handrail_browser.network.boundary import Boundary

_STAND_IN = (
    b"Not loaded: a public page may not share a browser with loopback pages, so it cannot be"
    b" framed by one or take its form. The server allows that with --share-loopback."
)


async def keep_public_pages_out(browser: driver.Browser, boundary: Boundary) -> None:
    devtools = await browser.new_browser_cdp_session()

    async def decide(paused: dict[str, Any]) -> None:
        request, answer = paused["request"], {"requestId": paused["requestId"]}
        with suppress(driver.Error):  # the page has gone
            # What the policy refuses is left to the gate, which keeps the reason.
            if boundary.is_local(request["url"]) or boundary.refusal(request["url"]):
                await devtools.send("Fetch.continueRequest", answer)
                return
            can_move = request["method"] == "GET"
            stand_in = {
                "responseCode": HTTPStatus.OK if can_move else HTTPStatus.FORBIDDEN,
                "responseHeaders": [{"name": "Content-Type", "value": "text/plain"}],
                "body": base64.b64encode(_STAND_IN).decode(),
            }
            await devtools.send("Fetch.fulfillRequest", answer | stand_in)

    devtools.on("Fetch.requestPaused", decide)
    patterns = [{"urlPattern": "http*", "resourceType": "Document"}]
    await devtools.send("Fetch.enable", {"patterns": patterns})
