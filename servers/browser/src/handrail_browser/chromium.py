"""One browser: launched or attached at first use, and again after it has died."""

from __future__ import annotations

import asyncio
import os
import tempfile
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio

from handrail_browser import driver
from handrail_browser.deadline import call_not_timed
from handrail_browser.errors import launch_failure
from handrail_browser.executables import find_or_install
from handrail_browser.network.local_side import keep_public_pages_out
from handrail_browser.settings import Settings
from handrail_core import DeniedError, InvalidInputError, UnavailableError
from handrail_core.errors import suggest

# WebRTC would otherwise send UDP, which no proxy sees.
WEBRTC_FLAG = "--webrtc-ip-handling-policy=disable_non_proxied_udp"
_NOWHERE = "nowhere.invalid"
_FLAGS = (
    WEBRTC_FLAG,
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # only the gate looks names up
    "--disable-auto-reload",
    "--disable-smooth-scrolling",
    # Chromium calls these services by itself, whatever else is turned off.
    *(
        f"--{service}=https://{_NOWHERE}/"
        for service in (
            "autofill-server-url",
            "component-updater=url-source",
            "gaia-url",
            "gcm-checkin-url",
            "google-base-url",
        )
    ),
)
_LOCAL_PROFILE = "Handrail loopback"
_DEFAULT_VIEWPORT = (1280, 720)
_START_MS = 30_000
_CLOSE_SECONDS = 5


class Chromium:
    """Hands out contexts, each of which connects only through the proxy that it is given."""

    def __init__(self, settings: Settings, *, local: bool, shared: bool) -> None:
        """A `shared` browser serves many callers, so none of them gets its default context."""
        self._settings = settings
        self._local = local
        self._lends_own_context = not (shared or settings.boundary.enforced)
        self._starting = asyncio.Lock()
        self._running = AsyncExitStack()
        self._browser: driver.Browser | None = None
        self._context_options: dict[str, Any] = {}
        self._own_context: driver.BrowserContext | None = None

    async def new_context(self, proxy: str | None, *, isolated: bool) -> driver.BrowserContext:
        """An `isolated` context has nothing of the user's profile or stored state."""
        via = _through(proxy) if proxy else {}
        with_profile = bool(self._settings.user_data_dir) and not isolated
        browser = await self.start(via if with_profile else None)
        if self._own_context and not isolated:
            return self._own_context
        state = None if isolated else self._settings.storage_state
        return await browser.new_context(**self._context_options | via, storage_state=state)

    async def has(self, context: driver.BrowserContext) -> bool:
        """Whether a context that it handed out still lives."""
        return (
            context.browser is self._browser and not context.is_closed() and await self._is_alive()
        )

    async def _is_alive(self) -> bool:
        """Asks, since no event tells of the driver's own end."""
        if self._browser:
            with suppress(driver.Error), anyio.move_on_after(_START_MS / 1000):
                await (await self._browser.new_browser_cdp_session()).detach()
                return True
        return False

    async def release(self, context: driver.BrowserContext) -> None:
        """Close a context, unless it holds the tabs of the user whose browser this is."""
        if context is not self._own_context:
            with suppress(driver.Error), anyio.move_on_after(_CLOSE_SECONDS):
                await context.close()
        else:
            await self.close()

    async def start(self, profile_options: dict[str, Any] | None = None) -> driver.Browser:
        async with self._starting:
            # A profile can only be given at launch.
            lacks_profile = profile_options is not None and not self._own_context
            if self._browser and not lacks_profile and await self._is_alive():
                return self._browser
            await self.close()
            try:
                with call_not_timed():
                    self._browser = await self._start(profile_options)
            except BaseException as error:
                await self.close()
                if isinstance(error, driver.Error):
                    raise launch_failure(error) from error
                raise
            return self._browser

    async def close(self) -> None:
        self._browser = self._own_context = None
        with suppress(driver.Error), anyio.move_on_after(2 * _CLOSE_SECONDS, shield=True):
            await self._running.aclose()

    async def _start(self, profile_options: dict[str, Any] | None) -> driver.Browser:
        # The driver takes its browsers with it: when it is stopped, and when our end of its pipe
        # closes because we were killed.
        with anyio.CancelScope(shield=True):
            try:
                playwright = await self._running.enter_async_context(driver.async_playwright())
            except Exception as error:  # a driver that exits at once raises no narrower kind
                raise UnavailableError(
                    f"Playwright's driver did not start: {error}",
                    "The server's log has its last words. On Linux it needs libatomic1.",
                ) from error
        self._context_options = _context_options(self._settings, playwright.devices)
        if self._settings.endpoint:
            return await self._attach(playwright.chromium)
        browser = await self._launch(playwright.chromium, profile_options)
        if self._local:
            await keep_public_pages_out(browser, self._settings.boundary)
        return browser

    async def _launch(
        self, chromium: driver.BrowserType, profile_options: dict[str, Any] | None
    ) -> driver.Browser:
        settings = self._settings
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # the sandbox refuses root
        options: dict[str, Any] = {
            "executable_path": settings.executable_path
            or await find_or_install(settings.browser, chromium.executable_path),
            "headless": not settings.headed,
            "chromium_sandbox": not (settings.no_sandbox or is_root),
            "args": _FLAGS,
            "env": self._environment(),
            "timeout": _START_MS,
        }
        if profile_options is None or not settings.user_data_dir:
            # What no context of ours asks for has no way out.
            return await chromium.launch(**options | _through(f"http://{_NOWHERE}"))
        folder = settings.user_data_dir / (_LOCAL_PROFILE if self._local else "")
        options |= self._context_options | profile_options
        self._own_context = context = await chromium.launch_persistent_context(folder, **options)
        self._running.push_async_callback(context.close)  # writes the profile out
        if context.browser is None:
            raise RuntimeError("Playwright gave a profile no browser.")
        return context.browser

    def _environment(self) -> dict[str, str]:
        """Ours without the server's secrets, and with somewhere to write on a read-only root."""
        environment = {name: text for name, text in os.environ.items() if name[:4] != "MCP_"}
        if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111  (there may be no home)
            scratch = tempfile.TemporaryDirectory(prefix="handrail-", ignore_cleanup_errors=True)
            home = self._running.enter_context(scratch)
            environment |= dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"), home)
        return environment

    async def _attach(self, chromium: driver.BrowserType) -> driver.Browser:
        settings = self._settings
        if settings.cdp_endpoint:
            browser = await chromium.connect_over_cdp(settings.cdp_endpoint, timeout=_START_MS)
        else:
            browser = await chromium.connect(
                str(settings.endpoint), timeout=_START_MS, launch_options={"args": [WEBRTC_FLAG]}
            )
        # This only disconnects. Without it Playwright leaves a temporary folder behind.
        self._running.push_async_callback(browser.close)
        if settings.boundary.enforced:
            devtools = await browser.new_browser_cdp_session()
            if WEBRTC_FLAG not in (await devtools.send("SystemInfo.getInfo"))["commandLine"]:
                raise DeniedError(
                    "the attached browser can send WebRTC traffic around the network policy.",
                    f"Start it with {WEBRTC_FLAG}, or pass --no-network-policy.",
                )
        if self._lends_own_context and browser.contexts:
            self._own_context = browser.contexts[0]
        return browser


async def check_start(settings: Settings) -> None:
    """Refuse at once an unknown device, or an attached browser that would not obey the policy."""
    if not settings.endpoint:
        async with driver.async_playwright() as playwright:
            _context_options(settings, playwright.devices)
        return
    browser = Chromium(settings, local=False, shared=True)
    with suppress(UnavailableError):  # it may be up by the first call, and is checked then
        await browser.start()
    await browser.close()


def _through(proxy: str) -> dict[str, Any]:
    """Unless told, Chromium goes around a proxy for loopback and link-local addresses."""
    return {"proxy": {"server": proxy, "bypass": "<-loopback>"}}


def _context_options(settings: Settings, devices: dict[str, Any]) -> dict[str, Any]:
    width, height = settings.viewport_size or _DEFAULT_VIEWPORT
    viewport = {"viewport": {"width": width, "height": height}}
    options: dict[str, Any] = {"ignore_https_errors": settings.ignore_https_errors} | viewport
    if settings.device:
        by_name = {name.lower(): device for name, device in devices.items()}
        if (device := by_name.get(settings.device.lower())) is None:
            problem = f"there is no device named {settings.device!r}."
            raise InvalidInputError(problem, suggest(settings.device, devices))
        options |= device | (viewport if settings.viewport_size else {})
        options.pop("default_browser_type", None)
    if settings.user_agent:
        options["user_agent"] = settings.user_agent
    return options
