"""Reads and changes a tab's cookies and web storage."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, cast

from handrail_browser.network.boundary import origin_of
from handrail_browser.session.tab import Tab
from handrail_core import ConflictError, InvalidInputError

_USE_WEB_STORAGE = """([area, method, args]) =>
    method === "entries" ? Object.entries(window[area]) : window[area][method](...args)"""


async def cookies(
    tab: Tab, name: str = "", domain: str = "", path: str = ""
) -> list[dict[str, Any]]:
    """Return the cookies that match. A domain also matches its subdomains."""
    suffix = "." + domain.lower().lstrip(".")
    return [
        dict(cookie)
        for cookie in await tab.page.context.cookies()
        if name in ("", cookie["name"])
        and path in ("", cookie["path"])
        and (not domain or f".{cookie['domain']}".endswith(suffix))
    ]


async def set_cookie(tab: Tab, cookie: dict[str, Any]) -> None:
    """Set a cookie. Without a domain, it is for the page's host."""
    origin = origin_of(tab.page.url)
    domain = cookie["domain"] or (origin and origin.host)
    if not domain:
        raise InvalidInputError("this page has no host.", "Give a domain.")
    await tab.page.context.add_cookies([cast("Any", cookie | {"domain": domain})])
    if not any(it["value"] == cookie["value"] for it in await cookies(tab, cookie["name"], domain)):
        hint = 'It drops one that has expired, or that has sameSite "None" without secure.'
        raise ConflictError("the browser did not keep the cookie.", hint)


async def delete_cookies(tab: Tab, name: str = "", domain: str = "", path: str = "") -> int:
    """Delete the cookies that match, and return how many there were."""
    matches = await cookies(tab, name, domain, path)
    if not (name or domain or path):
        await tab.page.context.clear_cookies()
        return len(matches)
    for cookie in matches:
        await tab.page.context.clear_cookies(
            name=name, domain=cookie["domain"], path=cookie["path"]
        )
    return len(matches)


async def use_web_storage(tab: Tab, area: str, method: str, arguments: Sequence[str]) -> Any:
    """Call a method of the page's `localStorage` or `sessionStorage`, or list its "entries"."""
    if origin_of(tab.page.url) is None:
        raise ConflictError(f"this page has no {area}.", "Open a site with browser_navigate.")
    return await tab.page.evaluate(_USE_WEB_STORAGE, [area, method, list(arguments)])


async def restore(tab: Tab, content: bytes) -> None:
    """Replace the cookies and local storage with those in one of Playwright's files."""
    try:
        state = json.loads(content)
    except ValueError as error:
        raise InvalidInputError(f"the file is not JSON: {error}.") from error
    if not isinstance(state, dict) or not state.keys() & {"cookies", "origins"}:
        raise InvalidInputError("the file holds no storage state. Nothing was changed.")
    await tab.page.context.set_storage_state(cast("Any", state))
