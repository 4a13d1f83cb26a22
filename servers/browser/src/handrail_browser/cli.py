"""The `mcp-server-browser` command. It turns options into settings, and builds the server."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import anyio
import click

from handrail_browser.launch.chromium import check_settings
from handrail_browser.launch.executables import BROWSERS
from handrail_browser.network.boundary import Boundary, is_on_loopback
from handrail_browser.network.upstream import UpstreamProxy
from handrail_browser.server import create_server
from handrail_browser.session.pool import SessionPool
from handrail_browser.settings import Settings
from handrail_core import DeniedError, InvalidInputError, Options, Server, option, server_command
from handrail_core.cli import split_commas
from handrail_core.sandbox.network import OriginRule

_SIZE = re.compile(r"\s*(?P<width>[1-9]\d{0,3})\s*[xX,]\s*(?P<height>[1-9]\d{0,3})\s*")
# At most one option of each group may be given.
_EXCLUSIVE_OPTIONS = (
    ("headed", "headless"),
    ("user_data_dir", "isolated"),
    ("user_data_dir", "storage_state"),
    ("user_data_dir", "cdp_endpoint", "playwright_endpoint"),
    ("executable_path", "cdp_endpoint", "playwright_endpoint"),
    ("allow_loopback", "cdp_endpoint", "playwright_endpoint"),
    ("no_network_policy", "allowed_origins"),
    ("no_network_policy", "blocked_origins"),
)


class _UserPath(click.Path):
    """A path in which we expand `~` ourselves, because hosts start the server without a shell."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(Path(value).expanduser().absolute(), param, ctx)


def _path_option(
    name: str, help_text: str, *, folder: bool, exists: bool = True, multiple: bool = False
) -> Callable[..., Any]:
    """Declare an option that takes the path of a folder or of a file."""
    path_type = _UserPath(exists=exists, file_okay=not folder, dir_okay=folder, path_type=Path)
    return option(name, type=path_type, help=help_text, multiple=multiple)


def _flag(name: str, help_text: str) -> Callable[..., Any]:
    """Declare an option that takes no value."""
    return option(name, is_flag=True, help=help_text)


def _origins_option(name: str, help_text: str) -> Callable[..., Any]:
    """Declare an option that takes a list of origins, and that may be repeated."""
    return option(name, multiple=True, metavar="ORIGINS", help=help_text)


def _parse_size(
    _context: click.Context, _parameter: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    """Read a size such as `1280x720` as a width and a height."""
    if text is None:
        return None
    size = _SIZE.fullmatch(text)
    if size is None:
        raise click.BadParameter("write it as 1280x720.")
    return int(size["width"]), int(size["height"])


@server_command("handrail-browser", writes=True)
@_origins_option("--allowed-origins", "Connect only to these origins, separated by ; or commas.")
@_origins_option("--blocked-origins", "Never connect to these origins.")
@_flag("--allow-private", "Open private address ranges, to every page.")
@_flag("--allow-loopback", "Over HTTP, let browser_navigate open loopback, as it can over stdio.")
@_flag("--share-loopback", "Open loopback to public pages too, as a sign-in flow may need.")
@option(
    "--proxy-server",
    envvar=["HTTPS_PROXY", "https_proxy"],
    metavar="URL",
    help="Your HTTP or SOCKS proxy. Also read from HTTPS_PROXY.",
)
@option(
    "--proxy-bypass",
    envvar=["NO_PROXY", "no_proxy"],
    multiple=True,
    callback=split_commas,
    metavar="DOMAINS",
    help="Domains that bypass your proxy. Also read from NO_PROXY.",
)
@_flag("--no-network-policy", "Use an attached browser that cannot obey the network policy.")
@_flag("--ignore-https-errors", "Accept any certificate.")
@option("--browser", type=click.Choice(BROWSERS), help="The browser to look for. By default, any.")
@_path_option("--executable-path", "The Chrome, Edge or Chromium to start.", folder=False)
@option("--cdp-endpoint", metavar="URL", help="Attach to a running browser by its DevTools URL.")
@option(
    "--playwright-endpoint",
    "--endpoint",
    "playwright_endpoint",
    metavar="URL",
    help="Attach to a Playwright server.",
)
@_flag("--headed", "Show the browser's window.")
@_flag("--headless", "Hide the browser's window. This is the default.")
@_flag("--no-sandbox", "Turn Chromium's own sandbox off, where a container does not allow it.")
@_flag("--isolated", "Keep no profile. This is the default.")
@_path_option("--user-data-dir", "Keep the profile in this folder.", folder=True, exists=False)
@_path_option(
    "--storage-state", "Start with the cookies and storage of this Playwright file.", folder=False
)
@option(
    "--viewport-size",
    callback=_parse_size,
    metavar="WxH",
    help="The size of the viewport. By default, 1280x720.",
)
@option("--device", metavar="NAME", help='A device to emulate, such as "iPhone 15".')
@option("--user-agent", help="The User-Agent to send.")
@_path_option(
    "--output-dir",
    "The folder for downloads and saved files. By default, a temporary one.",
    folder=True,
    exists=False,
)
@_path_option(
    "--upload-dir", "A further folder to upload from. Repeatable.", folder=True, multiple=True
)
@option(
    "--max-sessions",
    type=click.IntRange(min=1),
    default=Settings.max_sessions,
    help="The most browser sessions at once over HTTP.",
)
@option(
    "--session-idle",
    type=click.FloatRange(min=0, min_open=True),
    default=Settings.session_idle,
    metavar="SECONDS",
    help="How long an unused session lives over HTTP.",
)
def main(options: Options, **given: Any) -> Server:
    """Drive a browser behind a real network boundary."""
    _refuse_contradictions(options, given)
    boundary = _take_boundary(options, given)
    del given["headless"], given["isolated"]  # They only name the defaults.
    storage_state = _read_storage_state(given.pop("storage_state"))
    settings = Settings(boundary=boundary, storage_state=storage_state, **given)
    if settings.device or (settings.endpoint and boundary.enforced):
        anyio.run(check_settings, settings)
    return create_server(SessionPool(settings, options), options)


def _refuse_contradictions(options: Options, given: dict[str, Any]) -> None:
    """Raise if options are given that cannot be used together."""
    for group in _EXCLUSIVE_OPTIONS:
        used = [f"--{name.replace('_', '-')}" for name in group if given[name]]
        if len(used) > 1:
            raise InvalidInputError(f"{' and '.join(used)} cannot be used together.")
    if options.remote and given["user_data_dir"]:
        raise InvalidInputError("--user-data-dir would share one profile among all callers.")


def _take_boundary(options: Options, given: dict[str, Any]) -> Boundary:
    """Build the network boundary from its options, and remove those from `given`."""
    proxy_address = given.pop("proxy_server")
    proxy_bypass = given.pop("proxy_bypass")
    upstream = UpstreamProxy.parse(proxy_address, proxy_bypass) if proxy_address else None
    if upstream:
        options.secrets.add(unquote(upstream.url.password or ""))
    endpoint = given["cdp_endpoint"] or given["playwright_endpoint"]
    boundary = Boundary.build(
        allowed=_parse_origins(given.pop("allowed_origins")),
        blocked=_parse_origins(given.pop("blocked_origins")),
        private=given.pop("allow_private"),
        loopback=given.pop("allow_loopback") or not options.remote,
        shared=given.pop("share_loopback"),
        separable=not endpoint,
        upstream=upstream,
    )
    if given.pop("no_network_policy"):
        if not endpoint:
            raise InvalidInputError("--no-network-policy is only for an attached browser.")
        return Boundary(enforced=False)
    if endpoint and not is_on_loopback(endpoint):
        raise DeniedError(
            "a browser on another machine cannot reach the proxy that enforces the network policy.",
            "Run it beside the server, on loopback, or pass --no-network-policy.",
        )
    return boundary


def _read_storage_state(file: Path | None) -> Any:
    """Return the cookies and storage in a Playwright file, or None if no file is given."""
    if file is None:
        return None
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InvalidInputError(f"--storage-state is not JSON: {error}.") from error


def _parse_origins(values: tuple[str, ...]) -> tuple[OriginRule, ...]:
    """Read the rules in all values of an option. Semicolons, commas or spaces separate them."""
    origins = re.findall(r"[^;,\s]+", " ".join(values))
    if values and not origins:
        raise InvalidInputError("a list of origins is empty.", "Name an origin, or leave it out.")
    return tuple(OriginRule.parse(origin) for origin in origins)
