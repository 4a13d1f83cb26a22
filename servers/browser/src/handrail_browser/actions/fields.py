"""Gives each kind of form field a value as a person would, and checks that the field kept it."""

from __future__ import annotations

import json
import math
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Literal

import anyio

from handrail_browser import driver
from handrail_browser.actions import mouse
from handrail_browser.actions.calendars import pick_date
from handrail_browser.actions.choosing import Chooser
from handrail_browser.actions.settle import settle
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import CustomSelectError, run_in_page
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab
from handrail_core import HandrailError, InvalidInputError, NotFoundError
from handrail_core.redaction import MASK

FieldKind = Literal[
    "text",  # An input or a text area.
    "editable",  # A rich-text editor, or anything else with `contenteditable`.
    "editor",  # A code editor, which takes its keys in a hidden field.
    "combobox",  # An input with a list of suggestions or of allowed values.
    "select",
    "toggle",  # A checkbox, a radio button or a switch.
    "slider",
    "segment",  # A drawn part of a date or a time.
    "keys",  # A terminal, or another widget that only takes keys.
    "other",
]

_MAX_YIELD_SECONDS = 0.1
_MAX_SHOWN_VALUE_CHARS = 200
_WORDS_CHECKED_IN_EDITOR = 10
TRUE_WORDS = ("true", "on", "yes", "checked", "1")
_FALSE_WORDS = ("false", "off", "no", "unchecked", "0")
_DATE_OR_TIME = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}.*|\d{4}-\d\d|\d\d?:\d\d.*")
# The keys that raise and lower a slider, from the largest step. Not every slider knows them all.
_SLIDER_KEYS = (("PageUp", "PageDown"), ("ArrowUp", "ArrowDown"), ("ArrowRight", "ArrowLeft"))
_MIN_DISTANCE_TO_PAGE = 20
_MAX_SLIDER_PRESSES = 1000
_SLIDER_REACTION_SECONDS = 0.05


@dataclass(frozen=True)
class FieldState:
    """What a form field is, and what it holds."""

    id: int
    role: str
    kind: FieldKind
    value: str
    """For a toggle, "true" or "false". For an editor, the text that it draws."""
    expanded: bool
    """Whether its list is open."""
    tag: str
    read_only: bool


class Fields:
    """One call's work on the form fields of one tab."""

    def __init__(self, session: Session, tab: Tab) -> None:
        self._session = session
        self._tab = tab
        self._keyboard = tab.page.keyboard
        self._expected_values: dict[Element, str] = {}

    async def field_of(self, element: Element) -> tuple[Element, FieldState]:
        """Return the field that an element stands for. It may be its label or its wrapper."""
        state = await state_of(element)
        return self._session.refs.register(element.frame, element.document_id, state.id), state

    async def type(self, field: Element, state: FieldState, text: str, *, slowly: bool) -> None:
        """Replace a field's text or, `slowly`, add to it key by key."""
        if state.read_only and (day := _as_date(text)):
            await self._pick_date(field, state, day)
            return
        match state.kind:
            case "toggle":
                await self._set_toggle(field, state, text)
            case "slider":
                await self._set_slider(field, state, text)
            case "select" if not slowly:
                await self.select(field, [text])
            case "segment" | "keys" | "select":
                await run_in_page(field, "focusField")
                await self._keyboard.type(text)
            case "editor" | "editable":
                await self._edit(field, state, text, slowly=slowly)
            case _:
                await self._enter_text(field, state, text, slowly=slowly)

    async def finish_date(self, field: Element, state: FieldState, text: str) -> None:
        """Leave a field into which a date was typed. Only then does a picker take it, and close."""
        if state.kind == "text" and _DATE_OR_TIME.fullmatch(text.strip()):
            await self._leave(field, come_back=False)

    async def submit(self, field: Element) -> None:
        """Press Enter after typing."""
        self._expected_values.clear()  # A page often empties a field that was submitted.
        await _yield_to_page(field)
        await self._keyboard.press("Enter")

    async def fill(self, field: Element, state: FieldState, value: str, *, is_last: bool) -> None:
        """Give a field a value, and move on, so that the app takes it.

        The last field of a form gets the focus back, since Enter may follow.
        """
        if state.kind == "combobox" and value:
            await self._choose_or_keep_text(field, state, value)
            return
        if state.kind == "keys" and not state.role:
            raise InvalidInputError(f"{field.ref} is no field.", "browser_type sends it keys.")
        await self.type(field, state, value, slowly=False)
        await self.finish_date(field, state, value)
        if is_last and state.kind == "text":
            await self._leave(field, come_back=True)

    async def select(self, element: Element, values: list[str]) -> None:
        """Choose options in a `<select>` or in a drawn drop-down."""
        try:
            self._expected_values[element] = await run_in_page(element, "selectOptions", values)
        except CustomSelectError:
            field, state = await self.field_of(element)
            dropdown = field if state.kind in ("select", "combobox") else element
            for value in values:
                await self._choose(dropdown, value)
            await self._close_list(dropdown)

    async def report_values_not_taken(self) -> None:
        """Add a note for each field that does not hold the value that it was given."""
        expected = self._expected_values.items()
        await anyio.gather(*(self._report_field(field, value) for field, value in expected))

    async def _report_field(self, field: Element, expected: str) -> None:
        try:
            state = await state_of(field)
        except (HandrailError, driver.Error):
            return  # The field is gone, as the reply will show.
        add_note = self._session.window.add_note
        if _holds(state, expected):
            if state.kind == "combobox" and state.expanded:
                add_note(f"The list of {field.ref} is open, and nothing in it is chosen yet.")
        elif state.kind == "editor":
            add_note(f"Editor {field.ref} does not show the text that it was given.")
        else:
            is_secret = state.role == "password" and state.value != ""
            shown = MASK if is_secret else state.value[:_MAX_SHOWN_VALUE_CHARS]
            quoted = json.dumps(shown, ensure_ascii=False)
            add_note(f"Field {field.ref} holds {quoted}, not what it was given.")

    async def _choose(self, dropdown: Element, value: str) -> None:
        """Choose one option in a drawn drop-down. If it has no such option, close it and raise."""
        field, state = await self.field_of(dropdown)

        async def type_text() -> None:
            await self._enter_text(field, state, value, slowly=False)
            del self._expected_values[field]  # The choice will replace this text.

        chooser = Chooser(self._tab, dropdown, value)
        if not await chooser.choose(type_text if state.kind in ("text", "combobox") else None):
            await self._close_list(dropdown)
            raise chooser.not_found_error()

    async def _choose_or_keep_text(self, field: Element, state: FieldState, value: str) -> None:
        """Choose an option of a combobox. Other text is fine too, if the field keeps it."""
        if state.value == value and not state.expanded:
            return
        try:
            await self._choose(field, value)
        except NotFoundError:
            await self._leave(field, come_back=False)
            await settle(self._tab)
            if not _holds(await state_of(field), value):
                raise
        else:
            await self._close_list(field)

    async def _close_list(self, dropdown: Element) -> None:
        """Close a drop-down's list if it is still open, as it would cover the next field."""
        with suppress(NotFoundError, driver.Error):  # The choice may have led to another page.
            state = await state_of(dropdown)
            if state.expanded and state.kind == "combobox":
                await self._leave(dropdown, come_back=False)  # Escape could empty it.
                await settle(self._tab)
                state = await state_of(dropdown)
            if state.expanded:
                await self._keyboard.press("Escape")
                await settle(self._tab)

    async def _pick_date(self, field: Element, state: FieldState, day: date) -> None:
        """Click a day in a field's calendar. The field writes the date in a form of its own."""
        await pick_date(self._tab, field, day)
        await settle(self._tab)
        with suppress(NotFoundError):
            if (await state_of(field)).value == state.value:
                self._expected_values[field] = day.isoformat()

    async def _set_toggle(self, field: Element, state: FieldState, value: str) -> None:
        """Click a checkbox, a radio button or a switch, unless it already has the value."""
        word = value.strip().lower()
        if word not in TRUE_WORDS + _FALSE_WORDS:
            raise InvalidInputError(f'{field.ref} takes "true" or "false".')
        wanted = "true" if word in TRUE_WORDS else "false"
        self._expected_values[field] = wanted
        if state.value != wanted:
            await mouse.click(mouse.Spot.on(field))

    async def _set_slider(self, slider: Element, state: FieldState, value: str) -> None:
        """Move a slider with its keys, as near to a value as its steps allow."""
        wanted = _as_number(value)
        if wanted is None:
            raise InvalidInputError(f"{slider.ref} takes a number.")
        if _as_number(state.value) is None:
            hint = "Drag it, or click it and press arrow keys."
            raise InvalidInputError(f"{slider.ref} does not tell its value.", hint)
        self._expected_values[slider] = value
        if _as_number(state.value) == wanted:
            return
        await run_in_page(slider, "focusField")
        await run_in_page(slider, "moveSliderNear", wanted)
        is_far = abs(await _position_of(slider) - wanted) > _MIN_DISTANCE_TO_PAGE
        for up_key, down_key in _SLIDER_KEYS if is_far else _SLIDER_KEYS[1:]:
            await self._step_towards(slider, wanted, up_key, down_key)
        await run_in_page(slider, "releaseSlider")

    async def _step_towards(self, slider: Element, wanted: float, up: str, down: str) -> None:
        """Press one of two keys for as long as that brings a slider nearer to a value."""
        position = await _position_of(slider)
        for _ in range(_MAX_SLIDER_PRESSES):
            if math.isclose(position, wanted):
                return
            forward, back = (up, down) if position < wanted else (down, up)
            await self._keyboard.press(forward)
            reached = await _position_of(slider)
            if reached == position:
                await anyio.sleep(_SLIDER_REACTION_SECONDS)
                reached = await _position_of(slider)
            if abs(reached - wanted) >= abs(position - wanted):
                if reached != position:
                    await self._keyboard.press(back)
                return
            position = reached

    async def _edit(self, editor: Element, state: FieldState, text: str, *, slowly: bool) -> None:
        """Replace or add to an editor's text. Only its own keys reach all of that text."""
        await run_in_page(editor, "focusField")
        await self._keyboard.press("ControlOrMeta+a")
        await _yield_to_page(editor)
        if slowly:
            await self._keyboard.press("ArrowRight")
            await _yield_to_page(editor)
            await self._keyboard.type(text)
            return
        if not text:
            await self._keyboard.press("Delete")
        elif not (state.kind == "editor" and await run_in_page(editor, "paste", text)):
            await self._keyboard.insert_text(text)
        self._expected_values[editor] = text

    async def _enter_text(
        self, field: Element, state: FieldState, text: str, *, slowly: bool
    ) -> None:
        """Replace a field's text in one step or, `slowly`, add to it key by key."""
        if state.role == "password":
            self._session.passwords.add(text)
            # Both passwords are shown as the same mask, so the reply would show no change.
            if text and state.value not in ("", text):
                self._session.window.add_note(f"Typed a new password into {field.ref}.")
        needs_keys = await run_in_page(field, "prepareTyping", {"text": text, "append": slowly})
        if needs_keys and slowly:
            await self._keyboard.type(text)
            return
        if needs_keys and text:
            await self._keyboard.insert_text(text)
        elif needs_keys:
            await self._keyboard.press("Delete")
        self._expected_values[field] = text

    async def _leave(self, field: Element, *, come_back: bool) -> None:
        """Take the focus from a field, unless the field is gone."""
        with suppress(NotFoundError, driver.Error):
            await _yield_to_page(field)
            await run_in_page(field, "leaveField", {"comeBack": come_back})


async def state_of(element: Element) -> FieldState:
    """Return the state of the field that an element stands for."""
    return FieldState(**await run_in_page(element, "fieldState"))


async def _yield_to_page(field: Element) -> None:
    """Give a page the moment to react that it gets between two real keys."""
    with anyio.move_on_after(_MAX_YIELD_SECONDS):
        await run_in_page(field.frame, "yieldToPage")


async def _position_of(slider: Element) -> float:
    return _as_number((await state_of(slider)).value) or 0


def _as_date(text: str) -> date | None:
    """Return the date that a text such as `2024-12-31` spells, or None."""
    with suppress(ValueError):
        return date.fromisoformat(text.strip()) if "-" in text else None
    return None


def _as_number(text: str) -> float | None:
    """Return the finite number that a text spells, or None."""
    with suppress(ValueError):
        if math.isfinite(number := float(text)):
            return number
    return None


def _holds(state: FieldState, expected: str) -> bool:
    """Return whether a field holds a value, apart from how it lays the value out."""
    actual, wanted = _without_spaces(state.value), _without_spaces(expected)
    if state.kind == "slider" or state.role in ("spinbutton", "number"):
        held, given = _as_number(actual), _as_number(wanted)
        if held is not None and given is not None:
            return math.isclose(held, given)
    if state.kind in ("editor", "editable") and wanted:
        # An editor draws only the lines near its caret, which is at the end of the text.
        *_, last_line = expected.strip().splitlines()
        has_other_text = state.kind == "editable" and any(
            _without_spaces(line) not in wanted for line in state.value.splitlines()
        )
        last_words = last_line.split()[-_WORDS_CHECKED_IN_EDITOR:]
        return all(_without_spaces(word) in actual for word in last_words) and not has_other_text
    # A field may add separators to a card number or a phone number.
    return state.kind == "editor" or wanted in (actual, re.sub(r"[()/-]", "", actual))


def _without_spaces(text: str) -> str:
    return re.sub(r"[\s\u200b\u200c\ufeff]", "", text)
