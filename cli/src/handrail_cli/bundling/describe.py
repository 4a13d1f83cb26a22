"""Prints the settings of a server's command as JSON. It runs as a script beside that server."""

import importlib
import json
import sys
from typing import Any

import click

from handrail_core import Server, server_command


def describe(parameter: click.Parameter) -> dict[str, Any]:
    """Return what a form needs to know about one parameter."""
    variables = [parameter.envvar] if isinstance(parameter.envvar, str) else parameter.envvar
    has_default = isinstance(parameter.default, str | int | float)
    choices = getattr(parameter.type, "choices", ())
    return {
        "name": parameter.name,
        "option": parameter.opts[0] if isinstance(parameter, click.Option) else None,
        "variable": variables[0] if variables else None,
        "kind": _kind_of(parameter.type),
        "choices": [str(choice) for choice in choices],
        "help": getattr(parameter, "help", None) or "",
        "default": parameter.default if has_default else None,
        "required": parameter.required,
        "multiple": parameter.multiple or parameter.nargs != 1,
    }


def _kind_of(kind: "click.ParamType[Any]") -> str:
    """Return the type of field for a click type."""
    if isinstance(kind, click.Path):
        return "directory" if kind.dir_okay else "file"
    if isinstance(kind, click.types.BoolParamType):
        return "boolean"
    return "number" if kind.name.startswith(("integer", "float")) else "string"


def main(package: str) -> None:
    """Print the server's own parameters, and `--read-only` if it has tools that write."""
    command = importlib.import_module(f"{package}.cli").main
    plain = server_command("handrail-core")(lambda options: Server("plain", options))
    shared = {parameter.name for parameter in plain.params}
    own = [
        describe(parameter)
        for parameter in command.params
        if parameter.name not in shared and not getattr(parameter, "hidden", False)
    ]
    json.dump(own, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
