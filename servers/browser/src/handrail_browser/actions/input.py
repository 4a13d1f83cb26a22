"""Gives a tab the input of one call, and checks afterwards that its fields took their values."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import anyio

from handrail_browser import driver
from handrail_browser.actions import mouse
from handrail_browser.actions.dropdowns import OptionFinder
from handrail_browser.actions.keys import press_combination
from handrail_browser.actions.settle import settle
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import (
    FRAME_WAIT_SECONDS,
    CustomSelectError,
    element_handle,
    loaded_frames,
    run_in_page,
)
from handrail_browser.errors import translate
from handrail_browser.session.files import Upload
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab
from handrail_core import ConflictError, HandrailError, InvalidInputError, NotFoundError
from handrail_core.redaction import MASK

_MAX_YIELD_SECONDS = 0.1
_UPLOAD_TIMEOUT_MS = 5000
_MAX_SHOWN_VALUE_CHARS = 200
_TRUE_WORDS = ("true", "on", "yes", "checked", "1")
_FALSE_WORDS = ("false", "off", "no", "unchecked", "0")


@dataclass(frozen=True)
class FieldState:
    """What a form field is, and what it holds."""

    id: int
    role: str
    kind: Literal["text", "select", "toggle", "other"]
    value: str
    """For a toggle, which is a checkbox, a radio button or a switch, "true" or "false"."""


class Input:
    """One call's input to one tab. Each `target` is a ref or a selector."""

    def __init__(self, session: Session, tab: Tab) -> None:
        self.session = session
        self.tab = tab
        self._expected_values: dict[Element, str] = {}
        self._pressed_tab_key = False

    async def click(
        self, target: str, button: mouse.Button, modifiers: Sequence[str], *, double: bool
    ) -> None:
        """Click an element, with the `modifiers` held down."""
        await mouse.click(await self._locate(target), button, modifiers, double=double)

    async def hover(self, target: str) -> None:
        """Move the mouse onto an element, even a disabled one."""
        await mouse.move_to(await self._locate(target), allow_disabled=True)

    async def drag(self, source: str, destination: str) -> None:
        """Drag one element onto another."""
        await mouse.drag(await self._locate(source), await self._locate(destination))

    async def press(self, combination: str) -> None:
        """Press a key, or a combination such as `Control+a`."""
        last_key = await press_combination(self.tab.page.keyboard, combination)
        self._pressed_tab_key = last_key == "Tab"

    async def type(self, target: str, text: str, *, slowly: bool, submit: bool) -> None:
        """Replace a field's text or, `slowly`, add to it key by key. `submit` presses Enter."""
        field, state = await self._locate_field(target)
        await self._enter_text(field, state, text, slowly=slowly)
        if submit:
            self._expected_values.clear()  # A page often empties a field that was submitted.
            # A page gets time to react between two real keys, so it gets some here too.
            with anyio.move_on_after(_MAX_YIELD_SECONDS):
                await run_in_page(field.frame, "yieldToPage")
            await self.tab.page.keyboard.press("Enter")

    async def fill(self, target: str, value: str, *, is_dropdown: bool) -> None:
        """Give a field a value, by choosing, clicking or typing as its kind requires.

        With `is_dropdown`, an element of no known kind is treated as a custom drop-down.
        """
        field, state = await self._locate_field(target)
        if state.kind == "select" or (state.kind == "other" and is_dropdown):
            await self.select(field.ref, [value])
        elif state.kind == "toggle":
            await self._set_toggle(field, state, value)
        else:
            await self._enter_text(field, state, value, slowly=False)

    async def select(self, target: str, values: list[str]) -> None:
        """Choose options in a `<select>` or in a custom drop-down."""
        element = await self._locate(target)
        try:
            self._expected_values[element] = await run_in_page(element, "selectOptions", values)
        except CustomSelectError:
            for value in values:
                await self._choose_custom_option(element, value)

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
        await run_in_page(element or frame, "startTracking")
        try:
            if element is None:
                value = await frame.evaluate(function)
            else:
                async with element_handle(element) as handle:
                    value = await handle.evaluate(function)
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
        return value

    async def report_unseen_effects(self) -> None:
        """Add notes on what no snapshot shows: a value that was not taken, and the new focus."""
        expected = self._expected_values.items()
        await anyio.gather(*(self._report_other_value(field, value) for field, value in expected))
        if self._pressed_tab_key:
            with suppress(driver.Error), anyio.move_on_after(FRAME_WAIT_SECONDS):
                await self._report_focus()

    async def _report_other_value(self, field: Element, expected: str) -> None:
        """Add a note if a field does not hold the value that it was given."""
        try:
            state = await _state_of(field)
        except (HandrailError, driver.Error):
            return  # The field is gone, as the reply will show.
        if _is_same_value(state.value, expected):
            return
        is_secret = state.role == "password" and state.value != ""
        shown = MASK if is_secret else state.value[:_MAX_SHOWN_VALUE_CHARS]
        quoted = json.dumps(shown, ensure_ascii=False)
        self.session.window.add_note(f"Field {field.ref} holds {quoted}, not what it was given.")

    async def _report_focus(self) -> None:
        """Add a note that names the element with the focus."""
        for frame in loaded_frames(self.tab.page):
            if focus := await run_in_page(frame, "describeFocus"):
                ref = self.session.refs.register(frame, *focus["address"]).ref
                self.session.window.add_note(f"The focus is on {ref} {focus['description']}.")
                return

    async def _choose_custom_option(self, dropdown: Element, value: str) -> None:
        """Open a custom drop-down, search in it if needed, and click the option."""
        finder = OptionFinder(self.session.refs, dropdown.frame, value)
        option = await finder.find_before_opening()
        if option is None:
            await mouse.click(dropdown)
            await settle(self.tab)
            option = await finder.find_after_opening()
        if option is None:
            with suppress(InvalidInputError, ConflictError):  # It may have no search field.
                search_field, state = await self._locate_field(dropdown.ref)
                await self._enter_text(search_field, state, value, slowly=False)
                del self._expected_values[search_field]  # The choice will replace this text.
                await settle(self.tab)
            option = await finder.find_after_opening()
        if option is None:
            raise NotFoundError(
                f"{dropdown.ref} was opened, and shows no single {value!r}.",
                "See what it offers with browser_snapshot, and click that.",
            )
        await mouse.click(option)

    async def _set_toggle(self, field: Element, state: FieldState, value: str) -> None:
        """Click a checkbox, a radio button or a switch, unless it already has the value."""
        word = value.strip().lower()
        if word not in _TRUE_WORDS + _FALSE_WORDS:
            raise InvalidInputError(f'{field.ref} takes "true" or "false".')
        wanted = "true" if word in _TRUE_WORDS else "false"
        self._expected_values[field] = wanted
        if state.value != wanted:
            await mouse.click(field)

    async def _enter_text(
        self, field: Element, state: FieldState, text: str, *, slowly: bool
    ) -> None:
        """Replace a field's text in one step or, `slowly`, add to it key by key."""
        if state.role == "password":
            self.session.passwords.add(text)
            # Both passwords are shown as the same mask, so the reply would show no change.
            if text and state.value not in ("", text):
                self.session.window.add_note(f"Typed a new password into {field.ref}.")
        keyboard = self.tab.page.keyboard
        needs_keys = await run_in_page(field, "prepareTyping", {"text": text, "append": slowly})
        if needs_keys and slowly:
            await keyboard.type(text)
            return
        if needs_keys and text:
            await keyboard.insert_text(text)
        elif needs_keys:
            await keyboard.press("Delete")
        self._expected_values[field] = text

    async def _locate(self, target: str) -> Element:
        return await self.session.locate(self.tab, target)

    async def _locate_field(self, target: str) -> tuple[Element, FieldState]:
        """Return the field that a target stands for. The target may be its label or its wrapper."""
        element = await self._locate(target)
        state = await _state_of(element)
        return self.session.refs.register(element.frame, element.document_id, state.id), state


async def _state_of(element: Element) -> FieldState:
    return FieldState(**await run_in_page(element, "fieldState"))


def _is_same_value(actual: str, expected: str) -> bool:
    """Compare values without the separators that a field adds to a card or phone number."""
    without_spaces = re.sub(r"\s", "", actual)
    without_separators = re.sub(r"[()/-]", "", without_spaces)
    return re.sub(r"\s", "", expected) in (without_spaces, without_separators)
