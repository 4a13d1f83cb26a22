"""Tools that work a page. Each returns what changed."""

from collections.abc import Callable, Coroutine
from typing import Any, Literal

from pydantic import BaseModel

from handrail_browser import driver, navigation, replies
from handrail_browser.actions import Button, Hands
from handrail_browser.errors import explain
from handrail_browser.session import Session
from handrail_browser.tools.shared import InSession
from handrail_core import CHANGES_REMOTE, READS_REMOTE, HandrailError, InvalidInputError, Server

Modifier = Literal["Alt", "Control", "ControlOrMeta", "Meta", "Shift"]


class FormField(BaseModel):  # noqa: D101  (a docstring would go into the tool list)
    target: str
    value: str | bool | int | float
    name: str = ""
    type: str = ""
    element: str = ""


async def act(session: Session, work: Callable[[Hands], Coroutine[Any, Any, str | None]]) -> str:
    hands = Hands(session, await session.tab())
    result = await navigation.perform(session, hands.tab, work(hands), then=hands.note_surprises)
    return await replies.outcome(session, result or "")


def register(server: Server, in_session: InSession) -> None:
    _register_mouse(server, in_session)
    _register_keyboard(server, in_session)
    _register_files(server, in_session)


def _register_mouse(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_click(
        session: Session,
        target: str,
        element: str = "",
        doubleClick: bool = False,
        button: Button | None = None,
        modifiers: list[Modifier] | None = None,
    ) -> str:
        """Click. target is a ref (e5) or a selector. Actions return what changed."""
        return await act(
            session,
            lambda hands: hands.click(target, button or "left", modifiers or (), twice=doubleClick),
        )

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_hover(session: Session, target: str, element: str = "") -> str:
        """Hover over an element."""
        return await act(session, lambda hands: hands.hover(target))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_drag(
        session: Session,
        startTarget: str,
        endTarget: str,
        startElement: str = "",
        endElement: str = "",
    ) -> str:
        """Drag one element onto another."""
        return await act(session, lambda hands: hands.drag(startTarget, endTarget))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_select_option(
        session: Session, target: str, values: list[str], element: str = ""
    ) -> str:
        """Choose options by label or value."""
        return await act(session, lambda hands: hands.select(target, values))


def _register_files(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_file_upload(
        session: Session, paths: list[str] | None = None, target: str = ""
    ) -> str:
        """Give files to the open chooser or a file input."""
        uploads = await session.files.read(paths or [])
        return await act(session, lambda hands: hands.upload(target, uploads))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_drop(
        session: Session,
        target: str,
        paths: list[str] | None = None,
        data: dict[str, str] | None = None,
        element: str = "",
    ) -> str:
        """Drop files, or data by MIME type, on an element."""
        if not (paths or data):
            raise InvalidInputError("give paths or data.")
        uploads = await session.files.read(paths) if paths else []
        return await act(session, lambda hands: hands.drop(target, uploads, data or {}))


def _register_keyboard(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_type(
        session: Session,
        target: str,
        text: str,
        element: str = "",
        submit: bool = False,
        slowly: bool = False,
    ) -> str:
        """Replace a field's text. submit presses Enter; slowly adds it key by key."""
        return await act(
            session, lambda hands: hands.type(target, text, slowly=slowly, submit=submit)
        )

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_press_key(session: Session, key: str) -> str:
        """Press a key, e.g. Enter, PageDown, Control+a."""
        return await act(session, lambda hands: hands.press(key))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_fill_form(session: Session, fields: list[FormField]) -> str:
        """Fill several fields. A checkbox or radio takes "true" or "false"."""
        return await act(session, lambda hands: _fill(hands, fields))


async def _fill(hands: Hands, fields: list[FormField]) -> None:
    for number, field in enumerate(fields):
        value = str(field.value).lower() if isinstance(field.value, bool) else str(field.value)
        try:
            await hands.fill(field.target, value, from_list=field.type == "combobox")
        except (HandrailError, driver.Error) as raised:
            error = explain(raised)
            error.problem = f"fields[{number}]: {error.problem}"
            error.hint = f"Those before it were filled. {error.hint}" if number else error.hint
            raise error from None
