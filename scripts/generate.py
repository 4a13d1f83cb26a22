"""Write the files that follow from the code: tool snapshots, README tables and `server.json`.

    uv run python -m scripts.generate [SERVER...]

The contract suite fails when one of them has drifted.
"""

import importlib
import json
import re
import sys
import tempfile
import tomllib
from pathlib import Path

import click

from handrail_core import server_command
from tests.support.clients import REPOSITORY
from tests.support.processes import on_pipes
from tests.support.servers import SERVERS, command_of, launched

SCHEMA = "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json"
SHARED = server_command("handrail-core", writes=True)(lambda _: None).params


def markdown_table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "".join(f"| {' | '.join(line)} |\n" for line in cells)


def tool_table(tools):
    def row(tool):
        schema = tool["inputSchema"]
        own = [name for name in schema["properties"] if name != "resume_at"]  # see docs/options.md
        names = [name if name in schema.get("required", ()) else f"{name}?" for name in own]
        writes = "" if tool["annotations"]["readOnlyHint"] else " (writes)"
        return f"`{tool['name']}`{writes}", ", ".join(f"`{n}`" for n in names), tool["description"]

    return markdown_table(("Tool", "Parameters", "What it does"), map(row, tools))


def option_table(parameters):
    def row(option):
        choices = getattr(option.type, "choices", None)
        value = "" if option.is_flag else option.metavar or "|".join(choices or ["VALUE"])
        shown = type(option.default) in (str, int, float) and option.default != ""
        variables = [option.envvar] if isinstance(option.envvar, str) else option.envvar or []
        names = [
            f"`{name}`"
            for name in variables
            if not name.startswith("MCP_") and name.upper() not in option.help
        ]
        others = f" Also from {', '.join(names)}." if names else ""
        usage = f"{option.opts[0]} {value}".strip()
        return f"`{usage}`", f"`{option.default}`" if shown else "", f"{option.help}{others}"

    options = [p for p in parameters if isinstance(p, click.Option) and not p.hidden]
    return markdown_table(("Option", "Default", "Meaning"), map(row, options))


def fill(text, name, content):
    pattern = rf"(<!-- {name} -->\n).*?(<!-- /{name} -->)"
    return re.sub(pattern, lambda found: found[1] + content + found[2], text, flags=re.DOTALL)


def registry_entry(name, pyproject, parameters):
    project = pyproject["project"]
    secret_variables = pyproject["tool"].get("handrail", {}).get("secret-variables", ())
    arguments = [
        {
            "type": "positional",
            "valueHint": p.name,
            "isRequired": p.required,
            "isRepeated": p.nargs < 0,
        }
        for p in parameters
        if isinstance(p, click.Argument) and not isinstance(p.type, click.Choice)
    ]
    variables = [
        {"name": variable, "description": p.help}
        for p in parameters
        if isinstance(p, click.Option) and not p.hidden and not isinstance(p.envvar, str | None)
        for variable in p.envvar[1:2]
    ]
    secrets = [{"name": secret, "isSecret": True} for secret in secret_variables]
    package = {
        "registryType": "pypi",
        "identifier": project["name"],
        "version": project["version"],
        "runtimeHint": "uvx",
        "transport": {"type": "stdio"},
        "packageArguments": arguments,
        "environmentVariables": secrets + variables,
    }
    return {
        "$schema": SCHEMA,
        "name": f"io.github.handrail/{name}",
        "description": project["description"],
        "version": project["version"],
        "packages": [{key: value for key, value in package.items() if value}],
    }


def generated_files(name, tools):
    """What each generated file should hold, given a server's tool list."""
    folder = REPOSITORY / "servers" / name
    pyproject = tomllib.loads((folder / "pyproject.toml").read_text("utf-8"))
    parameters = importlib.import_module(f"handrail_{name}.cli").main.params
    own = [p for p in parameters if p.name not in {shared.name for shared in SHARED}]

    shared_note = "The [options that every server has](../../docs/options.md) apply too.\n"
    readme = fill((folder / "README.md").read_text("utf-8"), "tools", tool_table(tools))
    reference = REPOSITORY / "docs" / "options.md"
    files = {
        folder / "README.md": fill(readme, "options", f"{option_table(own)}\n{shared_note}"),
        reference: fill(reference.read_text("utf-8"), "options", option_table(SHARED)),
        REPOSITORY / "tests/contract/snapshots" / f"{name}.json": as_json(tools),
    }
    if name != "template":  # it is for copying, not for publishing
        files[folder / "server.json"] = as_json(registry_entry(name, pyproject, own))
    return files


def as_json(value):
    return json.dumps(value, indent=2, ensure_ascii=False) + "\n"


def main(names):
    for name in names:
        with (
            tempfile.TemporaryDirectory() as folder,
            launched(name, Path(folder)) as launch,
            on_pipes(command_of(name, launch), env=launch.env) as wire,
        ):
            tools = wire.ask("tools/list")["result"]["tools"]
        for path, text in generated_files(name, tools).items():
            path.write_text(text, "utf-8")


if __name__ == "__main__":
    main(sys.argv[1:] or SERVERS)
