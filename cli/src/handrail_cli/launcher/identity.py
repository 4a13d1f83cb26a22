"""What tells one launch of a server from another: its command, variables and version."""

import glob
import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator
from typing import NamedTuple

# These describe the user, the terminal or the host, and many are new in every window. Any other
# variable may be one of the server's settings.
_AMBIENT_VARIABLE = re.compile(
    r"""
    PATH | HOME | USER | LOGNAME | SHELL | PWD | OLDPWD | SHLVL | _ | LANG | LC_.* | TZ | TMPDIR
    | (COLOR)?TERM.* | (NO|FORCE)_COLOR | LINES | COLUMNS | WINDOWID | (ITERM|KITTY|WT)_.* | TMUX.*
    | (WAYLAND_)?DISPLAY | XAUTHORITY | (XDG|DBUS|SSH|XPC)_.* | __CF.* | SECURITYSESSIONID
    | (LOCAL)?APPDATA | HOME(DRIVE|PATH) | USER(NAME|PROFILE) | SYSTEM(DRIVE|ROOT) | WINDIR
    | COMSPEC | PATHEXT | PROCESSOR_.* | PROGRAM(FILES.*|DATA) | TE?MP
    | (VSCODE|CURSOR|CODEX|CLINE)_.* | (CLAUDE|GEMINI_CLI|OPENCODE).*
    | AI_AGENT | COREPACK_.* | NoDefaultCurrentDirectoryInExePath
    | SSL_CERT_(FILE|DIR) | NODE_EXTRA_CA_CERTS | (HTTPS?|NO)_PROXY
    """,
    re.VERBOSE | re.IGNORECASE,
)
# A server appends to these files itself, so a change in one is no new version.
_LOG_SUFFIXES = (".log", ".jsonl")


class Identity(NamedTuple):
    """Two digests. Answers are kept under `launch`, and hold only for the same `version`."""

    launch: str
    version: str


def digest(value: object) -> str:
    """Return a short, stable name for a JSON value, which does not give the value away."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def is_ambient(variable: str) -> bool:
    """Return whether a variable describes the surroundings, and is no setting of a server."""
    return _AMBIENT_VARIABLE.fullmatch(variable) is not None


def identify(
    command: list[str], source: str | None, prefixes: list[str], secrets: list[str]
) -> Identity:
    """Identify a launch of `command` in this process's environment.

    `source` is the folder of a server that runs from source. `secrets` names its keychain items.
    If there are `prefixes`, only variables that start with one are the server's settings.
    """
    program = shutil.which(command[0]) or command[0]
    variables = {
        name: value
        for name, value in os.environ.items()
        if (name.startswith(tuple(prefixes)) if prefixes else not is_ambient(name))
    }
    stamps = {path: _stamp(path) for path in _files_of_version(program, command[1:], source)}
    return Identity(digest([program, command[1:], variables, secrets]), digest(stamps))


def _files_of_version(program: str, arguments: list[str], source: str | None) -> Iterator[str]:
    """Yield the files and folders that change when a server is upgraded or set up anew."""
    yield program
    # If the program is in a Python environment, any install there changes this folder.
    environment = glob.escape(os.path.dirname(os.path.dirname(program)))
    for packages in ("lib/python3*/site-packages", "Lib/site-packages"):
        yield from glob.glob(os.path.join(environment, packages))
    for argument in arguments:  # a script, or a file of settings
        path = argument.partition("=")[2] if argument.startswith("-") else argument
        if os.path.isfile(path) and not path.endswith(_LOG_SUFFIXES):
            yield path
    if source:
        yield from glob.glob(os.path.join(glob.escape(source), "**/*.py"), recursive=True)


def _stamp(path: str) -> list[int]:
    """Return what changes when a file is written or replaced. npm gives all files one mtime."""
    try:
        status = os.stat(path)
    except OSError:
        return []
    return [status.st_ino, status.st_size, status.st_mtime_ns]
