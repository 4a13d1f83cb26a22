"""The options that every server has, and how the command line and the environment set them."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import click

from handrail_core.errors import InvalidInputError
from handrail_core.redaction import Secrets

# These have no command-line form, because any user of the machine can read a command line.
_TOKEN_VARIABLE = "MCP_AUTH_TOKEN"  # noqa: S105  (the variable's name)
_STATE_KEY_VARIABLE = "MCP_STATE_KEY"

# After the host comes a path of printable ASCII, without the characters " # < > ? and space.
_URL_WITHOUT_QUERY = re.compile(r"https?://[\w.:\[\]-]+(/[!$-;=@-~]*)?", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Options:
    """The settings that all servers share.

    Most fields are a command-line option with the same name: `max_output` is `--max-output`.
    `server_command` builds this from the command line. In a test or a script, build it yourself:
    `Server("notes", Options(read_only=True))`.
    """

    transport: Literal["stdio", "http", "sse"] = "stdio"
    host: str = "127.0.0.1"
    port: int = 8000
    max_output: int = 30_000
    timeout: float = 60
    tools: tuple[str, ...] = ()
    exclude_tools: tuple[str, ...] = ()
    read_only: bool = False
    audit_log: Path | None = None
    log_level: str = "warning"
    version: str = ""
    """The version that the server reports to hosts."""
    secrets: Secrets = field(default_factory=Secrets)
    """What is masked in replies and logs. Add each key or password that the server holds."""

    public_url: str | None = None
    http_hosts: tuple[str, ...] = ()
    http_origins: tuple[str, ...] = ()
    max_concurrent: int = 512
    rate_limit: int = 5_000
    oauth_issuer: str | None = None
    oauth_audience: str | None = None
    oauth_write_scope: str = "mcp:write"
    auth_tokens: tuple[str, ...] = field(default=(), repr=False)
    """The bearer tokens that may call over HTTP."""
    state_key: str | None = field(default=None, repr=False)
    """Seals a question to the user, so that any replica with the same key can take the answer."""

    def __post_init__(self) -> None:
        if isinstance(self.auth_tokens, str):  # each of its letters would be a token
            raise TypeError("auth_tokens must be a tuple of tokens, not one string.")
        for secret in (*self.auth_tokens, self.state_key):
            self.secrets.add(secret)

    @property
    def authenticates(self) -> bool:
        """Whether a caller over HTTP needs a token."""
        return bool(self.auth_tokens or self.oauth_issuer)

    @property
    def remote(self) -> bool:
        """Whether callers come over the network, so there may be many, and strangers among them."""
        return self.transport != "stdio"


def option(*names: str, **settings: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Declare a server's own option. Put it below `server_command`.

    This is `click.option`, except that the option can also be set in the environment: `--api-url`
    as `MCP_API_URL`. `envvar` takes a list of further variables.
    """
    variable = "MCP_" + names[0].removeprefix("--").replace("-", "_").upper()
    others = settings.pop("envvar", ())
    variables = [variable, others] if isinstance(others, str) else [variable, *others]
    return click.option(*names, envvar=variables, show_default=True, **settings)


def split_commas(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> tuple[str, ...]:
    """Split an option's values at commas. Use it as the callback of an option that may repeat."""
    parts = [part.strip() for part in ",".join(given).split(",")]
    return tuple(part for part in parts if part)


def _check_url(_: click.Context, __: click.Parameter, url: str | None) -> str | None:
    """Refuse a URL that could not be sent in a header as it is."""
    if url and not _URL_WITHOUT_QUERY.fullmatch(url):
        raise click.BadParameter("it must be an http or https URL, with no query.")
    return url


def _make_absolute(_: click.Context, __: click.Parameter, path: Path | None) -> Path | None:
    """Expand `~`, which no shell has done when a host starts the server."""
    return path.expanduser().absolute() if path else None


SHARED_OPTIONS = (
    option(
        "--transport",
        type=click.Choice(["stdio", "http", "sse"], case_sensitive=False),
        default=Options.transport,
        help="How hosts connect. http is Streamable HTTP at /mcp; sse is the older one, at /sse.",
    ),
    option("--host", default=Options.host, help="The address to listen on over HTTP."),
    option(
        "--port",
        type=click.IntRange(0, 65535),
        default=Options.port,
        help="The port to listen on over HTTP; 0 takes a free one.",
    ),
    option(
        "--max-output",
        type=click.IntRange(min=300),
        default=Options.max_output,
        metavar="BYTES",
        help="The most text in one reply. A longer one says how to get the rest.",
    ),
    option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=Options.timeout,
        metavar="SECONDS",
        help="The deadline of each call.",
    ),
    option(
        "--tools",
        multiple=True,
        callback=split_commas,
        metavar="NAMES",
        help="Offer only these tools: names or globs, joined by commas.",
    ),
    option(
        "--exclude-tools",
        multiple=True,
        callback=split_commas,
        metavar="NAMES",
        help="Offer every tool but these.",
    ),
    option(
        "--audit-log",
        type=click.Path(dir_okay=False, path_type=Path),
        callback=_make_absolute,
        help="Append a JSON line for each call to this file.",
    ),
    option(
        "--log-level",
        type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
        default=Options.log_level,
        help="How much to log on stderr.",
    ),
)
HTTP_OPTIONS = (
    option(
        "--public-url",
        metavar="URL",
        callback=_check_url,
        help="The URL that hosts are given, such as https://mcp.example.com/mcp.",
    ),
    option(
        "--http-hosts",
        multiple=True,
        callback=split_commas,
        metavar="NAMES",
        help="Host names to answer to, beside addresses, localhost and the public URL's.",
    ),
    option(
        "--http-origins",
        multiple=True,
        callback=split_commas,
        metavar="ORIGINS",
        help="Web origins that may call, beside those on loopback and the public URL's.",
    ),
    option(
        "--max-concurrent",
        type=click.IntRange(min=1),
        default=Options.max_concurrent,
        help="The most HTTP requests open at once.",
    ),
    option(
        "--rate-limit",
        type=click.IntRange(min=1),
        default=Options.rate_limit,
        help="The most HTTP requests that one caller may make in a second.",
    ),
    option(
        "--oauth-issuer",
        metavar="URL",
        callback=_check_url,
        help="Accept JWT access tokens from this authorization server.",
    ),
    option("--oauth-audience", help="The audience that tokens must name, if not the public URL."),
    option(
        "--oauth-write-scope",
        default=Options.oauth_write_scope,
        help="The scope that a JWT needs for tools that write.",
    ),
)
READ_ONLY_OPTION = option(
    "--read-only", is_flag=True, help="Hide and refuse every tool that writes."
)


def options_from_environment() -> Options:
    """Read the shared options from their `MCP_<OPTION>` variables."""
    command = click.Command("options")
    for add_option in (READ_ONLY_OPTION, *SHARED_OPTIONS, *HTTP_OPTIONS):
        add_option(command)
    try:
        return Options(**command.make_context("options", []).params)
    except click.ClickException as error:
        raise InvalidInputError(error.format_message(), "Check the MCP_ variables.") from None


def with_secrets_from_environment(options: Options) -> Options:
    """Fill in the tokens and the state key from their variables, unless they are already set."""
    tokens = os.environ.get(_TOKEN_VARIABLE, "").replace(",", " ").split()
    return replace(
        options,
        auth_tokens=options.auth_tokens or tuple(tokens),
        state_key=options.state_key or os.environ.get(_STATE_KEY_VARIABLE),
    )


def remove_secrets_from_environment() -> None:
    """Remove the tokens and the state key, so that no child process inherits them."""
    os.environ.pop(_TOKEN_VARIABLE, None)
    os.environ.pop(_STATE_KEY_VARIABLE, None)
