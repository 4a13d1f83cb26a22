"""Keeps public pages out of the browser that may reach loopback.

Every request for a document stops here first, also one for a redirect or a frame. A request that
is not for loopback is never sent, and gets a placeholder page. If it was for a whole tab, the
session then opens the real page on the public side.
"""

from __future__ import annotations

import base64
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from handrail_browser import driver
from handrail_browser.network.boundary import Boundary

_PLACEHOLDER = (
    b"Not loaded: a public page may not share a browser with loopback pages, so it cannot be"
    b" framed by one or take its form. The server allows that with --share-loopback."
)


async def keep_public_pages_out(browser: driver.Browser, boundary: Boundary) -> None:
    """Make a browser answer each request for a public document with the placeholder."""
    devtools = await browser.new_browser_cdp_session()

    async def on_request_paused(event: dict[str, Any]) -> None:
        """Let one request through, or answer it ourselves."""
        url = event["request"]["url"]
        request_id = {"requestId": event["requestId"]}
        with suppress(driver.Error):  # The page may be gone.
            # A request that the policy refuses is left to the proxy, which remembers the reason.
            if boundary.is_local(url) or boundary.refusal(url):
                await devtools.send("Fetch.continueRequest", request_id)
            else:
                response = _placeholder_response(event["request"]["method"])
                await devtools.send("Fetch.fulfillRequest", request_id | response)

    devtools.on("Fetch.requestPaused", on_request_paused)
    patterns = [{"urlPattern": "http*", "resourceType": "Document"}]
    await devtools.send("Fetch.enable", {"patterns": patterns})


def _placeholder_response(method: str) -> dict[str, Any]:
    """Return the placeholder. Status 200 means that the other side can repeat the request."""
    return {
        "responseCode": HTTPStatus.OK if method == "GET" else HTTPStatus.FORBIDDEN,
        "responseHeaders": [{"name": "Content-Type", "value": "text/plain"}],
        "body": base64.b64encode(_PLACEHOLDER).decode(),
    }
