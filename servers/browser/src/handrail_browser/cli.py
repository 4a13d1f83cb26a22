"""The `mcp-server-browser` command. It declares the options, and builds the server."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import anyio
import click

from handrail_browser import peer_options
from handrail_browser.configuration import MOBILE_DEVICE, build_settings
from handrail_browser.deadline import Timeouts
from handrail_browser.launch.chromium import check_settings
from handrail_browser.launch.executables import BROWSERS
from handrail_browser.server import create_server
from handrail_browser.session.pool import SessionPool
from handrail_browser.settings import Settings
from handrail_browser.tools.caps import CAPABILITIES
from handrail_core import Options, Server, option, server_command
from handrail_core.cli import split_commas

_SIZE = re.compile(r"\s*(?P<width>[1-9]\d{0,3})\s*[xX,]\s*(?P<height>[1-9]\d{0,3})\s*")
_CAPS_ALIASES = {"tracing": "devtools", "verify": "testing"}


class _UserPath(click.Path):
    """A path in which we expand `~` ourselves, because hosts start the server without a shell."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(Path(value).expanduser().absolute(), param, ctx)


class _Header(click.types.StringParamType):
    """A header. In a variable, line ends separate several, because a header holds spaces."""

    envvar_list_splitter = "\n"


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


def _parse_browser(
    _context: click.Context, _parameter: click.Parameter, name: str | None
) -> str | None:
    """Refuse a browser that the network policy could not hold."""
    if name is not None and name not in BROWSERS:
        raise click.BadParameter(
            f"{name} is not supported. Use {', '.join(BROWSERS)}, or --executable-path with another"
            " build of Chromium. For a phone's screen, use --device."
        )
    return name


def _parse_caps(
    context: click.Context, parameter: click.Parameter, given: tuple[str, ...]
) -> tuple[str, ...]:
    """Read the names of capabilities. Those that are always on are dropped."""
    names = [_CAPS_ALIASES.get(name, name) for name in split_commas(context, parameter, given)]
    names = [name for name in names if not name.startswith("core") and name != "tabs"]
    for name in names:
        if name not in CAPABILITIES:
            raise click.BadParameter(f"there is no {name!r}. Use {', '.join(CAPABILITIES)}.")
    return tuple(dict.fromkeys(names))


def _timeout_option(name: str, default_seconds: float, help_text: str) -> Callable[..., Any]:
    """Declare a timeout, which is in milliseconds as Playwright MCP has it."""
    default = round(default_seconds * 1000)
    return option(name, type=click.IntRange(min=1), default=default, metavar="MS", help=help_text)


def _headers_option(name: str, help_text: str, *variables: str) -> Callable[..., Any]:
    """Declare an option that takes one header, and that may be repeated."""
    return option(
        name,
        envvar=variables,
        type=_Header(),
        multiple=True,
        metavar="'NAME: VALUE'",
        help=help_text,
    )


@peer_options.adapt
@server_command("handrail-browser", writes=True)
@option(
    "--config",
    type=_UserPath(exists=True, dir_okay=False, path_type=Path),
    is_eager=True,
    callback=peer_options.read_config,
    help="A configuration file of Playwright MCP. Options and variables win over it.",
)
@option(
    "--caps",
    multiple=True,
    callback=_parse_caps,
    metavar="NAMES",
    help=f"Add further tools: {', '.join(CAPABILITIES)}.",
)
@_origins_option("--allowed-origins", "Connect only to these origins, separated by ; or commas.")
@_origins_option("--blocked-origins", "Never connect to these origins.")
@_flag("--allow-private", "Open private address ranges, to every page.")
@_flag("--allow-loopback", "Over HTTP, let browser_navigate open loopback, as it can over stdio.")
@_flag("--share-loopback", "Open all of loopback to public pages too.")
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
@option(
    "--browser",
    callback=_parse_browser,
    metavar="|".join(BROWSERS),
    help="The browser to look for. By default, any.",
)
@_path_option("--executable-path", "The Chrome, Edge or Chromium to start.", folder=False)
@option("--cdp-endpoint", metavar="URL", help="Attach to a running browser by its DevTools URL.")
@_headers_option(
    "--cdp-header", "A header for the DevTools URL. Repeatable.", "PLAYWRIGHT_MCP_CDP_HEADERS"
)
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
@_flag("--sandbox", "Keep that sandbox on. This is the default.")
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
@_flag("--mobile", f"Emulate a {MOBILE_DEVICE}.")
@option("--user-agent", help="The User-Agent to send.")
@_headers_option("--extra-header", "A header to send to every site. Repeatable.")
@option(
    "--grant-permissions",
    multiple=True,
    callback=split_commas,
    metavar="NAMES",
    help="Permissions that every page gets, such as geolocation or clipboard-read.",
)
@_flag("--block-service-workers", "Let no page register a service worker.")
@_path_option(
    "--init-script",
    "JavaScript to run before each page's own. Repeatable.",
    folder=False,
    multiple=True,
)
@option(
    "--secrets",
    envvar="PLAYWRIGHT_MCP_SECRETS_FILE",
    type=_UserPath(exists=True, dir_okay=False, path_type=Path),
    help="A dotenv file. Typing a name types its value, which replies mask.",
)
@_timeout_option(
    "--timeout-action", Timeouts.action, "How long an element gets to appear or to become usable."
)
@_timeout_option("--timeout-navigation", Timeouts.navigation, "How long a site gets to answer.")
@_timeout_option("--timeout-settle", Timeouts.settle, "The longest wait for a page to be quiet.")
@option(
    "--codegen",
    type=click.Choice(["typescript", "python", "none"]),
    help="Return each action's test code. With --caps testing, typescript is the default.",
)
@option(
    "--test-id-attribute", metavar="NAME", help="The attribute of test ids, if not data-testid."
)
@_flag("--save-trace", "Save a Playwright trace of each session in the output folder.")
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
    settings = build_settings(options, given)
    if settings.device or (settings.endpoint and settings.boundary.enforced):
        anyio.run(check_settings, settings)
    return create_server(SessionPool(settings, options), options)
