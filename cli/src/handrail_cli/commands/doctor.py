"""`doctor`: why a server does not work in a host."""

import textwrap

import anyio
import click

from handrail_cli.diagnosis import Finding, diagnose
from handrail_cli.hosts.entries import Listed, open_host_file, servers_in
from handrail_cli.targets import entry_for, timeout_option
from handrail_cli.terminal import Exit, WithServerCommand, one_line, say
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
    findings, desktop = [], False
    if config:
        file = open_host_file(config)
        servers, desktop = list(servers_in(file).values()), "claude_desktop" in file.path.name
        say(str(file.path), bold=True)
        if not file.is_plain_utf8:
            fix = "Some hosts cannot read that. Save it as UTF-8 with no byte order mark."
            _report([Finding("warning", f"The file is not plain UTF-8. {fix}")], Secrets())
    else:
        servers = [Listed("", entry_for(server_command))]

    for server in servers:
        say(one_line(server.name or server_command[0], 100), bold=True)
        found = _examine(server, timeout, desktop=desktop)
        server.entry.register_secrets(secrets := Secrets())
        _report(found, secrets)
        findings += found
    if any(finding.level == "problem" for finding in findings):
        raise click.exceptions.Exit(Exit.FAILED)


def _examine(server: Listed, timeout: float, *, desktop: bool) -> list[Finding]:
    if server.disabled:
        return [Finding("ok", "It is turned off, and was not started.")]
    if server.problems:
        return [
            Finding("warning" if "${input:" in problem else "problem", problem)
            for problem in dict.fromkeys(server.problems)
        ]
    return anyio.run(lambda: diagnose(server.name, server.entry, timeout, desktop=desktop))


def _report(findings: list[Finding], secrets: Secrets) -> None:
    for finding in findings:
        text = textwrap.indent(secrets.mask(finding.text), " " * 11).lstrip()
        say(f"  {finding.level:8} {text}", fg=_COLOURS[finding.level])
