"""Writes locators and lines of Playwright test code, so that a run of actions can become a test.

Playwright finds the locator, and writes it in Python. Other lines are written in Python too, and
`_as_typescript` then translates them all.
"""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Mapping, Sequence

from handrail_browser.actions.fields import TRUE_WORDS, FieldState, state_of
from handrail_browser.actions.mouse import Spot
from handrail_browser.dom.bundle import SELECTOR_ENGINE
from handrail_browser.dom.refs import Element
from handrail_browser.dom.script import run_in_page
from handrail_browser.dom.targets import point_in_viewport
from handrail_browser.session.session import Session
from handrail_core.redaction import MASK

_PROPERTIES_THAT_BECOME_METHODS = ("first", "last", "content_frame")


async def locator_of(element: Element) -> str:
    """Return Python code for the locator that Playwright recommends for an element."""
    await run_in_page(element, "ping")
    by_address = element.frame.locator(f"{SELECTOR_ENGINE}={json.dumps(element.address)}")
    return f"page.{await by_address.normalize()}"


async def value_check(field: Element, state: FieldState) -> str:
    """Return Python code which asserts that a field holds what it holds now."""
    locator = await locator_of(field)
    value = MASK if state.role == "password" else state.value
    if state.kind == "toggle":
        check = f"to_be_checked(checked={value == 'true'})"
    elif state.tag == "select":
        locator, check = f"{locator}.locator('option:checked')", f"to_have_text({value!r})"
    elif state.tag in ("input", "textarea"):
        check = f"to_have_value({value!r})"
    elif state.kind == "slider":
        check = f"to_have_attribute('aria-valuenow', {value!r})"
    else:
        check = f"to_contain_text({value!r})"
    return f"expect({locator}).{check}"


def in_language(python: str, language: str) -> str:
    """Return a Python expression as it is, or in TypeScript."""
    return python if language == "python" else _as_typescript(ast.parse(python, mode="eval").body)


class Recorder:
    """Writes the code for each action. Unless the server records, it writes nothing.

    The code is written before the action, which may remove its element, and is added after it.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self._language = session.settings.codegen

    def add(self, lines: list[str]) -> None:
        """Put lines of Python into the next reply, in the chosen language."""
        for line in lines if self._language else []:
            code = in_language(line, self._language)
            statement = code if self._language == "python" else f"await {code};"
            self._session.window.code.append(statement)

    async def click(
        self, spot: Spot, button: str, modifiers: Sequence[str], times: int
    ) -> list[str]:
        """Return the code of a click."""
        options = {
            "button": None if button == "left" else button,
            "modifiers": list(modifiers) if spot.element else None,
            "click_count": times if times > 1 else None,
        }
        return await self._mouse_call(spot, "click", "click", options)

    async def hover(self, spot: Spot) -> list[str]:
        """Return the code that moves the mouse to a spot."""
        return await self._mouse_call(spot, "hover", "move", {})

    async def drag(self, start: Spot, end: Spot) -> list[str]:
        """Return the code of a drag."""
        if not self._language:
            return []
        return [
            *await self.hover(start),
            "page.mouse.down()",
            *await self.hover(end),
            "page.mouse.up()",
        ]

    def keyboard(self, method: str, text: str) -> list[str]:
        """Return the code that sends keys to whatever has the focus."""
        return [f"page.keyboard.{method}({text!r})"]

    def hide_password(self, state: FieldState, text: str) -> str:
        """Return the text for a field's code. The name of a secret is no password."""
        is_password = state.role == "password" and text not in self._session.settings.secrets
        return MASK if is_password else text

    async def set_value(
        self, field: Element, state: FieldState, text: str, *, slowly: bool = False
    ) -> list[str]:
        """Return the code that gives a field a value."""
        if not self._language:
            return []
        if state.kind == "select":
            return await self.select(field, [text])
        locator, text = await locator_of(field), self.hide_password(state, text)
        if state.kind == "toggle":
            return [f"{locator}.set_checked({text.strip().lower() in TRUE_WORDS})"]
        if slowly or state.kind in ("keys", "segment"):
            return [f"{locator}.press_sequentially({text!r})"]
        if state.kind == "editor":
            return [f"{locator}.press('ControlOrMeta+a')", *self.keyboard("insert_text", text)]
        return [f"{locator}.fill({text!r})"]

    async def select(self, element: Element, values: list[str]) -> list[str]:
        """Return the code that chooses options."""
        if not self._language:
            return []
        locator = await locator_of(element)
        if (await state_of(element)).tag == "select":
            return [f"{locator}.select_option({values!r})"]
        options = [f"page.get_by_role('option', name={value!r}).first.click()" for value in values]
        return [f"{locator}.click()", *options]

    async def _mouse_call(
        self, spot: Spot, locator_method: str, mouse_method: str, options: Mapping[str, object]
    ) -> list[str]:
        """Return a call on a spot's locator or, for a point in the viewport, on the mouse."""
        if not self._language:
            return []
        arguments = [f"{name}={value!r}" for name, value in options.items() if value]
        if spot.element is None:
            x, y = await point_in_viewport(spot.page, spot.offsets or ("50%", "50%"))
            return [f"page.mouse.{mouse_method}({', '.join([f'{x:g}', f'{y:g}', *arguments])})"]
        if spot.offsets:
            x, y = await run_in_page(spot.element, "offsetsInPixels", spot.offsets)
            arguments.append(f"position={{'x': {x:g}, 'y': {y:g}}}")
        return [f"{await locator_of(spot.element)}.{locator_method}({', '.join(arguments)})"]


def _as_typescript(node: ast.expr) -> str:
    """Translate a chain of calls on Playwright's Python API."""
    match node:
        case ast.Call(
            func=ast.Attribute(value=ast.Name(id="re")), args=[ast.Constant() as source, *flags]
        ):
            pattern = re.sub(r"(?<!\\)/", r"\\/", str(source.value))
            return f"/{pattern}/{'i' if flags else ''}"
        case ast.Call():
            arguments = [_as_typescript(argument) for argument in node.args]
            if node.keywords:
                arguments.append(_as_object({str(one.arg): one.value for one in node.keywords}))
            return f"{_as_typescript(node.func)}({', '.join(arguments)})"
        case ast.Attribute():
            call = "()" if node.attr in _PROPERTIES_THAT_BECOME_METHODS else ""
            return f"{_as_typescript(node.value)}.{_camel_case(node.attr)}{call}"
        case ast.Dict():
            names = [ast.literal_eval(key) for key in node.keys if key]
            return _as_object(dict(zip(names, node.values, strict=True)))
        case ast.Name():
            return node.id
        case _:
            return json.dumps(ast.literal_eval(node), ensure_ascii=False)


def _as_object(entries: dict[str, ast.expr]) -> str:
    pairs = [f"{_camel_case(name)}: {_as_typescript(value)}" for name, value in entries.items()]
    return f"{{ {', '.join(pairs)} }}"


def _camel_case(name: str) -> str:
    return re.sub("_(.)", lambda match: match[1].upper(), name)
