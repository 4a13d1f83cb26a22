"""The `mcp-server-browser` command."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import anyio
import click

from handrail_browser.chromium import check_start
from handrail_browser.executables import BROWSERS
from handrail_browser.network.boundary import Boundary, origin_of
from handrail_browser.network.upstream import Upstream
from handrail_browser.server import create_server
from handrail_browser.sessions import Sessions
from handrail_browser.settings import Settings
from handrail_core import DeniedError, InvalidInputError, Options, Server, option, server_command
from handrail_core.cli import split_commas
from handrail_core.sandbox.network import OriginRule, Zone, zone_of_host


class _UserPath(click.Path):
    """Hosts start us with no shell, which would have expanded `~`."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(Path(value).expanduser().absolute(), param, ctx)


def _path(
    name: str, text: str, *, folder: bool, exists: bool = True, **more: Any
) -> Callable[..., Any]:
    kind = _UserPath(exists=exists, file_okay=not folder, dir_okay=folder, path_type=Path)
    return option(name, type=kind, help=text, **more)


def _flag(name: str, text: str) -> Callable[..., Any]:
    return option(name, is_flag=True, help=text)


def _origins(name: str, text: str) -> Callable[..., Any]:
    return option(name, multiple=True, metavar="ORIGINS", help=text)


def _size(_: click.Context, __: click.Parameter, given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    if not (size := re.fullmatch(r"\s*([1-9]\d{0,3})\s*[xX,]\s*([1-9]\d{0,3})\s*", given)):
        raise click.BadParameter("write it as 1280x720.")
    return int(size[1]), int(size[2])


@server_command("handrail-browser", writes=True)
@_origins("--allowed-origins", "Connect to these and to nothing else, joined by ; or commas.")
@_origins("--blocked-origins", "Never connect to these.")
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
    help="Domains that go around it. Also read from NO_PROXY.",
)
@_flag("--no-network-policy", "Use an attached browser that cannot obey the network policy.")
@_flag("--ignore-https-errors", "Accept any certificate.")
@option("--browser", type=click.Choice(BROWSERS), help="Which to look for; by default, each.")
@_path("--executable-path", "The Chrome, Edge or Chromium to start.", folder=False)
@option("--cdp-endpoint", metavar="URL", help="Attach to a running browser by its DevTools URL.")
@option(
    "--playwright-endpoint",
    "--endpoint",
    "playwright_endpoint",
    metavar="URL",
    help="Attach to a Playwright server.",
)
@_flag("--headed", "Show the browser's window.")
@_flag("--headless", "Do not show it, as is the default.")
@_flag("--no-sandbox", "Turn Chromium's own sandbox off, where a container does not allow it.")
@_flag("--isolated", "Keep no profile, as is the default.")
@_path("--user-data-dir", "Keep the profile in this folder.", folder=True, exists=False)
@_path(
    "--storage-state", "Start with the cookies and storage of this Playwright file.", folder=False
)
@option("--viewport-size", callback=_size, metavar="WxH", help="By default, 1280x720.")
@option("--device", metavar="NAME", help='A device to emulate, such as "iPhone 15".')
@option("--user-agent", help="The User-Agent to send.")
@_path("--output-dir", "For downloads and saved files; else temporary.", folder=True, exists=False)
@_path("--upload-dir", "A further folder to upload from. Repeatable.", folder=True, multiple=True)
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
    boundary = _boundary(options, given)
    del given["headless"], given["isolated"]  # they only name the defaults
    state = _stored_state(given.pop("storage_state"))
    settings = Settings(boundary=boundary, storage_state=state, **given)
    if settings.device or (settings.endpoint and boundary.enforced):
        anyio.run(check_start, settings)
    return create_server(Sessions(settings, options), options)


_EXCLUSIVE = (
    ("headed", "headless"),
    ("user_data_dir", "isolated"),
    ("user_data_dir", "storage_state"),
    ("user_data_dir", "cdp_endpoint", "playwright_endpoint"),
    ("executable_path", "cdp_endpoint", "playwright_endpoint"),
    ("allow_loopback", "cdp_endpoint", "playwright_endpoint"),
    ("no_network_policy", "allowed_origins"),
    ("no_network_policy", "blocked_origins"),
)


def _refuse_contradictions(options: Options, given: dict[str, Any]) -> None:
    for names in _EXCLUSIVE:
        if len(used := [f"--{name.replace('_', '-')}" for name in names if given[name]]) > 1:
            raise InvalidInputError(f"{' and '.join(used)} cannot be used together.")
    if options.remote and given["user_data_dir"]:
        raise InvalidInputError("--user-data-dir would share one profile among all callers.")


def _boundary(options: Options, given: dict[str, Any]) -> Boundary:
    """Takes its own options out of `given`."""
    proxy, bypass = given.pop("proxy_server"), given.pop("proxy_bypass")
    upstream = Upstream.parse(proxy, bypass) if proxy else None
    if upstream:
        options.secrets.add(unquote(upstream.url.password or ""))
    endpoint = given["cdp_endpoint"] or given["playwright_endpoint"]
    boundary = Boundary.build(
        allowed=_rules(given.pop("allowed_origins")),
        blocked=_rules(given.pop("blocked_origins")),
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
    if endpoint and zone_of_host((origin_of(endpoint) or ("",))[0]) is not Zone.LOOPBACK:
        raise DeniedError(
            "a browser on another machine cannot reach the proxy that enforces the network policy.",
            "Run it beside the server, on loopback, or pass --no-network-policy.",
        )
    return boundary


def _stored_state(file: Path | None) -> Any:
    try:
        return file and json.loads(file.read_bytes())
    except ValueError as error:
        raise InvalidInputError(f"--storage-state is not JSON: {error}.") from error


def _rules(given: tuple[str, ...]) -> tuple[OriginRule, ...]:
    texts = [text for value in given for text in re.split(r"[;,\s]+", value) if text]
    if given and not texts:
        raise InvalidInputError("a list of origins is empty.", "Name an origin, or leave it out.")
    return tuple(map(OriginRule.parse, texts))
