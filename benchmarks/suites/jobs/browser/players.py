"""Turns the steps of a play into the fewest and cheapest calls that each server allows."""

import json
import re
from dataclasses import dataclass
from enum import Enum
from itertools import groupby

_EDITOR_DELAY_MS = 300
"""Wagtail's editor stores its text after a pause. A side that goes on at once loses the text."""
_SLIDE_MS = 300
_FIELD_VERBS = "fill", "rewrite", "choose"


@dataclass(frozen=True)
class Step:
    """Something to do to the control with an ARIA role and a name."""

    verb: str
    """open, click, fill, rewrite (rich text), choose (a `<select>`) or pick (a drawn one)."""
    role: str
    name: str
    value: str = ""
    is_last: bool = False
    """Whether it is the last such control on the page. Otherwise it is the first."""
    leaves: bool = False
    """Whether another page follows, which ends the refs of this one."""
    comes_late: bool = False
    """Whether a script draws the control, so that a side which does not wait must be told to."""
    slides_in: bool = False
    """Whether such a side must also wait for the control to come into view."""
    needs_script: bool = False
    """Whether agent-browser's click on this link has no effect, so that a script must click it."""


def follow(name, role="link"):
    return Step("click", role, name, leaves=True)


def submit(name):
    return follow(name, "button")


def click(name, role="button"):
    return Step("click", role, name)


def fill(name, value, role="textbox"):
    return Step("fill", role, name, value)


def choose(name, value):
    return Step("choose", "combobox", name, value)


class Look(Enum):
    """What the model must learn from the page that a turn ends on. No side reads more."""

    NOTHING = "only that the steps were done"
    ROWS = "the rows that have a word"
    LABELS = "the words of links, buttons and labels"
    CONTROLS = "controls that have no visible words"
    TEXT = "facts in the text"


class Player:
    """One side of a play. It refuses a step whose words no reply has shown."""

    def __init__(self, conversation, task):
        self._conversation = conversation
        self._known = task
        self._page = ""  # the replies since the last step that left a page

    def open(self, url, look=Look.LABELS):
        self.do(Step("open", "", "", url, leaves=True), look=look)

    def do(self, *steps, look=Look.LABELS, about=""):
        """One turn. `about` is a word in the rows or lines that are wanted of its last page."""
        self.has_seen(about, *(step.name for step in steps))
        targets = []
        for step in steps:
            targets.append(step.value if step.verb == "open" else self._target(step))
            if step.leaves:
                self._page = ""
        calls = self.calls(list(zip(steps, targets, strict=True)), look, about)
        reply = "\n".join(self._conversation.turn(calls))
        self._known += reply
        self._page += reply

    def has_seen(self, *facts):
        for fact in facts:
            assert str(fact).casefold() in self._known.casefold(), (type(self).__name__, fact)

    def _target(self, step):
        refs = self.refs(step, self._page)
        return refs[-1 if step.is_last else 0] if refs else self.selector(step)

    def refs(self, step, page):
        """The refs that a page in the peers' form gives for a step."""
        name = rf' "[^"\w]*{re.escape(step.name)}[^"]*"' if step.name else ""
        return re.findall(rf"- '?{step.role}{name}.*?\bref=(\w+)", page)

    def selector(self, step):
        name = f", {{ name: {step.name!r} }}" if step.name else ""
        return f"getByRole('{step.role}'{name}).{'last' if step.is_last else 'first'}()"


class PlaywrightSnapshots(Player):
    """Playwright MCP as its descriptions advise: a snapshot, then a call for each action."""

    def calls(self, steps, look, about):
        calls = []
        for is_field, group in groupby(steps, lambda pair: pair[0].verb in _FIELD_VERBS):
            if is_field:
                calls.append(("browser_fill_form", {"fields": [self.field(*one) for one in group]}))
            else:
                calls += [call for one in group for call in self.action(*one)]
        return [*calls, *self.look(look, about)]

    def field(self, step, target):
        kind = "combobox" if step.verb == "choose" else "textbox"
        return {"target": target, "name": step.name, "type": kind, "value": step.value}

    def action(self, step, target):
        if step.verb == "open":
            return [("browser_navigate", {"url": target})]
        calls = [("browser_click", {"target": target})]
        if step.verb == "pick":
            calls.append(("browser_click", {"target": self.selector(click(step.value, "option"))}))
        return calls

    def look(self, look, about):
        if look is Look.ROWS:
            return [("browser_find", {"text": about})]
        return [] if look is Look.NOTHING else [("browser_snapshot", {})]


class Handrail(PlaywrightSnapshots):
    """One call for each turn. Its reply has the page."""

    def calls(self, steps, look, about):
        calls = super().calls(steps, look, about)
        if len(calls) == 1:
            return calls
        listed = [
            {"tool": tool.removeprefix("browser_"), "arguments": given} for tool, given in calls
        ]
        return [("browser_steps", {"steps": listed})]

    def field(self, step, target):
        return {"target": target, "value": step.value}

    def action(self, step, target):
        if step.verb == "pick":
            return [("browser_select_option", {"target": target, "values": [step.value]})]
        return super().action(step, target)

    def look(self, _look, about):
        """A search as the last step takes the place of the whole page."""
        return [("browser_find", {"text": about})] if about else []

    def selector(self, step):
        """A control that is not on this page is named by its words, if all of them are known."""
        if not step.name or step.comes_late:
            return super().selector(step)
        return f"button: {step.name}" if step.role == "button" else step.name

    def refs(self, step, page):
        roles = {"link": "link|(?=.)", "textbox": "textbox|password", "spinbutton": "number"}
        role = roles.get(step.role, step.role)
        return re.findall(rf"\[(e\d+) (?:{role})(?:[a-z ]*: )?(?:#+ )?{re.escape(step.name)}", page)


class PlaywrightScripts(Player):
    """One script for each turn, by `browser_run_code_unsafe`. It reads bare text where it can."""

    def calls(self, steps, look, about):
        lines = [self._line(*one) for one in steps]
        if steps[-1][0].leaves and steps[-1][0].verb != "open":
            lines.append("await page.waitForLoadState()")
        reading = {
            Look.NOTHING: "title()",
            Look.ROWS: f"getByRole('row').filter({{ hasText: {about!r} }}).allInnerTexts()",
            Look.CONTROLS: "ariaSnapshot()",
        }
        lines.append("return page." + reading.get(look, "innerText('body')"))
        return [("browser_run_code_unsafe", {"code": f"async page => {{{'; '.join(lines)}}}"})]

    def refs(self, step, page):  # noqa: ARG002
        return []

    def _line(self, step, target):
        value = repr(step.value)
        return {
            "open": f"await page.goto({value})",
            "click": f"await page.{target}.click()",
            "fill": f"await page.{target}.fill({value})",
            "rewrite": f"await page.{target}.fill({value});"
            f" await page.waitForTimeout({_EDITOR_DELAY_MS})",
            "choose": f"await page.{target}.selectOption({value})",
            "pick": f"await page.{target}.click();"
            f" await page.getByRole('option', {{ name: {value} }}).click()",
        }[step.verb]


class AgentBrowser(Player):
    """A call for each action, then its list of controls or the bare text."""

    def calls(self, steps, look, about):
        calls = []
        for step, target in steps:
            if step.comes_late:
                calls.append(("wait_for_text", {"text": step.name}))
            if step.slides_in:
                calls.append(("wait_ms", {"ms": _SLIDE_MS}))
            calls += self._action(step, target)
            if step.leaves and step.verb != "open":
                state = "networkidle" if step.needs_script else "load"
                calls.append(("wait_for_load", {"state": state}))
        if look is Look.TEXT:
            calls.append(("get_text", {"selector": "body"}))
        elif look is Look.ROWS:
            rows = "[...document.querySelectorAll('tr')].map(row => row.innerText)"
            calls.append(("eval", {"script": f"{rows}.filter(text => /{about}/i.test(text))"}))
        elif look is not Look.NOTHING:
            calls.append(("snapshot", {}))
        return [(f"agent_browser_{tool}", arguments) for tool, arguments in calls]

    def refs(self, step, page):
        return [f"@{ref}" for ref in super().refs(step, page)]

    def selector(self, step):
        """It takes no role locators."""
        is_clicked = step.role in ("link", "button")
        control = "*[self::a or self::button]" if is_clicked else f"*[@role='{step.role}']"
        words = f"[contains(normalize-space(), {json.dumps(step.name)})]" if step.name else ""
        return f"xpath=(//{control}{words})[{'last()' if step.is_last else 1}]"

    def _action(self, step, target):
        if step.needs_script:
            link = f"[...document.links].find(a => a.innerText == {step.name!r})"
            return [("eval", {"script": f"{link}.click()"})]
        option = self.selector(click(step.value, "option"))
        return {
            "open": [("open", {"url": step.value})],
            "click": [("click", {"selector": target})],
            "fill": [("fill", {"selector": target, "text": step.value})],
            "rewrite": [  # Its `fill` does not empty a rich-text editor.
                ("click", {"selector": target}),
                ("press", {"key": "Control+a"}),
                ("type", {"selector": target, "text": step.value}),
                ("wait_ms", {"ms": _EDITOR_DELAY_MS}),
            ],
            "choose": [("select", {"selector": target, "values": [step.value]})],
            "pick": [("click", {"selector": target}), ("click", {"selector": option})],
        }[step.verb]
