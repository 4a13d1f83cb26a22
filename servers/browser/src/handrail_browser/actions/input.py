"""Gives a tab the input of one call."""

from __future__ import annotations

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import anyio

from handrail_browser import driver
from handrail_browser.actions import mouse, scrolling
from handrail_browser.actions.fields import Fields, FieldState
from handrail_browser.actions.keys import press_combination
from handrail_browser.actions.locators import Recorder
from handrail_browser.actions.mouse import Spot
from handrail_browser.dom.bundle import PAGE_API
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import (
    FRAME_WAIT_SECONDS,
    element_handle,
    loaded_frames,
    run_in_page,
)
from handrail_browser.dom.targets import split_point
from handrail_browser.errors import translate
from handrail_browser.session.files import Upload
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab
from handrail_core import ConflictError, InvalidInputError, TooLargeError

_UPLOAD_TIMEOUT_MS = 5000
_MIDDLE_OF_VIEWPORT = "50%,50%"


class Input:
    """One call's input to one tab. Each `target` is a ref, a selector or a point."""

    def __init__(self, session: Session, tab: Tab) -> None:
        self.session = session
        self.tab = tab
        self._fields = Fields(session, tab)
        self._recorder = Recorder(session)
        self._pressed_tab_key = False

    async def click(
        self,
        target: str,
        button: mouse.Button,
        modifiers: Sequence[str] = (),
        *,
        times: int = 1,
        hold_seconds: float = 0,
    ) -> None:
        """Click a target, with the `modifiers` held down."""
        spot = await self._spot(target)
        code = await self._recorder.click(spot, button, modifiers, times)
        await mouse.click(spot, button, modifiers, times=times, hold_seconds=hold_seconds)
        self._recorder.add(code)

    async def hover(self, target: str) -> None:
        """Move the mouse onto a target, even a disabled one."""
        spot = await self._spot(target)
        code = await self._recorder.hover(spot)
        await mouse.move_to(spot, allow_disabled=True)
        self._recorder.add(code)

    async def drag(self, source: str, destination: str, stops: Sequence[str] = ()) -> None:
        """Drag from one target to another, by way of the `stops`."""
        start, *between, end = [await self._spot(one) for one in (source, *stops, destination)]
        code = await self._recorder.drag(start, end)
        await mouse.drag(start, between, end)
        self._recorder.add(code)

    async def scroll(self, target: str, across: float, down: float | None) -> None:
        """Turn the wheel over a target. With none, scroll the page or what is in its middle."""
        if not target and not await scrolling.page_can_scroll(self.tab):
            target = _MIDDLE_OF_VIEWPORT
        spot = await self._spot(target) if target else None
        element = await self._locate(target) if target else None
        if position := await scrolling.scroll(self.tab, spot, element, across, down):
            self.session.window.add_note(position)

    async def press(self, combination: str) -> None:
        """Press a key, or a combination such as `Control+a`."""
        keys = await press_combination(self.tab.page.keyboard, combination)
        self._pressed_tab_key = keys[-1] == "Tab"
        self._recorder.add(self._recorder.keyboard("press", "+".join(keys)))

    async def type(self, target: str, text: str, *, slowly: bool, submit: bool) -> None:
        """Replace a field's text or, `slowly`, add to it key by key. `submit` presses Enter.

        With no target, or at a point, the text goes to where the caret is.
        """
        if not target or split_point(target):
            if target:
                await self.click(target, "left")
            field = await self._type_at_focus(text)
        else:
            field, state = await self._locate_field(target)
            code = await self._recorder.set_value(field, state, text, slowly=slowly)
            await self._fields.type(field, state, self._reveal(text), slowly=slowly)
            self._recorder.add(code)
            if not (slowly or submit):
                await self._fields.finish_date(field, state, text)
        if submit:
            await self._fields.submit(field)
            self._recorder.add(self._recorder.keyboard("press", "Enter"))

    async def fill(self, target: str, value: str, *, is_dropdown: bool, is_last: bool) -> None:
        """Give a field a value, by choosing, clicking or typing as its kind requires.

        With `is_dropdown`, an element of no known kind is treated as a drawn drop-down.
        """
        field, state = await self._locate_field(target)
        if is_dropdown and state.kind in ("other", "keys"):
            await self.select(target, [value])
            return
        code = await self._recorder.set_value(field, state, value)
        await self._fields.fill(field, state, self._reveal(value), is_last=is_last)
        self._recorder.add(code)

    async def select(self, target: str, values: list[str]) -> None:
        """Choose options in a `<select>` or in a drawn drop-down."""
        element = await self._locate(target)
        code = await self._recorder.select(element, values)
        await self._fields.select(element, values)
        self._recorder.add(code)

    async def upload(self, target: str, uploads: list[Upload]) -> None:
        """Give files to the target, or else to the open chooser, or else to the only file input."""
        files: list[driver.FilePayload] = [
            {"name": file.name, "mimeType": file.media_type, "buffer": file.content}
            for file in uploads
        ]
        chooser = self.tab.file_chooser
        if chooser and not target:
            if len(files) > 1 and not chooser.is_multiple():
                raise InvalidInputError("the chooser takes one file.", "It is still open.")
            self.tab.file_chooser = None
            if files:
                await chooser.set_files(files)
            return
        self.tab.file_chooser = None
        field, _ = await self._locate_field(target or "input[type=file]")
        async with element_handle(field) as handle:
            await handle.set_input_files(files, timeout=_UPLOAD_TIMEOUT_MS)

    async def drop(self, target: str, uploads: list[Upload], data: dict[str, str]) -> None:
        """Drop files, and data by media type, on an element."""
        dropped = {"files": [file.for_script() for file in uploads], "data": data}
        await run_in_page(await self._locate(target), "drop", dropped)

    async def evaluate(self, function: str, target: str) -> Any:
        """Run the model's JavaScript in the page, or on an element, and return its value."""
        element = await self._locate(target) if target else None
        frame = element.frame if element else self.tab.page.main_frame
        await run_in_page(element or frame, "ping")
        call = f"([source, address]) => {PAGE_API}.runScript(source, address)"
        try:
            result = await frame.evaluate(call, [function, element and list(element.address)])
        except driver.Error as driver_error:
            error = translate(driver_error)
            if isinstance(error, InvalidInputError):
                error.problem = f"the script threw: {self.session.passwords.mask(error.problem)}"
            raise error from driver_error
        if not self.tab.traffic.is_navigating:
            # The value may hold a password that was entered after the page was last read.
            with suppress(driver.Error):
                for address, password in await run_in_page(frame, "passwords"):
                    self.session.passwords.add(password, tuple(address))
        if "length" in result:
            problem = f"the script ran, but its result has {result['length']:,} characters."
            raise TooLargeError(problem, "Return less, or return it in parts.")
        return json.loads(result["json"]) if "json" in result else result.get("value")

    async def report_unseen_effects(self) -> None:
        """Add notes on what no snapshot shows: a value that was not taken, and the new focus."""
        await self._fields.report_values_not_taken()
        if self._pressed_tab_key:
            with suppress(driver.Error), anyio.move_on_after(FRAME_WAIT_SECONDS):
                if focus := await self._find_focus():
                    element, description = focus
                    self.session.window.add_note(f"The focus is on {element.ref} {description}.")

    async def _type_at_focus(self, text: str) -> Element:
        """Type key by key into whatever has the focus, and return that element."""
        focus = await self._find_focus()
        if focus is None:
            hint = "Give a target, or click a field first. browser_press_key sends the page a key."
            raise ConflictError("nothing has the focus.", hint)
        element, _ = focus
        _, state = await self._fields.field_of(element)
        if state.role == "password":
            self.session.passwords.add(text)
        self.tab.input_frame = element.frame
        await self.tab.page.keyboard.type(self._reveal(text))
        shown = self._recorder.hide_password(state, text)
        self._recorder.add(self._recorder.keyboard("type", shown))
        return element

    async def _find_focus(self) -> tuple[Element, str] | None:
        """Return the element that has the focus, in whichever frame, and its description."""
        for frame in loaded_frames(self.tab.page):
            if focus := await run_in_page(frame, "describeFocus"):
                return self.session.refs.register(frame, *focus["address"]), focus["description"]
        return None

    def _reveal(self, text: str) -> str:
        """Return the secret that a text names or, if it names none, the text itself."""
        secret = self.session.settings.secrets.get(text)
        if secret is None:
            return text
        self.session.passwords.add(secret)
        return secret

    async def _spot(self, target: str) -> Spot:
        point = split_point(target)
        if point is None:
            return Spot.on(await self._locate(target))
        element = await self._locate(point.within) if point.within else None
        return Spot(self.tab.page, element, point.offsets)

    async def _locate(self, target: str) -> Element:
        return await self.session.locate(self.tab, target)

    async def _locate_field(self, target: str) -> tuple[Element, FieldState]:
        return await self._fields.field_of(await self._locate(target))
