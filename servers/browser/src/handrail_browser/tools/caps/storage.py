"""Tools for cookies and web storage, and for saving a sign-in."""

import json
from collections.abc import Sequence
from typing import Any, Literal

from handrail_browser.actions import storage
from handrail_browser.render.text import escape_brackets
from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import (
    ADDS_LOCAL,
    CHANGES_REMOTE,
    READS_REMOTE,
    InvalidInputError,
    NotFoundError,
    Server,
    table,
)
from handrail_core.output import count, note

_COOKIE_COLUMNS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite")


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""
    _register_cookie_tools(server, in_session)
    _register_web_storage_tools(server, in_session, "localStorage")
    _register_web_storage_tools(server, in_session, "sessionStorage")

    @server.tool(annotations=ADDS_LOCAL)
    @in_session
    async def browser_storage_state(session: Session, filename: str = "storage-state.json") -> str:
        """Save the cookies and local storage, for --storage-state or browser_set_storage_state."""
        tab = await session.ready_tab()
        state = await session.supervise(tab, tab.page.context.storage_state())
        return await replies.save(session, filename, json.dumps(state))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_set_storage_state(session: Session, filename: str) -> str:
        """Replace the cookies and local storage with those of a saved file."""
        (file,) = await session.files.read_uploads([filename])
        tab = await session.ready_tab()
        await session.supervise(tab, storage.restore(tab, file.content))
        return replies.with_events(session, note("Restored. Open the page again to use it."))


def _register_cookie_tools(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_cookie_list(session: Session, domain: str = "", path: str = "") -> str:
        """List cookies."""
        cookies = await storage.cookies(await session.ready_tab(), domain=domain, path=path)
        return _cookie_table(session, cookies)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_cookie_get(session: Session, name: str) -> str:
        """Show the cookies with a name."""
        return _cookie_table(session, await storage.cookies(await session.ready_tab(), name=name))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_cookie_set(
        session: Session,
        name: str,
        value: str,
        domain: str = "",
        path: str = "/",
        expires: float | None = None,
        httpOnly: bool = False,
        secure: bool = False,
        sameSite: Literal["Strict", "Lax", "None"] | None = None,
    ) -> str:
        """Set a cookie, by default for the page's host. expires is in Unix seconds."""
        flags = {"expires": expires, "httpOnly": httpOnly, "secure": secure, "sameSite": sameSite}
        cookie = {"name": name, "value": value, "domain": domain, "path": path}
        given_flags = {flag: setting for flag, setting in flags.items() if setting is not None}
        await storage.set_cookie(await session.ready_tab(), cookie | given_flags)
        return replies.with_events(session, note("Set."))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_cookie_delete(
        session: Session, name: str, domain: str = "", path: str = ""
    ) -> str:
        """Delete the cookies with a name."""
        if not name:
            raise InvalidInputError("name: is empty.", "browser_cookie_clear deletes all cookies.")
        deleted = await storage.delete_cookies(await session.ready_tab(), name, domain, path)
        return replies.with_events(session, note(f"Deleted {count(deleted, 'cookie')}."))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_cookie_clear(session: Session) -> str:
        """Delete all cookies."""
        deleted = await storage.delete_cookies(await session.ready_tab())
        return replies.with_events(session, note(f"Deleted {count(deleted, 'cookie')}."))


def _register_web_storage_tools(server: Server, in_session: InSession, area: str) -> None:
    """Add the five tools for one area, such as `browser_localstorage_get`."""

    async def use(session: Session, method: str, *arguments: str) -> Any:
        tab = await session.ready_tab()
        return await session.supervise(tab, storage.use_web_storage(tab, area, method, arguments))

    async def list_items(session: Session) -> str:
        return _table(session, ("key", "value"), await use(session, "entries"))

    async def get_item(session: Session, key: str) -> str:
        value = await use(session, "getItem", key)
        if value is None:
            raise NotFoundError(f"{area} has no {key!r}.")
        return _table(session, ("key", "value"), [(key, value)])

    async def set_item(session: Session, key: str, value: str) -> str:
        await use(session, "setItem", key, value)
        return replies.with_events(session, note("Set."))

    async def delete_item(session: Session, key: str) -> str:
        await get_item(session, key)  # This raises if there is nothing to delete.
        await use(session, "removeItem", key)
        return replies.with_events(session, note("Deleted."))

    async def clear(session: Session) -> str:
        await use(session, "clear")
        return replies.with_events(session, note("Cleared."))

    for verb, tool, annotations, description in (
        ("list", list_items, READS_REMOTE, "List the page's {}."),
        ("get", get_item, READS_REMOTE, "Get an item of {}."),
        ("set", set_item, CHANGES_REMOTE, "Set an item of {}."),
        ("delete", delete_item, CHANGES_REMOTE, "Delete an item of {}."),
        ("clear", clear, CHANGES_REMOTE, "Empty the page's {}."),
    ):
        name = f"browser_{area.lower()}_{verb}"
        server.tool(name, description=description.format(area), annotations=annotations)(
            in_session(tool)
        )


def _cookie_table(session: Session, cookies: list[dict[str, Any]]) -> str:
    rows = [[str(cookie.get(column, "")) for column in _COOKIE_COLUMNS] for cookie in cookies]
    return _table(session, _COOKIE_COLUMNS, rows)


def _table(session: Session, header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    text = escape_brackets(session.passwords.mask(table(header, rows))) if rows else note("None.")
    return replies.with_events(session, text)
