"""One change to a host's file: worked out first, then checked, and only then carried out."""

import os
import sys
from dataclasses import dataclass, field
from typing import Any

from handrail_cli.host_config import shapes
from handrail_cli.host_config.catalog import Host
from handrail_cli.host_config.diff import masked_diff
from handrail_cli.host_config.entries import read_server
from handrail_cli.host_config.files import HostFile
from handrail_cli.installing import secrets
from handrail_cli.installing.check import check_start
from handrail_cli.installing.launch import keep_from_old_entry, keychain_items, launch_command
from handrail_cli.installing.servers import Installable, path_for
from handrail_cli.launcher import keychain
from handrail_cli.launcher.identity import is_ambient
from handrail_cli.terminal import Exit, Failure, say
from handrail_core.output import count
from handrail_core.redaction import Secrets

_COLOURS = {"+": "green", "-": "red"}


@dataclass
class Change:
    """The fields to set in one entry of a host's file."""

    host: Host
    file: HostFile
    name: str
    entry: shapes.RawEntry = field(default_factory=dict)
    new_secrets: tuple[str, ...] = ()
    """The variables that go to the keychain. They leave the entry, and are not in the backup."""

    @property
    def old_entry(self) -> shapes.RawEntry:
        """The entry as it is now, which is empty if there is none."""
        return self.file.server(self.host.key, self.name)

    def set_command(
        self,
        server: Installable,
        arguments: list[str],
        variables: dict[str, str],
        dropped_guards: tuple[str, ...],
    ) -> None:
        """Make this the entry of a server that the launcher starts."""
        old_command = shapes.arguments_of(self.old_entry)
        arguments = keep_from_old_entry(server, arguments, old_command, dropped_guards)
        account, old_secrets = keychain_items(old_command)
        if both := variables.keys() & set(self.new_secrets):
            raise Failure(Exit.USAGE, f"Give {min(both)} with either --env or --secret.")
        names = sorted({*old_secrets, *self.new_secrets} - variables.keys())
        if names:
            variables = secrets.keychain_variables() | variables
        has_path = "PATH" in shapes.variables_of(self.old_entry)
        if self.host.desktop and sys.platform != "win32" and not has_path:
            variables = path_for(server) | variables
        account = account or secrets.account_for(self.file.path, self.name)
        command = launch_command(server, arguments, account, names)
        self.entry = shapes.command_entry(self.host, command, variables)

    def _without_secrets(self) -> HostFile:
        """Return the old file without the variables that go to the keychain."""
        nested = ["transport"] if "transport" in self.old_entry else []
        variables = (self.host.key, self.name, *nested, shapes.variables_field(self.host))
        file = self.file
        for name in self.new_secrets:
            file = file.with_text(file.without((*variables, name)))
        return file

    def new_text(self) -> str:
        """Return what the file will hold."""
        return self._without_secrets().with_server(self.host.key, self.name, self.entry)

    def store_secrets(self) -> None:
        """Find the value of each new secret, and put it in the keychain."""
        account, _ = keychain_items(shapes.arguments_of(self.entry))
        for name in self.new_secrets:
            keychain.require(name)
            value = secrets.value_for(name, shapes.variables_of(self.old_entry).get(name))
            keychain.store(account, name, value)
            for backup in self.file.backups_holding(value):
                say(f"The older backup {backup} holds {name}. Delete it.", err=True)

    def check(self) -> None:
        """Start the new entry as its host would, and pass on what the server has to say."""
        raw: Any = self.file.with_text(self.new_text()).server(self.host.key, self.name)
        listed = read_server(self.name, raw, self.host, self.file.path)
        if listed.problems:
            say(f"It was not started to check it. {listed.problems[0]}", err=True)
            return
        entry = listed.entry
        known = Secrets()
        entry.register_secrets(known)
        inherited = {
            name: value
            for name, value in os.environ.items()
            if self.host.passes_on_variables or is_ambient(name)
        }
        try:
            started = check_start([entry.command, *entry.args], inherited | entry.env, entry.cwd)
        except Failure as failure:
            hint = f"{self.file.path} was not changed. --no-check writes the entry all the same."
            raise Failure(Exit.UNREACHABLE, known.mask(f"{failure.message}\n{hint}")) from None
        say(f"It starts, and has {count(len(started.tools), 'tool')}.", err=True)
        if started.stderr:
            say(known.mask(f"It says:\n{started.stderr}"), err=True, fg="yellow")

    def save(self, text: str, *, dry_run: bool) -> None:
        """Show the difference, and replace the file after making a backup."""
        for line in masked_diff(self.file, text, self.entry):
            say(line, fg=_COLOURS.get(line[:1]))
        if not dry_run:
            backup = self.file.replace(text, backup_text=self._without_secrets().text)
            kept = f" The old one is {backup.name}." if backup else ""
            say(f"Wrote {self.file.path}.{kept}")
