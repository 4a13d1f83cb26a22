"""Finds a browser on this machine, or installs Playwright's."""

import os
import shlex
import shutil
import subprocess
import sys

import anyio
from anyio.streams.text import TextReceiveStream

from handrail_core import UnavailableError, current_call

# Commands on PATH come first. Installers' folders follow, as desktop apps give us a minimal PATH.
_LOCATIONS = {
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
BROWSERS = tuple(_LOCATIONS)

_INSTALL_COMMAND = (sys.executable, "-m", "playwright", "install", "--no-shell", "chromium")
_MAX_STATUS_CHARS = 100


def find_installed(browser: str | None) -> str | None:
    """Return the path of the named browser or, with no name, of the first one that is found."""
    names = [browser] if browser else BROWSERS
    for name in names:
        for location in _LOCATIONS[name]:
            for candidate in _candidates(location):
                if path := shutil.which(candidate):
                    return path
    return None


def _candidates(location: str) -> list[str]:
    """Return the paths that a location stands for on this machine."""
    if location.startswith("/Applications/"):  # or installed for one user
        return [location, os.path.expanduser(f"~{location}")]  # noqa: PTH111
    # Many apps that start servers pass on SYSTEMDRIVE, but not the variables for programs' folders.
    usual = location.replace("%PROGRAMFILES(X86)%", r"%SYSTEMDRIVE%\Program Files (x86)")
    usual = usual.replace("%PROGRAMFILES%", r"%SYSTEMDRIVE%\Program Files")
    return [os.path.expandvars(location), os.path.expandvars(usual)]


async def find_or_install(browser: str | None, playwright_chromium: str) -> str:
    """Return the path of an installed browser. If there is none, install Playwright's Chromium."""
    if path := find_installed(browser):
        return path
    if browser not in (None, "chromium"):
        hint = "Leave --browser out, or give --executable-path."
        raise UnavailableError(f"{browser} is not installed.", hint)
    if not await anyio.Path(playwright_chromium).exists():
        await _install_chromium()
    return playwright_chromium


async def _install_chromium() -> None:
    """Run Playwright's installer, and report its progress as the call's status."""
    call = current_call()
    call.status = "Installing Chromium, once"
    async with await anyio.open_process(
        _INSTALL_COMMAND, stdin=subprocess.DEVNULL, stderr=subprocess.STDOUT
    ) as installer:
        if installer.stdout:
            async for output in TextReceiveStream(installer.stdout, errors="replace"):
                if lines := output.strip().splitlines():
                    without_progress_bar = lines[-1].strip("|■ ")
                    call.status = f"Installing Chromium: {without_progress_bar[:_MAX_STATUS_CHARS]}"
    call.status = None
    if installer.returncode:
        raise UnavailableError(
            "no Chrome, Edge or Chromium was found, and Playwright's could not be downloaded.",
            f"Install one, or give --executable-path, or run: {shlex.join(_INSTALL_COMMAND)}",
        )
