"""Tools for the mouse, the keyboard and uploads. Each replies with what changed on the page."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, WithJsonSchema

from handrail_browser.actions.input import Input
from handrail_browser.actions.mouse import Button
from handrail_browser.errors import translating_errors
from handrail_browser.session.session import Session
from handrail_browser.tools.in_session import InSession
from handrail_browser.tools.replies import act
from handrail_core import CHANGES_REMOTE, READS_REMOTE, HandrailError, InvalidInputError, Server

Modifier = Literal["Alt", "Control", "ControlOrMeta", "Meta", "Shift"]

_MAX_DRAG_STOPS = 200


# One field of `browser_fill_form`.
class FormField(BaseModel):  # noqa: D101  (a docstring would go into the tool list)
    target: str
    value: Annotated[str | bool | int | float, WithJsonSchema({"type": "string"})]
    name: str = ""
    type: str = ""
    element: str = ""


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""
    _register_mouse_tools(server, in_session)
    _register_keyboard_tools(server, in_session)
    _register_file_tools(server, in_session)


def _register_mouse_tools(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_click(
        session: Session,
        target: str,
        doubleClick: bool = False,
        button: Button | None = None,
        modifiers: list[Modifier] | None = None,
    ) -> str:
        """Click a ref (e5), a control's words, a selector, x,y or e5@x,y. Returns what changed."""
        times = 2 if doubleClick else 1
        return await act(
            session,
            lambda user: user.click(target, button or "left", modifiers or (), times=times),
        )

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_hover(session: Session, target: str) -> str:
        """Hover over an element."""
        return await act(session, lambda user: user.hover(target), may_download=False)

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_scroll(
        session: Session, target: str = "", deltaX: float = 0, deltaY: float | None = None
    ) -> str:
        """Turn the wheel, in px. By default, one screen down."""
        return await act(
            session, lambda user: user.scroll(target, deltaX, deltaY), may_download=False
        )

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_drag(
        session: Session,
        startTarget: str,
        endTarget: str,
        via: Annotated[list[str], Field(max_length=_MAX_DRAG_STOPS)] | None = None,
    ) -> str:
        """Drag, passing any targets in via."""
        return await act(session, lambda user: user.drag(startTarget, endTarget, via or ()))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_select_option(session: Session, target: str, values: list[str]) -> str:
        """Choose options by label or value."""
        return await act(session, lambda user: user.select(target, values))


def _register_keyboard_tools(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_type(
        session: Session,
        text: str,
        target: str = "",
        submit: bool = False,
        slowly: bool = False,
    ) -> str:
        """Replace a field's text, or type at the focus. submit presses Enter; slowly appends."""
        return await act(
            session, lambda user: user.type(target, text, slowly=slowly, submit=submit)
        )

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_press_key(session: Session, key: str) -> str:
        """Press a key, e.g. Enter, PageDown, Control+a."""
        return await act(session, lambda user: user.press(key))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_fill_form(session: Session, fields: list[FormField]) -> str:
        """Fill several fields. A checkbox or radio takes "true" or "false"."""
        return await act(session, lambda user: _fill_fields(user, fields))


def _register_file_tools(server: Server, in_session: InSession) -> None:
    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_file_upload(
        session: Session, paths: list[str] | None = None, target: str = ""
    ) -> str:
        """Give files to the open chooser or a file input."""
        uploads = await session.files.read_uploads(paths or [])
        return await act(session, lambda user: user.upload(target, uploads))

    @server.tool(annotations=CHANGES_REMOTE)
    @in_session
    async def browser_drop(
        session: Session,
        target: str,
        paths: list[str] | None = None,
        data: dict[str, str] | None = None,
    ) -> str:
        """Drop files, or data by MIME type, on an element."""
        if not (paths or data):
            raise InvalidInputError("give paths or data.")
        uploads = await session.files.read_uploads(paths) if paths else []
        return await act(session, lambda user: user.drop(target, uploads, data or {}))


async def _fill_fields(user: Input, fields: list[FormField]) -> None:
    """Fill fields in order. An error says which one failed."""
    for index, field in enumerate(fields):
        value = str(field.value).lower() if isinstance(field.value, bool) else str(field.value)
        try:
            with translating_errors():
                await user.fill(
                    field.target,
                    value,
                    is_dropdown=field.type == "combobox",
                    is_last=index == len(fields) - 1,
                )
        except HandrailError as error:
            error.problem = f"fields[{index}]: {error.problem}"
            if index > 0:
                error.hint = f"Those before it were filled. {error.hint}"
            raise
