"""One browser. It is launched or attached at first use, and again after it has died."""

from __future__ import annotations

import os
import tempfile
from contextlib import AsyncExitStack, suppress
from typing import Any

import anyio

from handrail_browser import driver
from handrail_browser.deadline import deadline_paused
from handrail_browser.dom.bundle import SELECTOR_ENGINE, SELECTOR_ENGINE_SCRIPT
from handrail_browser.errors import translate_launch_error
from handrail_browser.launch.executables import find_or_install
from handrail_browser.network.gate import Gate
from handrail_browser.network.local_hosts import LocalHosts
from handrail_browser.settings import Settings
from handrail_core import DeniedError, InvalidInputError, UnavailableError
from handrail_core.errors import suggest

# Without this flag WebRTC sends UDP, which no proxy sees.
WEBRTC_FLAG = "--webrtc-ip-handling-policy=disable_non_proxied_udp"
_NOWHERE = "nowhere.invalid"
_FLAGS = (
    WEBRTC_FLAG,
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # Only our proxy looks names up.
    "--disable-auto-reload",
    "--disable-smooth-scrolling",
    # Chromium calls these services by itself, whatever else is turned off.
    f"--autofill-server-url=https://{_NOWHERE}/",
    f"--component-updater=url-source=https://{_NOWHERE}/",
    f"--gaia-url=https://{_NOWHERE}/",
    f"--gcm-checkin-url=https://{_NOWHERE}/",
    f"--google-base-url=https://{_NOWHERE}/",
)
_DEFAULT_VIEWPORT = (1280, 720)
_START_SECONDS = 30
_START_MS = _START_SECONDS * 1000
_ANSWER_SECONDS = 4
_FIRST_CLOSE_SECONDS = 0.5
_CLOSE_CONTEXT_SECONDS = 5
_CLOSE_BROWSER_SECONDS = 10


class Chromium:
    """Makes browser contexts, each of which connects only through the proxy that it is given."""

    def __init__(self, settings: Settings, *, shared: bool) -> None:
        """Prepare a browser. Nothing is started yet.

        A `shared` browser serves many callers, so none of them gets its default context.
        """
        self._settings = settings
        local_policy = settings.boundary.local_policy
        self.gate = Gate(LocalHosts(local_policy)) if local_policy else None
        self._may_use_attached_context = not (shared or settings.boundary.enforced)
        self._start_lock = anyio.Lock()
        self._cleanup = AsyncExitStack()
        self._browser: driver.Browser | None = None
        self._is_silent = False
        """Whether the browser has stopped answering, although its process has not ended."""
        self._context_options: dict[str, Any] = {}
        self._user_context: driver.BrowserContext | None = None
        """The context with the user's own data: a profile's, or an attached browser's default."""

    async def new_context(self, proxy_url: str | None, *, isolated: bool) -> driver.BrowserContext:
        """Return a context. An `isolated` one has nothing of the user's profile or stored state."""
        proxy_options = _proxy_options(proxy_url) if proxy_url else {}
        uses_profile = self._settings.user_data_dir is not None and not isolated
        browser = await self.ensure_started(proxy_options if uses_profile else None)
        if self._user_context and not isolated:
            return self._user_context
        options = self._context_options | proxy_options
        state = None if isolated else self._settings.storage_state
        return await browser.new_context(**options, storage_state=state)

    async def is_context_alive(self, context: driver.BrowserContext) -> bool:
        """Return whether a context from `new_context` can still be used."""
        if context.browser is not self._browser or context.is_closed():
            return False
        return await self._is_alive()

    async def release(self, context: driver.BrowserContext) -> None:
        """Close a context. For the user's own, stop our browser or disconnect from theirs."""
        if context is self._user_context:
            await self.close()
            return
        with suppress(*_errors_of_a_dead_driver()), anyio.move_on_after(_CLOSE_CONTEXT_SECONDS):
            await context.close()
            if self.gate and self._browser and not self._browser.contexts:
                await self.gate.reset()

    async def ensure_started(self, profile_options: dict[str, Any] | None = None) -> driver.Browser:
        """Return the running browser, and start it first if needed.

        With `profile_options`, it must have the user's profile. A profile can only be given at
        launch, so a browser without one is restarted.
        """
        async with self._start_lock:
            lacks_profile = profile_options is not None and not self._user_context
            if self._browser and not lacks_profile and await self._is_alive():
                return self._browser
            await self.close()
            try:
                with deadline_paused():
                    self._browser = await self._start(profile_options)
            except BaseException as error:
                await self.close()
                if isinstance(error, driver.Error):
                    raise translate_launch_error(error) from error
                raise
            return self._browser

    async def close(self) -> None:
        """Stop Playwright's driver, and with it the browser if we launched it."""
        browser, self._browser = self._browser, None
        self._user_context = None
        with (
            suppress(*_errors_of_a_dead_driver()),
            anyio.move_on_after(_CLOSE_BROWSER_SECONDS, shield=True),
        ):
            if browser and self._is_silent:
                # The driver kills a browser that it is told to close for the second time.
                with anyio.move_on_after(_FIRST_CLOSE_SECONDS):
                    await browser.close()
            await self._cleanup.aclose()
        self._is_silent = False

    async def _is_alive(self) -> bool:
        """Return whether the browser answers. We must ask, as no event reports a dead driver."""
        if self._browser is None or self._is_silent:
            return False
        # One wait may run out only because our own event loop was held up.
        for _ in range(2):
            try:
                with anyio.fail_after(_ANSWER_SECONDS):
                    devtools = await self._browser.new_browser_cdp_session()
                    await devtools.detach()
            except TimeoutError:
                continue
            except _errors_of_a_dead_driver():
                return False
            return True
        self._is_silent = True
        return False

    async def _start(self, profile_options: dict[str, Any] | None) -> driver.Browser:
        """Start Playwright's driver, then launch a browser or attach to one."""
        # The driver ends its browsers when it is stopped. It also does so when we are killed,
        # because our end of its pipe closes then.
        with anyio.CancelScope(shield=True):
            try:
                playwright = await self._cleanup.enter_async_context(driver.async_playwright())
            except Exception as error:  # A driver that exits at once raises a plain Exception.
                raise UnavailableError(
                    f"Playwright's driver did not start: {error}",
                    "The server's log has its output. On Linux it needs libatomic1.",
                ) from error
        await playwright.selectors.register(SELECTOR_ENGINE, SELECTOR_ENGINE_SCRIPT)
        if self._settings.test_id_attribute:
            playwright.selectors.set_test_id_attribute(self._settings.test_id_attribute)
        self._context_options = _context_options(self._settings, playwright.devices)
        if self._settings.endpoint:
            return await self._attach(playwright.chromium)
        browser = await self._launch(playwright.chromium, profile_options)
        if self.gate:
            await self.gate.attach(browser, has_profile=self._user_context is not None)
        return browser

    async def _launch(
        self, chromium: driver.BrowserType, profile_options: dict[str, Any] | None
    ) -> driver.Browser:
        """Launch a browser, with the user's profile if there are `profile_options`."""
        settings = self._settings
        executable = settings.executable_path or await find_or_install(
            settings.browser, chromium.executable_path
        )
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # The sandbox refuses root.
        options: dict[str, Any] = {
            "executable_path": executable,
            "headless": not settings.headed,
            "chromium_sandbox": not (settings.no_sandbox or is_root),
            "args": _FLAGS,
            "env": self._environment(),
            "timeout": _START_MS,
        }
        if profile_options is None or not settings.user_data_dir:
            # Traffic from outside our contexts goes to a proxy that does not exist.
            options |= _proxy_options(f"http://{_NOWHERE}")
            return await chromium.launch(**options)

        options |= self._context_options | profile_options
        context = await chromium.launch_persistent_context(settings.user_data_dir, **options)
        self._user_context = context
        self._cleanup.push_async_callback(
            self._close_unless_silent, context
        )  # It saves the profile.
        if context.browser is None:
            raise RuntimeError("Playwright opened a profile without a browser.")
        return context.browser

    async def _close_unless_silent(self, opened: driver.Browser | driver.BrowserContext) -> None:
        if not self._is_silent:
            await opened.close()

    def _environment(self) -> dict[str, str]:
        """Return our environment without the server's secrets, and with a writable home folder."""
        environment = {
            name: value for name, value in os.environ.items() if not name.startswith("MCP_")
        }
        if not os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111  (there may be no home)
            temporary = tempfile.TemporaryDirectory(prefix="handrail-", ignore_cleanup_errors=True)
            home = self._cleanup.enter_context(temporary)
            environment |= {"HOME": home, "XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": home}
        return environment

    async def _attach(self, chromium: driver.BrowserType) -> driver.Browser:
        """Connect to a browser that someone else started, and check that it obeys the policy."""
        settings = self._settings
        if settings.cdp_endpoint:
            browser = await chromium.connect_over_cdp(
                settings.cdp_endpoint, headers=settings.cdp_headers, timeout=_START_MS
            )
        else:
            browser = await chromium.connect(
                str(settings.endpoint), timeout=_START_MS, launch_options={"args": [WEBRTC_FLAG]}
            )
        # This only disconnects. Without it Playwright leaves a temporary folder behind.
        self._cleanup.push_async_callback(self._close_unless_silent, browser)
        if settings.boundary.enforced:
            devtools = await browser.new_browser_cdp_session()
            system_info = await devtools.send("SystemInfo.getInfo")
            if WEBRTC_FLAG not in system_info["commandLine"]:
                raise DeniedError(
                    "the attached browser can send WebRTC traffic around the network policy.",
                    f"Start it with {WEBRTC_FLAG}, or pass --no-network-policy.",
                )
        if self._may_use_attached_context and browser.contexts:
            self._user_context = browser.contexts[0]
            if headers := settings.context_options.get("extra_http_headers"):
                await self._user_context.set_extra_http_headers(headers)
            if permissions := settings.context_options.get("permissions"):
                await self._user_context.grant_permissions(permissions)
        return browser


async def check_settings(settings: Settings) -> None:
    """Refuse an unknown device, or an attached browser that would not obey the policy."""
    if not settings.endpoint:
        async with driver.async_playwright() as playwright:
            _context_options(settings, playwright.devices)
        return
    browser = Chromium(settings, shared=True)
    with suppress(UnavailableError):  # It may be up by the first call, and is checked then.
        await browser.ensure_started()
    await browser.close()


def _errors_of_a_dead_driver() -> tuple[type[Exception], ...]:
    """Return the errors that a request raises once Playwright's driver has died.

    Until Playwright has noticed, uvloop raises RuntimeError for the write to the closed pipe.
    """
    return driver.Error, RuntimeError


def _proxy_options(proxy_url: str) -> dict[str, Any]:
    """Return Playwright's options that send all traffic through a proxy."""
    # By default, Chromium bypasses a proxy for loopback and link-local addresses.
    return {"proxy": {"server": proxy_url, "bypass": "<-loopback>"}}


def _context_options(settings: Settings, devices: dict[str, Any]) -> dict[str, Any]:
    """Return Playwright's options for a new context: the device, viewport and user agent."""
    options: dict[str, Any] = {"ignore_https_errors": settings.ignore_https_errors}
    if settings.device:
        options |= _find_device(settings.device, devices)
        options.pop("default_browser_type", None)
    if settings.viewport_size or not settings.device:
        width, height = settings.viewport_size or _DEFAULT_VIEWPORT
        options["viewport"] = {"width": width, "height": height}
    if settings.user_agent:
        options["user_agent"] = settings.user_agent
    return options | settings.context_options


def _find_device(wanted: str, devices: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Return the options of one of Playwright's devices, by its name in any case."""
    for name, device in devices.items():
        if name.lower() == wanted.lower():
            return device
    raise InvalidInputError(f"there is no device named {wanted!r}.", suggest(wanted, devices))
