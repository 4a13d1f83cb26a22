"""The `handrail run` command of an entry: what is new in it, and what the old entry passes on."""

import shlex
from collections.abc import Collection
from pathlib import PureWindowsPath

from handrail_cli.installing.guards import missing_guards, without_guards
from handrail_cli.installing.servers import Installable
from handrail_cli.launcher.command import default_cache_folder, launcher_in
from handrail_cli.terminal import Exit, Failure, say


def launch_command(
    server: Installable, arguments: list[str], account: str, secrets: Collection[str]
) -> list[str]:
    """Return the command that a host is to start."""
    options = ["--cache", default_cache_folder(), *server.launcher_options]
    if secrets:
        options += ["--account", account]
    for name in secrets:
        options += ["--keychain", name]
    launcher = server.environment.program("handrail")
    return [launcher, "run", *options, "--", server.program, *arguments]


def keep_from_old_entry(
    server: Installable, arguments: list[str], old: list[str], dropped: Collection[str]
) -> list[str]:
    """Return the server's arguments, with the guards of its old command unless they are `dropped`.

    With no new arguments this is an upgrade, and all the old ones stay.
    """
    old = without_guards(old, dropped)
    if not arguments and server.is_handrails:
        arguments = _arguments_after(server.program, old)
    missing = missing_guards(old, arguments)
    if not missing:
        return arguments
    words = [word for guard in missing for word in guard.words]
    way_out = f"--drop-guard {missing[0].option.removeprefix('--')}"
    if not server.is_handrails:  # where the option belongs in another command is not known
        problem = f"The entry has {shlex.join(words)}, and the new command does not."
        raise Failure(Exit.USAGE, f"{problem} Add it, or pass {way_out}.")
    say(f"Kept {shlex.join(words)} from the old entry. To drop one: {way_out}", err=True)
    return [*words, *arguments] if "--" in arguments else [*arguments, *words]


def _arguments_after(program: str, command: list[str]) -> list[str]:
    """Return what follows a server's name in a command, however that command runs it."""
    name = PureWindowsPath(program).stem  # this class takes both separators
    names = (name, name.replace("mcp-server-", "handrail-"))
    for position, word in enumerate(command):
        if PureWindowsPath(word).stem in names:
            return command[position + 1 :]
    return []


def keychain_items(command: list[str]) -> tuple[str, list[str]]:
    """Return the account and the variables that an entry's command reads from the keychain."""
    settings = launcher_in(command)
    return (settings.account, settings.keychain) if settings else ("", [])
