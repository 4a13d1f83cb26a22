"""`call`, `read` and `prompt`: use one thing that a server offers."""

from pathlib import Path

import click
from mcp import Client

from handrail_cli.client.connection import list_all
from handrail_cli.client.content import as_text, result_text, say_json
from handrail_cli.client.targets import client_command
from handrail_cli.client.values import split_pairs, typed_arguments
from handrail_cli.terminal import Exit, Failure, say
from handrail_core.errors import suggest

_pairs = click.argument("pairs", metavar="[KEY=VALUE]...", nargs=-1)
_output_dir = click.option(
    "--output-dir",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where images and other binary content are saved.  [default: here]",
)


@client_command
@click.argument("tool")
@_pairs
@_output_dir
async def call(
    client: Client, tool: str, pairs: tuple[str, ...], output_dir: Path, as_json: bool
) -> None:
    """Call a tool. Values are typed by its schema; an array is JSON, or its key repeated.

    Example: handrail call get_forecast place='Clare, MI' days=2 -- mcp-server-weather
    """
    schemas = {
        listed.name: listed.input_schema for listed in await list_all(client.list_tools, "tools")
    }
    if tool not in schemas:
        raise Failure(Exit.USAGE, f"The server has no tool {tool!r}. {suggest(tool, schemas)}")
    result = await client.call_tool(tool, typed_arguments(pairs, schemas[tool]))
    if as_json:
        say_json(result)
    else:
        say(result_text(result, output_dir).removesuffix("\n"), err=result.is_error)
    if result.is_error:
        raise click.exceptions.Exit(Exit.FAILED)


@client_command
@click.argument("uri")
@_output_dir
async def read(client: Client, uri: str, output_dir: Path, as_json: bool) -> None:
    """Read a resource.

    Example: handrail read weather://alerts/IA -- mcp-server-weather
    """
    result = await client.read_resource(uri)
    if as_json:
        say_json(result)
        return
    for part in result.contents:
        say(as_text(part, output_dir).removesuffix("\n"))


@client_command
@click.argument("name")
@_pairs
@_output_dir
async def prompt(
    client: Client, name: str, pairs: tuple[str, ...], output_dir: Path, as_json: bool
) -> None:
    """Get a prompt.

    Example: handrail prompt briefing place='Clare, MI' -- mcp-server-weather
    """
    result = await client.get_prompt(name, dict(split_pairs(pairs)))
    if as_json:
        say_json(result)
        return
    for message in result.messages:
        say(f"{message.role}: {as_text(message.content, output_dir)}")
