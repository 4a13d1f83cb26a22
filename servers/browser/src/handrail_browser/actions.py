"""What a user does with the mouse and the keyboard."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from handrail_browser import driver, page
from handrail_browser.elements import handle_of, option_named
from handrail_browser.files import Upload
from handrail_browser.refs import Element
from handrail_browser.session import Session
from handrail_browser.tab import Tab
from handrail_core.errors import HandrailError, InvalidInputError, NotFoundError
from handrail_core.redaction import MASK

Button = Literal["left", "right", "middle"]
Point = tuple[float, float]

_TURN_SECONDS = 0.1
_AIMS = 4
_DRAG_STEPS = 5
_UPLOAD_MS = 5000
_TRUTHS = dict.fromkeys(("true", "on", "yes", "checked", "1"), "true") | dict.fromkeys(
    ("false", "off", "no", "unchecked", "0"), "false"
)
_KEYS = {"ctrl": "Control", "cmd": "Meta", "esc": "Escape", "return": "Enter", "del": "Delete"} | {
    key.lower().removeprefix(prefix): key
    for key in (
        *("Alt", "Control", "ControlOrMeta", "Meta", "Shift", "Enter", "Escape", "Tab", "Space"),
        *("Backspace", "Delete", "Home", "End", "PageUp", "PageDown"),
        *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"),
    )
    for prefix in ("", "arrow")
}


@dataclass
class Hands:
    """One call's input to one tab."""

    session: Session
    tab: Tab
    _entered: dict[Element, str] = field(default_factory=dict)
    _moved_focus: bool = False

    async def click(
        self,
        target: str,
        button: Button = "left",
        modifiers: Sequence[str] = (),
        *,
        twice: bool = False,
    ) -> None:
        element = await self.session.locate(self.tab, target)
        await self._point_at(element)
        mouse, keyboard = self.tab.page.mouse, self.tab.page.keyboard
        try:
            for key in modifiers:
                await keyboard.down(key)
            for clicks in (1, 2) if twice else (1,):
                await mouse.down(button=button, click_count=clicks)
                await mouse.up(button=button, click_count=clicks)
        finally:
            for key in modifiers:
                await keyboard.up(key)

    async def hover(self, target: str) -> None:
        await self._point_at(await self.session.locate(self.tab, target), enabled=False)

    async def drag(self, start: str, end: str) -> None:
        source, goal = [await self.session.locate(self.tab, target) for target in (start, end)]
        x, y = await self._point_at(source)
        await page.ask(goal, "check")
        mouse = self.tab.page.mouse
        await mouse.down()
        try:
            await mouse.move(x + 5, y + 5)  # a drag begins with the first move, before any scroll
            there = await self._aim(goal, enabled=False, covered=True)
            await mouse.move(*there, steps=_DRAG_STEPS)
            await mouse.move(*there)  # a drop needs a `dragover` after the `dragenter`
        finally:
            await mouse.up()

    async def press(self, keys: str) -> None:
        names = re.split(r"(?<=[^+])\+", keys if keys.isspace() else keys.replace(" ", ""))
        await self.tab.page.keyboard.press("+".join(_KEYS.get(key.lower(), key) for key in names))
        self._moved_focus = names[-1].lower() == "tab"

    async def type(self, target: str, text: str, *, slowly: bool, submit: bool) -> None:
        element, about = await self._field(target)
        await self._enter(element, about, text, slowly=slowly)
        if submit:
            self._entered.clear()  # a page may well empty a field that was sent
            with suppress(TimeoutError):  # as after a real key, the page gets a turn
                async with asyncio.timeout(_TURN_SECONDS):
                    await page.ask(element.frame, "turn")
            await self.tab.page.keyboard.press("Enter")

    async def fill(self, target: str, value: str) -> None:
        """Give a field a value, in whichever way that kind of field takes one."""
        element, about = await self._field(target)
        if about["kind"] == "text":
            await self._enter(element, about, value, slowly=False)
        elif about["kind"] == "select":
            await self.select(element.ref, [value])
        elif (wanted := _TRUTHS.get(value.strip().lower())) is None:
            raise InvalidInputError(f'{element.ref} takes "true" or "false".')
        else:
            self._entered[element] = wanted
            if about["value"] != wanted:
                await self.click(element.ref)

    async def select(self, target: str, values: list[str]) -> None:
        element = await self.session.locate(self.tab, target)
        try:
            self._entered[element] = await page.ask(element, "select", values)
        except page.NotASelectError:
            for value in values:
                if not await element.frame.locator(option_named(value)).count():
                    await self.click(element.ref)
                try:
                    await self.click(option_named(value))
                except NotFoundError:
                    hint = "Its list is open now: look with browser_snapshot, and click."
                    raise NotFoundError(f"{element.ref} shows no {value!r}.", hint) from None

    async def upload(self, target: str, uploads: list[Upload]) -> None:
        """To the file input named; or else to the open chooser; or else to the only input."""
        files: list[driver.FilePayload] = [
            {"name": file.name, "mimeType": file.type, "buffer": file.content} for file in uploads
        ]
        chooser, self.tab.chooser = self.tab.chooser, None
        if chooser and not target:
            if files:
                await chooser.set_files(files)
            return
        element, _ = await self._field(target or "input[type=file]")
        async with handle_of(element) as handle:
            await handle.set_input_files(files, timeout=_UPLOAD_MS)

    async def drop(self, target: str, uploads: list[Upload], data: dict[str, str]) -> None:
        payload = {"files": [file.for_script() for file in uploads], "data": data}
        await page.ask(await self.session.locate(self.tab, target), "drop", payload)

    async def evaluate(self, function: str, target: str) -> Any:
        element = await self.session.locate(self.tab, target) if target else None
        await page.ask(element or self.tab.page.main_frame, "arm")
        if element is None:
            return await self.tab.page.evaluate(function)
        async with handle_of(element) as handle:
            return await handle.evaluate(function)

    async def note_surprises(self) -> None:
        """Say what no snapshot would: that a field refused its value, or where the focus went."""
        for element, wanted in self._entered.items():
            with suppress(HandrailError, driver.Error):  # it has gone, as the reply will show
                about = await page.ask(element, "fieldState")
                if about["value"].split() != wanted.split():
                    secret = about["role"] == "password" and about["value"]
                    held = json.dumps(MASK if secret else about["value"][:200], ensure_ascii=False)
                    self.session.tabs.note(f"{element.ref} holds {held}, not what it was given.")
        frame = self.tab.page.main_frame
        with suppress(driver.Error):
            if self._moved_focus and (focused := await page.ask(frame, "focused")):
                ref = self.session.refs.name(frame, *focused["place"]).ref
                self.session.tabs.note(f"The focus is on {ref} {focused['description']}.")

    async def _field(self, target: str) -> tuple[Element, dict[str, Any]]:
        named = await self.session.locate(self.tab, target)
        about = await page.ask(named, "fieldState")
        return self.session.refs.name(named.frame, named.place[0], about["id"]), about

    async def _enter(
        self, element: Element, about: dict[str, Any], text: str, *, slowly: bool
    ) -> None:
        if about["role"] == "password":
            self.session.passwords.add(text)
        keyboard = self.tab.page.keyboard
        takes_keys = await page.ask(element, "readyForText", {"text": text, "append": slowly})
        if takes_keys and slowly:
            await keyboard.type(text)
            return
        if takes_keys:
            await (keyboard.insert_text(text) if text else keyboard.press("Delete"))
        self._entered[element] = text

    async def _point_at(self, element: Element, **options: bool) -> Point:
        """Move the mouse there, and follow if its coming moves the element."""
        point = await self._aim(element, **options)
        for _ in range(_AIMS):
            await self.tab.page.mouse.move(*point)
            before, point = point, await self._aim(element, **options)
            if before == point:
                break
        else:
            await self.tab.page.mouse.move(*point)
        return point

    async def _aim(self, element: Element, **options: bool) -> Point:
        """A point of the tab at which the mouse meets this element, and nothing else."""
        point = await page.ask(element, "aim", options)
        frame = element.frame
        while parent := frame.parent_frame:
            owner = await frame.frame_element()
            try:
                (found,) = await owner.evaluate(f"frame => {page.DOOR}.matches([frame])")
            finally:
                await owner.dispose()
            outer = replace(element, frame=parent, place=tuple(found["place"]))
            point, frame = await page.ask(outer, "through", point), parent
        return point[0], point[1]
