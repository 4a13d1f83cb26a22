"""`tools`, `resources` and `prompts`: what a server offers."""

import textwrap

import click
from mcp import Client

from handrail_cli.client.connection import list_all
from handrail_cli.client.content import say_json
from handrail_cli.client.targets import client_command
from handrail_cli.client.values import variants
from handrail_cli.terminal import say
from handrail_core.protocol.schemas import Schema

_url_argument = click.argument("address", metavar="[URL]", required=False)


@client_command
@_url_argument
async def tools(client: Client, as_json: bool) -> None:
    """List a server's tools.

    Example: handrail tools -- mcp-server-weather
    """
    found = await list_all(client.list_tools, "tools")
    if as_json:
        say_json({"tools": found})
        return
    for tool in found:
        schema = tool.input_schema
        parameters = []
        for name, field in schema.get("properties", {}).items():
            mark = "" if name in schema.get("required", ()) else "?"
            parameters.append(f"{name}{mark}: {_kind(field, schema)}")
        _describe(f"{tool.name}({', '.join(parameters)})", tool.description)


@client_command
@_url_argument
async def resources(client: Client, as_json: bool) -> None:
    """List a server's resources and resource templates.

    Example: handrail resources -- mcp-server-weather
    """
    fixed, templates = [], []
    if client.server_capabilities.resources:
        fixed = await list_all(client.list_resources, "resources")
        templates = await list_all(client.list_resource_templates, "resource_templates")
    if as_json:
        say_json({"resources": fixed, "resourceTemplates": templates})
        return
    for item in (*fixed, *templates):
        _describe(getattr(item, "uri", None) or item.uri_template, item.description or item.name)
    if not (fixed or templates):
        say("This server has no resources.", err=True)


@client_command
@_url_argument
async def prompts(client: Client, as_json: bool) -> None:
    """List a server's prompts.

    Example: handrail prompts -- mcp-server-weather
    """
    found = []
    if client.server_capabilities.prompts:
        found = await list_all(client.list_prompts, "prompts")
    if as_json:
        say_json({"prompts": found})
        return
    for prompt in found:
        names = [f"{given.name}{'' if given.required else '?'}" for given in prompt.arguments or ()]
        _describe(f"{prompt.name}({', '.join(names)})", prompt.description)
    if not found:
        say("This server has no prompts.", err=True)


def _kind(field: Schema, root: Schema) -> str:
    """Describe a parameter's type or its choices, such as `integer` or `asc|desc`."""
    kinds = [
        "|".join(map(str, variant["enum"])) if "enum" in variant else variant.get("type", "any")
        for variant in variants(field, root)
    ]
    return "|".join(dict.fromkeys(str(kind) for kind in kinds if kind != "null"))


def _describe(title: str, description: str | None) -> None:
    """Print a title in bold, and its description indented below it."""
    say(" ".join(title.split()), bold=True)
    if description:
        text = " ".join(description.split())
        say(textwrap.indent(textwrap.fill(text, width=96), "    "))
