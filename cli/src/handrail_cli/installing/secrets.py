"""Keeps secrets out of hosts' files: they go to the keychain, and never into a project."""

import os
import re
import sys
from pathlib import Path
from typing import Any

import click

from handrail_cli.host_config.files import leaves_of
from handrail_cli.host_config.shapes import RawEntry
from handrail_cli.launcher.identity import digest
from handrail_cli.terminal import Exit, Failure
from handrail_core.redaction import Secrets, names_a_secret

_REFERENCE = re.compile(r"(Bearer )?(\$\{[^}]*\}|\{(env|file):[^}]*\}|\$[A-Z_][A-Z0-9_]*)")
_SESSION_BUS = "DBUS_SESSION_BUS_ADDRESS"


def account_for(path: Path, name: str) -> str:
    """Return a keychain account for one entry, so that two entries can hold different values."""
    return f"{name}-{digest(str(path))[:8]}"


def check_name(_: click.Context, __: click.Parameter, names: tuple[str, ...]) -> tuple[str, ...]:
    """Refuse `--secret NAME=VALUE` without repeating it. Any user can read a command line."""
    if not all(name.isidentifier() for name in names):
        raise click.BadParameter("give only the variable's name. Its value is asked for.")
    return names


def value_for(name: str, in_old_entry: Any) -> str:
    """Return a secret: from its variable, from the entry that held it, or else as it is typed."""
    value = os.environ.get(name, "")
    if not value and _is_written_out(in_old_entry):
        value = in_old_entry
    if not value:
        value = click.prompt(name, hide_input=True) if sys.stdin.isatty() else sys.stdin.readline()
    if not value.strip():
        raise Failure(Exit.USAGE, f"{name} has no value. Set that variable, or type it when asked.")
    return value.strip()


def keychain_variables() -> dict[str, str]:
    """Return what the launcher needs to find Linux's keychain, and some hosts do not pass on."""
    return {_SESSION_BUS: os.environ[_SESSION_BUS]} if _SESSION_BUS in os.environ else {}


def refuse_written_secrets(entry: RawEntry, path: Path) -> None:
    """Refuse an entry that would put a secret into a project's file."""
    for (*_, field), value in leaves_of(entry).items():
        words = value if isinstance(value, list) else [value]
        secrets = Secrets()
        secrets.add_from_command(words)
        for word in filter(_is_written_out, words):
            without_references = _REFERENCE.sub("", word)
            if names_a_secret(field) or secrets.mask(without_references) != without_references:
                raise Failure(
                    Exit.USAGE,
                    f"{path} belongs to a project and may be committed, and {field} holds a secret."
                    " Use --secret NAME (--token-variable NAME for a URL), or --scope user.",
                )


def _is_written_out(value: Any) -> bool:
    """Return whether a value is text of its own, and not a reference to a variable."""
    return isinstance(value, str) and bool(value) and not _REFERENCE.fullmatch(value)
