"""The command line that every server has."""

import functools
import gc
import importlib.metadata
import os
import re
import sys
from collections.abc import Callable, Sequence
from typing import Any

import click

from handrail_core.errors import HandrailError, from_os_error
from handrail_core.logs import log_to_stderr
from handrail_core.options import (
    HTTP_OPTIONS,
    READ_ONLY_OPTION,
    SHARED_OPTIONS,
    Options,
    option,
    remove_secrets_from_environment,
    split_commas,
    with_secrets_from_environment,
)
from handrail_core.server import Server
from handrail_core.telemetry import export_spans

__all__ = ["option", "server_command", "split_commas"]

_SECONDS_FOR_A_THREADS_TURN = 0.001
_OBJECTS_BETWEEN_COLLECTIONS = 20_000
_FOLDER_VARIABLE = re.compile(r"^(?P<option>--[\w-]+=)?%(?P<name>[\w()]+)%")
_EPILOG = (
    "Each option can also be set in the environment, as MCP_<OPTION>. Secrets can be set only"
    " there: MCP_AUTH_TOKEN (bearer tokens for HTTP, joined by commas) and MCP_STATE_KEY (the same"
    " on every replica)."
)


class _ServerCommand(click.Command):
    """A command whose arguments arrive as they were typed.

    On Windows click would expand globs and variables, so that `--deny data/*` would name folders to
    serve, and a password would lose its `$`.
    """

    def main(self, args: Sequence[str] | None = None, *more: Any, **settings: Any) -> Any:
        """Run the command. Only a variable that starts a Windows path is filled in."""
        words = sys.argv[1:] if args is None else args
        if sys.platform == "win32":
            words = [_FOLDER_VARIABLE.sub(_fill_in_folder, word) for word in words]
        return super().main(words, *more, **settings)


def _fill_in_folder(found: re.Match[str]) -> str:
    """Replace a variable such as `%USERPROFILE%`, if it holds the path of a folder."""
    value = os.environ.get(found["name"], "")
    return (found["option"] or "") + value if os.path.isabs(value) else found[0]  # noqa: PTH117


def server_command(
    distribution: str, *, writes: bool = False
) -> Callable[[Callable[..., Server]], click.Command]:
    """Make a command from a function that builds a server.

        @server_command("notes")
        @click.argument("folder")
        def main(options: Options, folder: str) -> Server:
            return create_server(folder, options)

    The function gets the shared `Options`, then its own click parameters by name, and the command
    serves what it returns. An error that it raises is shown as a usage error.

    Args:
        distribution: The installed package that holds the server. It gives the version.
        writes: Whether some tools write. If so, the command also has `--read-only`.

    Raises:
        TypeError: One of the function's parameters has the name of a shared option.
    """
    shared = _shared_parameters(writes=writes)
    version = _installed_version(distribution)

    def decorate(build: Callable[..., Server]) -> click.Command:
        @functools.wraps(build)
        def run(**given: Any) -> None:
            chosen = {name: given.pop(name) for name in _names_of(shared)}
            options = with_secrets_from_environment(Options(version=version, **chosen))
            remove_secrets_from_environment()
            log_to_stderr(options.log_level, options.secrets)
            export_spans(distribution)
            try:
                server = build(options, **given)
                _tune_interpreter()
                server.run()
            except OSError as error:
                raise _usage_error(from_os_error(error), options) from None
            except HandrailError as error:
                raise _usage_error(error, options) from None

        command = click.command(
            distribution,
            cls=_ServerCommand,
            epilog=_EPILOG,
            context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
        )(run)
        _refuse_clashes(command.params, shared)
        command.params.extend(shared)
        return click.version_option(version, prog_name=distribution)(command)

    return decorate


def _shared_parameters(*, writes: bool) -> list[click.Parameter]:
    """Return the click parameters that every server's command has."""
    holder = click.Command("shared")
    if writes:
        READ_ONLY_OPTION(holder)
    for add_option in (*SHARED_OPTIONS, *HTTP_OPTIONS):
        add_option(holder)
    return holder.params


def _names_of(parameters: list[click.Parameter]) -> list[str]:
    return [parameter.name for parameter in parameters if parameter.name]


def _installed_version(distribution: str) -> str:
    """Return a package's version. A script that is not installed has none, and still runs."""
    try:
        return importlib.metadata.version(distribution)
    except importlib.metadata.PackageNotFoundError:
        return "0+unknown"


def _refuse_clashes(own: list[click.Parameter], shared: list[click.Parameter]) -> None:
    """Refuse a server's own parameter that would hide a shared one, or be hidden by it."""
    taken = {"version", "--version", *_names_of(shared)}
    for parameter in shared:
        taken.update(parameter.opts)
    for parameter in own:
        for name in (*parameter.opts, parameter.name):
            if name in taken:
                raise TypeError(
                    f"The command's own {name!r} clashes with an option that every server has."
                    " Give it another name."
                )


def _tune_interpreter() -> None:
    """Set Python up for serving many short calls."""
    # What is alive now stays alive, and most of a call's objects die with it.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    # After each system call, a quick call waits this long for every busy thread's turn.
    sys.setswitchinterval(_SECONDS_FOR_A_THREADS_TURN)


def _usage_error(error: HandrailError, options: Options) -> click.UsageError:
    """Turn a failure at the start into a message for the terminal, with secrets masked."""
    message = f"{error.problem} {error.hint}".strip()
    return click.UsageError(options.secrets.mask(message))
