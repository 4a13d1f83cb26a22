"""Finds a browser on this machine, or installs Playwright's."""

import os
import shlex
import shutil
import subprocess
import sys

import anyio
from anyio.streams.text import TextReceiveStream

from handrail_core import UnavailableError, current_call

# Commands on PATH, then where installers put them: desktop hosts give us a bare PATH.
_PLACES = {
    "chrome": (
        "google-chrome",
        "google-chrome-stable",
        "/opt/google/chrome/chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"%PROGRAMFILES%\Google\Chrome\Application\chrome.exe",
        r"%PROGRAMFILES(X86)%\Google\Chrome\Application\chrome.exe",
        r"%LOCALAPPDATA%\Google\Chrome\Application\chrome.exe",
    ),
    "msedge": (
        "microsoft-edge",
        "/opt/microsoft/msedge/msedge",
        "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
        r"%PROGRAMFILES(X86)%\Microsoft\Edge\Application\msedge.exe",
        r"%PROGRAMFILES%\Microsoft\Edge\Application\msedge.exe",
    ),
    "chromium": (
        "chromium",
        "chromium-browser",
        "/usr/bin/chromium",
        "/snap/bin/chromium",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
    ),
}
BROWSERS = tuple(_PLACES)

_INSTALL = (sys.executable, "-m", "playwright", "install", "--no-shell", "chromium")


def find_installed(browser: str | None) -> str | None:
    places = [place for name in ([browser] if browser else _PLACES) for place in _PLACES[name]]
    return next(filter(None, (shutil.which(os.path.expandvars(place)) for place in places)), None)


async def find_or_install(browser: str | None, playwrights_own: str) -> str:
    if found := find_installed(browser):
        return found
    if browser not in (None, "chromium"):
        hint = "Leave --browser out, or give --executable-path."
        raise UnavailableError(f"{browser} is not installed.", hint)
    if not await anyio.Path(playwrights_own).exists():
        await _install()
    return playwrights_own


async def _install() -> None:
    call = current_call()
    call.status = "Installing Chromium, once"
    async with await anyio.open_process(
        _INSTALL, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
    ) as installer:
        if installer.stdout:
            async for output in TextReceiveStream(installer.stdout, errors="replace"):
                if lines := output.strip().splitlines():
                    call.status = f"Installing Chromium: {lines[-1].strip('|■ ')[:100]}"
    call.status = None
    if installer.returncode:
        raise UnavailableError(
            "no Chrome, Edge or Chromium was found, and Playwright's could not be downloaded.",
            f"Install one, or give --executable-path, or run: {shlex.join(_INSTALL)}",
        )
