"""Each server behind the same few verbs. Every verb returns what a model would have to read."""

import json
import platform
import re
import shlex
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from benchmarks.installs import npm, ours
from benchmarks.session import Session
from handrail_browser.launch.executables import find_installed

_PLAYWRIGHT_MCP = "@playwright/mcp@0.0.88"
_AGENT_BROWSER = "agent-browser@0.41"


class Handrail:
    name = "Handrail"

    def __init__(self, session):
        self.session = session
        self.call = session.call
        self.request = session.request
        self.tool_list = session.tool_list

    def go(self, url):
        return self.call("browser_navigate", url=url)

    def open(self, url):
        """Go there, and get enough to act on."""
        return self.go(url)

    def read(self, url):
        """Go there, and get all of its text."""
        return self.open(url)

    def snapshot(self):
        parts = [self.call("browser_snapshot")]
        while more := re.search(r"offset=(\d+)\.\]\Z", parts[-1]):
            parts.append(self.call("browser_snapshot", offset=int(more[1])))
        return "\n".join(parts)

    def result(self, **_):
        """What it takes beyond the actions' replies to see the controls, or the `text` too."""
        return ""

    def reveal(self, _):
        """What it takes before an element far down the page can be clicked."""
        return ""

    def click(self, target):
        return self.call("browser_click", target=target)

    def enter(self, target, text):
        return self.call("browser_type", target=target, text=text, submit=True)

    def fill(self, fields):
        named = [
            dict(zip(("target", "type", "value"), one, strict=True), name="") for one in fields
        ]
        return self.call("browser_fill_form", fields=named)

    def evaluate(self, function):
        return self.call("browser_evaluate", function=function)


class PlaywrightMcp(Handrail):
    """Its replies point to a snapshot in a file, so each look takes a call."""

    name = "Playwright MCP"

    def open(self, url):
        return self.go(url) + self.snapshot()

    def snapshot(self):
        return self.call("browser_snapshot")

    def result(self, **_):
        return self.snapshot()


class AgentBrowser(Handrail):
    """A look at its controls alone, which is its default, serves where no text is needed."""

    name = "agent-browser"

    def go(self, url):
        return self.call("agent_browser_open", url=url)

    def open(self, url):
        return self.go(url) + self.call("agent_browser_snapshot")

    def read(self, url):
        return self.go(url) + self.snapshot()

    def snapshot(self):
        return self.call("agent_browser_snapshot", interactive=False)

    def result(self, *, text):
        return self.call("agent_browser_snapshot", interactive=not text)

    def reveal(self, target):
        return self.evaluate(f"() => document.querySelector({json.dumps(target)}).scrollIntoView()")

    def click(self, target):
        return self.call("agent_browser_click", selector=target)

    def enter(self, target, text):
        filled = self.call("agent_browser_fill", selector=target, text=text)
        return filled + self.call("agent_browser_press", key="Enter")

    def fill(self, fields):
        return "\n".join(self._fill(*field) for field in fields)

    def _fill(self, target, kind, value):
        if kind == "textbox":
            return self.call("agent_browser_fill", selector=target, text=value)
        if kind == "combobox":
            return self.call("agent_browser_select", selector=target, values=[value])
        return self.call("agent_browser_check", selector=target)

    def evaluate(self, function):
        return self.call("agent_browser_eval", script=f"({function})()")


class BarePlaywright:
    """No server, proxy, settling or controls: the least that reading a page can take."""

    def __init__(self, tab):
        self._tab = tab

    def read(self, url):
        self._tab.goto(url)
        return self._tab.evaluate("document.body.innerText")


def install():
    """Install every contender now, for a suite that runs them without a network."""
    ours("browser")
    npm(_PLAYWRIGHT_MCP)
    npm(_AGENT_BROWSER)


def offline_browser(folder):
    """The installed browser, unable to look a name up: no contender's can then leave loopback."""
    if not (browser := find_installed(None)):
        sys.exit("This suite needs Chrome, Edge or Chromium.")
    flag = shlex.quote("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    wrapper = folder / "chromium"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.quote(browser)} "$@" {flag}\n')
    wrapper.chmod(0o755)
    return wrapper


@contextmanager
def handrail(folder, *args):
    command = ours("browser") / "mcp-server-browser"
    with Session(command, "--executable-path", offline_browser(folder), *args) as session:
        yield Handrail(session)


@contextmanager
def playwright_mcp(folder, *args):
    options = {"executablePath": str(offline_browser(folder)), "chromiumSandbox": False}
    config = folder / "playwright-mcp.json"
    config.write_text(json.dumps({"browser": {"launchOptions": options}}))
    cli = npm(_PLAYWRIGHT_MCP) / "@playwright/mcp/cli.js"
    flags = "--headless", "--isolated", "--config", config, *args
    with Session("node", cli, *flags, cwd=folder) as session:
        yield PlaywrightMcp(session)
        session.call("browser_close")


@contextmanager
def bare_playwright(folder):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=offline_browser(folder))
        yield BarePlaywright(browser.new_page())


@contextmanager
def agent_browser(folder):
    machine = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), platform.machine())
    command = npm(_AGENT_BROWSER) / f"agent-browser/bin/agent-browser-{sys.platform}-{machine}"
    env = {
        "AGENT_BROWSER_EXECUTABLE_PATH": str(offline_browser(folder)),
        "AGENT_BROWSER_NO_VERSION_CHECK": "1",
        "AGENT_BROWSER_IDLE_TIMEOUT_MS": "300000",
        "DO_NOT_TRACK": "1",
        "HOME": str(folder),
    }
    with Session(command, "mcp", env=env, cwd=folder) as session:
        try:
            yield AgentBrowser(session)
        finally:
            session.call("agent_browser_close")  # its daemon would outlive it
