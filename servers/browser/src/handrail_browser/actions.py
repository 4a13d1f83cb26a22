"""What a user does with the mouse and the keyboard."""

from __future__ import annotations

import asyncio
import itertools
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from handrail_browser import driver, keys, page
from handrail_browser.aiming import aim, has_slipped, point_at
from handrail_browser.elements import FRAME_SECONDS, DrawnOptions, handle_of, loaded_frames
from handrail_browser.errors import explain
from handrail_browser.files import Upload
from handrail_browser.refs import Element
from handrail_browser.session import Session
from handrail_browser.settle import settle
from handrail_browser.tab import Tab
from handrail_core import ConflictError, HandrailError, InvalidInputError, NotFoundError
from handrail_core.redaction import MASK

Button = Literal["left", "right", "middle"]

_TURN_SECONDS = 0.1
_DRAG_STEPS = 5
_UPLOAD_MS = 5000
_TRUTHS = dict.fromkeys(("true", "on", "yes", "checked", "1"), "true") | dict.fromkeys(
    ("false", "off", "no", "unchecked", "0"), "false"
)


def _is_formatted(held: str, given: str) -> bool:
    """A card or phone number's field adds separators, and refuses nothing by that."""
    return "".join(given.split()) in (re.sub(r"\s", "", held), re.sub(r"[\s()/-]", "", held))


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
        await point_at(element)
        mouse = self.tab.page.mouse
        async with keys.holding(self.tab.page.keyboard, modifiers):
            await mouse.down(button=button)
            if await has_slipped(element):
                await mouse.up(button=button)
                await point_at(element)
                await mouse.down(button=button)
            await mouse.up(button=button)
            if twice:
                await mouse.down(button=button, click_count=2)
                await mouse.up(button=button, click_count=2)

    async def hover(self, target: str) -> None:
        await point_at(await self.session.locate(self.tab, target), enabled=False)

    async def drag(self, start: str, end: str) -> None:
        source, goal = [await self.session.locate(self.tab, target) for target in (start, end)]
        x, y = await point_at(source)
        await page.ask(goal, "check")
        mouse = self.tab.page.mouse
        await mouse.down()
        try:
            await mouse.move(x + 5, y + 5)  # a drag begins with the first move, before any scroll
            there = await aim(goal, enabled=False, covered=True)
            await mouse.move(*there, steps=_DRAG_STEPS)
            await mouse.move(*there)  # a drop needs a `dragover` after the `dragenter`
        finally:
            await mouse.up()

    async def press(self, chord: str) -> None:
        self._moved_focus = await keys.press(self.tab.page.keyboard, chord) == "Tab"

    async def type(self, target: str, text: str, *, slowly: bool, submit: bool) -> None:
        element, about = await self._field(target)
        await self._enter(element, about, text, slowly=slowly)
        if submit:
            self._entered.clear()  # a page may well empty a field that was sent
            with suppress(TimeoutError):  # as after a real key, the page gets a turn
                async with asyncio.timeout(_TURN_SECONDS):
                    await page.ask(element.frame, "turn")
            await self.tab.page.keyboard.press("Enter")

    async def fill(self, target: str, value: str, *, from_list: bool) -> None:
        """Give a field a value, in whichever way that kind of field takes one."""
        element, about = await self._field(target)
        if about["kind"] == "select" or (about["kind"] == "other" and from_list):
            await self.select(element.ref, [value])
        elif about["kind"] != "toggle":
            await self._enter(element, about, value, slowly=False)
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
                await self._choose_drawn(element, value)

    async def upload(self, target: str, uploads: list[Upload]) -> None:
        """To the file input named; or else to the open chooser; or else to the only input."""
        files: list[driver.FilePayload] = [
            {"name": file.name, "mimeType": file.type, "buffer": file.content} for file in uploads
        ]
        chooser, self.tab.chooser = self.tab.chooser, None
        if chooser and not target:
            if len(files) > 1 and not chooser.is_multiple():
                self.tab.chooser = chooser
                raise InvalidInputError("the chooser takes one file.", "It is still open.")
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
        frame = element.frame if element else self.tab.page.main_frame
        await page.ask(element or frame, "arm")
        try:
            if element is None:
                value = await frame.evaluate(function)
            else:
                async with handle_of(element) as handle:
                    value = await handle.evaluate(function)
        except driver.Error as error:
            if isinstance(known := explain(error), InvalidInputError):
                known.problem = f"the script threw: {self.session.passwords.mask(known.problem)}"
            raise known from error
        if self.tab.traffic.navigating_since is None:
            with suppress(driver.Error):  # a password may be newer than our last look
                for place, password in await page.ask(frame, "passwords"):
                    self.session.passwords.add(password, tuple(place))
        return value

    async def note_surprises(self) -> None:
        """Say what no snapshot would: that a field refused its value, or where the focus went."""
        await asyncio.gather(*itertools.starmap(self._note_refusal, self._entered.items()))
        if self._moved_focus:
            with suppress(driver.Error, TimeoutError):
                async with asyncio.timeout(FRAME_SECONDS):
                    await self._note_focus()

    async def _note_refusal(self, element: Element, wanted: str) -> None:
        with suppress(HandrailError, driver.Error):  # it has gone, as the reply will show
            about = await page.ask(element, "fieldState")
            if not _is_formatted(about["value"], wanted):
                secret = about["role"] == "password" and about["value"]
                held = json.dumps(MASK if secret else about["value"][:200], ensure_ascii=False)
                self.session.tabs.note(f"Field {element.ref} holds {held}, not what it was given.")

    async def _note_focus(self) -> None:
        for frame in loaded_frames(self.tab.page):
            if focused := await page.ask(frame, "focused"):
                ref = self.session.refs.name(frame, *focused["place"]).ref
                self.session.tabs.note(f"The focus is on {ref} {focused['description']}.")
                return

    async def _choose_drawn(self, box: Element, value: str) -> None:
        """In a list that the page draws itself: open it, narrow it if it takes text, and click."""
        options = DrawnOptions(self.session.refs, box.frame, value)
        if not (option := await options.before_opening()):
            await self.click(box.ref)
            await settle(self.tab)
        if not (option := option or await options.come_up()):
            with suppress(InvalidInputError, ConflictError):  # it takes no text
                search, about = await self._field(box.ref)
                await self._enter(search, about, value, slowly=False)
                del self._entered[search]  # a choice will replace what was typed
                await settle(self.tab)
        if not (option := option or await options.come_up()):
            hint = "See what it offers with browser_snapshot, and click that."
            raise NotFoundError(f"{box.ref} was opened, and shows no single {value!r}.", hint)
        await self.click(option.ref)

    async def _field(self, target: str) -> tuple[Element, dict[str, Any]]:
        named = await self.session.locate(self.tab, target)
        about = await page.ask(named, "fieldState")
        return self.session.refs.name(named.frame, named.place[0], about["id"]), about

    async def _enter(
        self, element: Element, about: dict[str, Any], text: str, *, slowly: bool
    ) -> None:
        if about["role"] == "password":
            self.session.passwords.add(text)
            if text and about["value"] not in ("", text):  # its line would read the same
                self.session.tabs.note(f"Typed a new password into {element.ref}.")
        keyboard = self.tab.page.keyboard
        takes_keys = await page.ask(element, "readyForText", {"text": text, "append": slowly})
        if takes_keys and slowly:
            await keyboard.type(text)
            return
        if takes_keys:
            await (keyboard.insert_text(text) if text else keyboard.press("Delete"))
        self._entered[element] = text
