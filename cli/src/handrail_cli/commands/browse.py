"""`tools`, `resources` and `prompts`: what a server offers."""

import textwrap

import click
from mcp import Client

from handrail_cli.connection import every
from handrail_cli.content import say_json
from handrail_cli.targets import client_command
from handrail_cli.terminal import say
from handrail_cli.values import variants
from handrail_core.protocol.schemas import Schema

_url_argument = click.argument("address", metavar="[URL]", required=False)


@client_command
@_url_argument
async def tools(client: Client, as_json: bool) -> None:
    """List a server's tools.

    Example: handrail tools -- mcp-server-weather
    """
    found = await every(client.list_tools, "tools")
    if as_json:
        say_json({"tools": found})
        return
    for tool in found:
        schema = tool.input_schema
        parameters = [
            f"{name}{'' if name in schema.get('required', ()) else '?'}: {_kind(field, schema)}"
            for name, field in schema.get("properties", {}).items()
        ]
        _describe(f"{tool.name}({', '.join(parameters)})", tool.description)


@client_command
@_url_argument
async def resources(client: Client, as_json: bool) -> None:
    """List a server's resources and resource templates.

    Example: handrail resources -- mcp-server-weather
    """
    fixed, templates = [], []
    if client.server_capabilities.resources:
        fixed = await every(client.list_resources, "resources")
        templates = await every(client.list_resource_templates, "resource_templates")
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
    found = (
        await every(client.list_prompts, "prompts") if client.server_capabilities.prompts else []
    )
    if as_json:
        say_json({"prompts": found})
        return
    for prompt in found:
        names = [f"{given.name}{'' if given.required else '?'}" for given in prompt.arguments or ()]
        _describe(f"{prompt.name}({', '.join(names)})", prompt.description)
    if not found:
        say("This server has no prompts.", err=True)


def _kind(field: Schema, root: Schema) -> str:
    kinds = [
        "|".join(map(str, variant["enum"])) if "enum" in variant else variant.get("type", "any")
        for variant in variants(field, root)
    ]
    return "|".join(dict.fromkeys(str(kind) for kind in kinds if kind != "null"))


def _describe(title: str, description: str | None) -> None:
    say(" ".join(title.split()), bold=True)
    if description:
        say(
            textwrap.fill(
                " ".join(description.split()), 100, initial_indent="    ", subsequent_indent="    "
            )
        )
