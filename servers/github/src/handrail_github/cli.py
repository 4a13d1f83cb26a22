"""Options in, a server out. The variables and flags of GitHub's own server work here too."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from handrail_core import InvalidInputError, Options, Server, option, server_command
from handrail_core.cli import split_commas
from handrail_core.redaction import Secrets
from handrail_github.api import Api
from handrail_github.credentials import AppToken, FixedToken, GhToken, TokenSource
from handrail_github.exposure import Exposure
from handrail_github.github import GitHub
from handrail_github.hosts import Host, locate
from handrail_github.scope import Scope
from handrail_github.server import create_server
from handrail_github.toolsets import TOOLSETS, choose_tools

_TOKEN_VARIABLES = ("GITHUB_PERSONAL_ACCESS_TOKEN", "GITHUB_TOKEN", "GH_TOKEN")
_FILE = click.Path(dir_okay=False, path_type=Path)


def _idle_flags(command: Callable[..., Server]) -> Callable[..., Server]:
    """Flags of GitHub's server that have nothing to set in this one."""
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
    help=f"Offer these, and any --tools beside them: {', '.join(TOOLSETS)}.",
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
    help="The App's installation.",
)
@option(
    "--app-private-key-path",
    envvar=["GITHUB_APP_PRIVATE_KEY_PATH"],
    type=_FILE,
    metavar="FILE",
    help="The App's key, unless GITHUB_APP_PRIVATE_KEY holds it.",
)
@option("--log-file", type=_FILE, metavar="FILE", help="Another name for --audit-log.")
@_idle_flags
def main(
    options: Options,
    mode: str | None,
    gh_host: str,
    toolsets: tuple[str, ...],
    allow_repo: tuple[str, ...],
    lockdown_mode: bool,
    allow_public_writes: bool,
    log_file: Path | None,
    **app: Any,
) -> Server:
    """Everyday repository work on GitHub.

    The token comes from GITHUB_PERSONAL_ACCESS_TOKEN, GITHUB_TOKEN, GH_TOKEN or a signed-in gh.
    """
    options = replace(
        options,
        transport="http" if mode == "http" else options.transport,
        tools=options.tools or _listed("GITHUB_TOOLS"),
        exclude_tools=options.exclude_tools + _listed("GITHUB_EXCLUDE_TOOLS"),
        read_only=options.read_only or click.BOOL(os.environ.get("GITHUB_READ_ONLY") or "0"),
        audit_log=options.audit_log or log_file,
    )
    host = locate(gh_host)
    api = Api(host, _token_source(host, options.secrets, **app), Scope(allow_repo), options.version)
    # A replica cannot know what its caller has read through another.
    exposure = None if allow_public_writes else Exposure(assume_private=options.remote)
    return create_server(GitHub(api, exposure, lockdown_mode), choose_tools(options, toolsets))


def _listed(variable: str) -> tuple[str, ...]:
    return tuple(os.environ.get(variable, "").replace(",", " ").split())


def _token_source(
    host: Host,
    secrets: Secrets,
    app_id: str | None,
    app_installation_id: int | None,
    app_private_key_path: Path | None,
) -> TokenSource:
    tokens = [token for name in _TOKEN_VARIABLES if (token := os.environ.get(name, "").strip())]
    key = os.environ.pop("GITHUB_APP_PRIVATE_KEY", "").replace("\\n", "\n")
    if app_private_key_path:
        key = app_private_key_path.expanduser().read_text("utf-8-sig", errors="replace")
    if app_id and app_installation_id and key:
        return AppToken(host, app_id.strip(), app_installation_id, key.strip(), secrets)
    if app_id or app_installation_id or key:
        raise InvalidInputError("a GitHub App needs its id, its installation's id and its key.")
    return FixedToken(tokens[0], secrets) if tokens else GhToken(host, secrets)
