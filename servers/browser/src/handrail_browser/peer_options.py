"""Playwright MCP's configuration file, and those of its flags that this server does not have."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

_OWN_BROWSER = "To use your own signed-in browser, give --user-data-dir or --cdp-endpoint."
_ALWAYS = "Leave it out: this server always works so."

REFUSED_FLAGS = {
    "--allow-unrestricted-file-access": "Name folders with --upload-dir; serve pages on localhost.",
    "--allowed-hosts": "Use --http-hosts.",
    "--background": _OWN_BROWSER,
    "--bind": "Start a Playwright server yourself, and give --playwright-endpoint.",
    "--cdp-timeout": "Leave it out: attaching gets 30 s, and is tried again at each call.",
    "--close-tabs-on-disconnect": _OWN_BROWSER,
    "--console-level": "Replies show errors, and browser_console_messages takes a level.",
    "--extension": _OWN_BROWSER,
    "--file-paths": "Leave it out: paths are always absolute.",
    "--idle-timeout": "Over HTTP use --session-idle. Over stdio a page is kept until it is closed.",
    "--ignore-roots": _ALWAYS,
    "--image-responses": "To get no pictures, use --exclude-tools browser_take_screenshot.",
    "--init-page": "No code runs on the host. Use --init-script, or contextOptions in --config.",
    "--no-tab-group": _OWN_BROWSER,
    "--no-webmcp": _ALWAYS,
    "--output-max-size": "Leave it out: saved files are never deleted.",
    "--profile-dir-name": _OWN_BROWSER,
    "--redact-url-params": "Name the values to mask with --secrets.",
    "--resume-session": _OWN_BROWSER,
    "--save-session": "Use --audit-log for the calls, or --save-trace for the pages.",
    "--save-video": "Use --save-trace, which has a film strip.",
    "--session-color": _OWN_BROWSER,
    "--session-name": _OWN_BROWSER,
    "--shared-browser-context": "Callers that share a token share a session.",
    "--snapshot-boxes": "browser_snapshot takes boxes=true.",
    "--snapshot-mode": "Leave it out: an action returns only what changed.",
    "--vision": "Use --caps vision.",
}
"""What to use instead of each flag."""

# Each key of the file, and the parameter of our command that it is the default of.
_PARAMETERS_BY_KEY = {
    "browser.browserName": "browser",
    "browser.cdpEndpoint": "cdp_endpoint",
    "browser.cdpHeaders": "cdp_header",
    "browser.contextOptions.extraHTTPHeaders": "extra_header",
    "browser.contextOptions.ignoreHTTPSErrors": "ignore_https_errors",
    "browser.contextOptions.permissions": "grant_permissions",
    "browser.contextOptions.storageState": "storage_state",
    "browser.contextOptions.userAgent": "user_agent",
    "browser.contextOptions.viewport": "viewport_size",
    "browser.initScript": "init_script",
    "browser.isolated": "isolated",
    "browser.launchOptions.channel": "browser",
    "browser.launchOptions.executablePath": "executable_path",
    "browser.launchOptions.proxy.bypass": "proxy_bypass",
    "browser.launchOptions.proxy.server": "proxy_server",
    "browser.remoteEndpoint": "playwright_endpoint",
    "browser.userDataDir": "user_data_dir",
    "capabilities": "caps",
    "codegen": "codegen",
    "network.allowedOrigins": "allowed_origins",
    "network.blockedOrigins": "blocked_origins",
    "outputDir": "output_dir",
    "saveTrace": "save_trace",
    "server.allowedHosts": "http_hosts",
    "server.host": "host",
    "server.port": "port",
    "testIdAttribute": "test_id_attribute",
    "timeouts.action": "timeout_action",
    "timeouts.navigation": "timeout_navigation",
    "timeouts.settle": "timeout_settle",
}
# The same for the keys that say the opposite of our parameter.
_OPPOSITES_BY_KEY = {
    "browser.launchOptions.chromiumSandbox": "no_sandbox",
    "browser.launchOptions.headless": "headed",
}
# The options of a context that are passed on as they are, with Playwright's Python names.
_CONTEXT_OPTIONS = {
    "bypassCSP": "bypass_csp",
    "colorScheme": "color_scheme",
    "deviceScaleFactor": "device_scale_factor",
    "geolocation": "geolocation",
    "hasTouch": "has_touch",
    "httpCredentials": "http_credentials",
    "isMobile": "is_mobile",
    "locale": "locale",
    "reducedMotion": "reduced_motion",
    "serviceWorkers": "service_workers",
    "timezoneId": "timezone_id",
}
_CONTEXT_PREFIX = "browser.contextOptions."
_SECTIONS = (
    *("browser", "browser.contextOptions", "browser.launchOptions", "browser.launchOptions.proxy"),
    *("console", "network", "server", "snapshot", "timeouts"),
)
_FLAGS_BY_REFUSED_KEY = {
    "allowUnrestrictedFileAccess": "--allow-unrestricted-file-access",
    "browser.initPage": "--init-page",
    "console.level": "--console-level",
    "extension": "--extension",
    "imageResponses": "--image-responses",
    "redactUrlParams": "--redact-url-params",
    "saveSession": "--save-session",
    "sharedBrowserContext": "--shared-browser-context",
    "snapshot.boxes": "--snapshot-boxes",
    "snapshot.mode": "--snapshot-mode",
    "timeouts.idle": "--idle-timeout",
}


def adapt(command: click.Command) -> click.Command:
    """Make a command read Playwright MCP's variables too, and refuse the flags that it lacks."""
    for flag, instead in REFUSED_FLAGS.items():
        command.params.append(_refused_option(flag, instead))
    command.context_settings["auto_envvar_prefix"] = "PLAYWRIGHT_MCP"
    return command


def read_config(context: click.Context, _: click.Parameter, file: Path | None) -> dict[str, Any]:
    """Make a file's settings the command's defaults. Return those that no option stands for."""
    extras: dict[str, Any] = {"context_options": {}, "secrets": {}}
    if file is None:
        return extras
    try:
        config = json.loads(file.read_bytes())
        entries = list(_entries(config))
    except (ValueError, AttributeError) as error:
        raise click.BadParameter(f"it is not a JSON object: {error}.") from error
    defaults: dict[str, Any] = {}
    for key, value in entries:
        if key in _PARAMETERS_BY_KEY:
            defaults[_PARAMETERS_BY_KEY[key]] = _as_option_value(key, value)
        elif key in _OPPOSITES_BY_KEY:
            defaults[_OPPOSITES_BY_KEY[key]] = not value
        elif name := _CONTEXT_OPTIONS.get(key.removeprefix(_CONTEXT_PREFIX)):
            extras["context_options"][name] = value
        elif key == "secrets" and isinstance(value, dict):
            extras["secrets"] = {name: str(secret) for name, secret in value.items()}
        elif key != "$schema":
            instead = REFUSED_FLAGS.get(_FLAGS_BY_REFUSED_KEY.get(key, ""))
            raise click.BadParameter(
                f"{key} is not supported. {instead or 'Remove it; --help lists what can be set.'}"
            )
    if "port" in defaults:
        defaults["transport"] = "http"
    context.default_map = defaults
    return extras


def _entries(section: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each setting of a file under its dotted key."""
    for name, value in section.items():
        if prefix + name in _SECTIONS:
            yield from _entries(value, f"{prefix}{name}.")
        elif value not in (None, []):
            yield prefix + name, value


def _as_option_value(key: str, value: Any) -> Any:
    """Write a setting as the command line would give it."""
    if key.endswith("viewport") and isinstance(value, dict):
        return f"{value.get('width')}x{value.get('height')}"
    if key.endswith("Headers") and isinstance(value, dict):
        return [f"{name}: {text}" for name, text in value.items()]
    if isinstance(value, dict):
        raise click.BadParameter(f"{key} must not be an object.")
    return [value] if key.endswith("bypass") else value


def _refused_option(flag: str, instead: str) -> click.Option:
    def refuse(_context: click.Context, _parameter: click.Parameter, value: str | None) -> None:
        if value not in (None, "false", "0"):
            raise click.UsageError(f"{flag} is not supported. {instead}")

    return click.Option(
        [flag],
        is_flag=False,
        flag_value="",
        hidden=True,
        is_eager=True,
        expose_value=False,
        callback=refuse,
    )
