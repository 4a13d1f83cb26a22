"""`doctor`: why a server does not work in a host."""

import textwrap

import anyio
import click

from handrail_cli.client.diagnosis import Finding, check_file, diagnose
from handrail_cli.client.targets import entry_for, timeout_option
from handrail_cli.host_config.catalog import Host, host_of
from handrail_cli.host_config.entries import ListedServer, open_host_file, servers_in
from handrail_cli.terminal import Exit, WithServerCommand, preview, say
from handrail_core.redaction import Secrets

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command(cls=WithServerCommand)
@click.argument("config", metavar="[HOST|FILE]", required=False)
@timeout_option
def doctor(config: str | None, server_command: list[str], timeout: float) -> None:
    """Start a command, or each server of a host's file, and report what is wrong.

    Example: handrail doctor claude-desktop
    """
    if bool(config) == bool(server_command):
        raise click.UsageError("Give a host, a host's file, or -- and a server's command.")
    findings = []
    host = None
    if config:
        file = open_host_file(config)
        servers = list(servers_in(file).values())
        host = host_of(file.path)
        say(str(file.path), bold=True)
        findings = list(check_file(file, host))
        _report(findings, Secrets())
    else:
        servers = [ListedServer("", entry_for(server_command))]

    for server in servers:
        say(preview(server.name or server_command[0], 100), bold=True)
        found = _examine(server, timeout, host)
        secrets = Secrets()
        server.entry.register_secrets(secrets)
        _report(found, secrets)
        findings += found
    if any(finding.level == "problem" for finding in findings):
        raise click.exceptions.Exit(Exit.FAILED)


def _examine(server: ListedServer, timeout: float, host: Host | None) -> list[Finding]:
    """Return the findings for one server. It is started only if its entry is usable."""
    if server.disabled:
        return [Finding("ok", "It is turned off, and was not started.")]
    if server.problems:
        return [
            Finding("warning" if "${input:" in problem else "problem", problem)
            for problem in dict.fromkeys(server.problems)
        ]
    return anyio.run(diagnose, server.name, server.entry, timeout, host)


def _report(findings: list[Finding], secrets: Secrets) -> None:
    """Print findings, each in the colour of its level, with secrets masked."""
    for finding in findings:
        text = textwrap.indent(secrets.mask(finding.text), " " * 11).lstrip()
        say(f"  {finding.level:8} {text}", fg=_COLOURS[finding.level])
