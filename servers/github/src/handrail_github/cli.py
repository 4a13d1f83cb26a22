"""The command line: read the options, build the parts, and return the server.

The flags and environment variables of GitHub's own MCP server work here too.
"""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import click

from handrail_core import InvalidInputError, Options, Server, option, server_command
from handrail_core.cli import split_commas
from handrail_core.redaction import Secrets
from handrail_github.access import GitHub
from handrail_github.client.credentials import AppToken, FixedToken, GhToken, TokenSource
from handrail_github.client.hosts import Host, parse_host
from handrail_github.guards.allowed_repos import AllowedRepos
from handrail_github.guards.private_reads import PrivateReads
from handrail_github.server import create_server
from handrail_github.toolsets import TOOLSETS, apply_toolsets

_TOKEN_VARIABLES = ("GITHUB_PERSONAL_ACCESS_TOKEN", "GITHUB_TOKEN", "GH_TOKEN")
_FILE = click.Path(dir_okay=False, path_type=Path)


def _ignored_flags(command: Callable[..., Server]) -> Callable[..., Server]:
    """Accept the flags of GitHub's server that have no effect here, without listing them."""
    for name in ("dynamic-toolsets", "enable-command-logging", "export-translations", "insiders"):
        click.option(f"--{name}", is_flag=True, hidden=True, expose_value=False)(command)
    for name in ("content-window-size", "features", "repo-access-cache-ttl"):
        click.option(f"--{name}", hidden=True, expose_value=False)(command)
    return command


@server_command("handrail-github", writes=True)
@click.argument("mode", type=click.Choice(["stdio", "http"]), required=False)
@option(
    "--gh-host",
    envvar=["GITHUB_HOST"],
    default="github.com",
    metavar="URL",
    help="GitHub, SUB.ghe.com or an Enterprise Server. Plain http is for loopback only.",
)
@option(
    "--toolsets",
    envvar=["GITHUB_TOOLSETS"],
    multiple=True,
    callback=split_commas,
    metavar="NAMES",
    help=f"Offer these toolsets, in addition to any --tools: {', '.join(TOOLSETS)}.",
)
@option(
    "--allow-repo",
    multiple=True,
    callback=split_commas,
    metavar="GLOBS",
    help="Touch only these repositories, such as owner/name or owner/*.",
)
@option(
    "--lockdown-mode",
    envvar=["GITHUB_LOCKDOWN_MODE"],
    is_flag=True,
    help="In public repositories, hide text by people without push access.",
)
@option(
    "--allow-public-writes",
    is_flag=True,
    help="Write to public repositories without asking, even after private content was read.",
)
@option("--app-id", envvar=["GITHUB_APP_ID"], metavar="ID", help="Sign in as this GitHub App.")
@option(
    "--app-installation-id",
    envvar=["GITHUB_APP_INSTALLATION_ID"],
    type=int,
    metavar="ID",
    help="The id of the App's installation.",
)
@option(
    "--app-private-key-path",
    envvar=["GITHUB_APP_PRIVATE_KEY_PATH"],
    type=_FILE,
    metavar="FILE",
    help="The App's key, unless GITHUB_APP_PRIVATE_KEY holds it.",
)
@option("--log-file", type=_FILE, metavar="FILE", help="Another name for --audit-log.")
@_ignored_flags
def main(
    options: Options,
    mode: str | None,
    gh_host: str,
    toolsets: tuple[str, ...],
    allow_repo: tuple[str, ...],
    lockdown_mode: bool,
    allow_public_writes: bool,
    app_id: str | None,
    app_installation_id: int | None,
    app_private_key_path: Path | None,
    log_file: Path | None,
) -> Server:
    """Everyday repository work on GitHub.

    The token comes from GITHUB_PERSONAL_ACCESS_TOKEN, GITHUB_TOKEN, GH_TOKEN or a signed-in gh.
    """
    options = replace(
        options,
        transport="http" if mode == "http" else options.transport,
        tools=options.tools or _list_from_environment("GITHUB_TOOLS"),
        exclude_tools=options.exclude_tools + _list_from_environment("GITHUB_EXCLUDE_TOOLS"),
        read_only=options.read_only or click.BOOL(os.environ.get("GITHUB_READ_ONLY") or "0"),
        audit_log=options.audit_log or log_file,
    )
    host = parse_host(gh_host)
    app_token = _app_token(host, options.secrets, app_id, app_installation_id, app_private_key_path)
    # Over HTTP there may be several replicas, and one cannot know what was read through another.
    private_reads = None if allow_public_writes else PrivateReads(assume_private=options.remote)
    github = GitHub(
        host,
        app_token or _user_token(host, options.secrets),
        allowed_repos=AllowedRepos(allow_repo),
        private_reads=private_reads,
        lockdown=lockdown_mode,
        version=options.version,
    )
    return create_server(github, apply_toolsets(options, toolsets))


def _list_from_environment(variable: str) -> tuple[str, ...]:
    """Return the names in an environment variable, which commas or spaces separate."""
    return tuple(os.environ.get(variable, "").replace(",", " ").split())


def _app_token(
    host: Host,
    secrets: Secrets,
    app_id: str | None,
    installation_id: int | None,
    key_path: Path | None,
) -> TokenSource | None:
    """Return the token source for a GitHub App, or None if no App is configured."""
    # The key is removed from the environment, so that child processes do not inherit it.
    key = os.environ.pop("GITHUB_APP_PRIVATE_KEY", "").replace("\\n", "\n")
    if key_path:
        key = key_path.expanduser().read_text("utf-8-sig", errors="replace")
    if app_id and installation_id and key:
        return AppToken(host, app_id.strip(), installation_id, key.strip(), secrets)
    if app_id or installation_id or key:
        raise InvalidInputError("a GitHub App needs its id, its installation's id and its key.")
    return None


def _user_token(host: Host, secrets: Secrets) -> TokenSource:
    """Return the token from the first variable that has one, or else the token of `gh`."""
    for variable in _TOKEN_VARIABLES:
        if token := os.environ.get(variable, "").strip():
            return FixedToken(token, secrets)
    return GhToken(host, secrets)
