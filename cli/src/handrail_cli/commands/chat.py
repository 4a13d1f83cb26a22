"""`chat`: talk to a model that can use the servers of a host's file."""

import importlib.util
import os
from collections.abc import Iterator
from pathlib import Path

import anyio
import click
import httpx2

from handrail_cli.client.targets import timeout_option
from handrail_cli.host_config.entries import open_host_file, servers_in
from handrail_cli.terminal import Exit, Failure, ask
from handrail_cli.tracing.log import TraceLog


@click.command()
@click.argument("question", required=False)
@click.option("--config", required=True, metavar="HOST|FILE", help="The servers to start.")
@click.option("--model", required=True, envvar="OPENAI_MODEL", help="The model's name.")
@click.option(
    "--base-url", metavar="URL", envvar="OPENAI_BASE_URL", help="Any OpenAI-compatible API."
)
@click.option(
    "--react", is_flag=True, help="Use tools by plain text, for a model with no tool calls."
)
@click.option("-y", "--yes", is_flag=True, help="Do not ask before each call.")
@click.option(
    "--max-steps",
    type=click.IntRange(min=1),
    default=10,
    show_default=True,
    help="The most replies of the model to one question.",
)
@click.option(
    "--log",
    "path",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Trace both conversations to this file.",
)
@timeout_option
def chat(
    question: str | None,
    config: str,
    model: str,
    base_url: str | None,
    react: bool,
    yes: bool,
    max_steps: int,
    path: Path | None,
    timeout: float,
) -> None:
    """Chat with a model that can use your servers. The key is read from OPENAI_API_KEY.

    Example: handrail chat --config .mcp.json --model gpt-5-mini 'Will it rain in Boise?'
    """
    if not importlib.util.find_spec("openai"):
        raise Failure(
            Exit.USAGE, "chat needs its extra: install handrail-cli[chat] from Handrail's source."
        )
    import openai  # noqa: PLC0415  (the extra)

    from handrail_cli.chat.session import Session  # noqa: PLC0415

    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise Failure(
            Exit.USAGE, "OPENAI_API_KEY holds a character that no key has. Copy it again."
        )
    if not key and not base_url:
        raise Failure(Exit.USAGE, "Set OPENAI_API_KEY, or pass --base-url for a local model.")
    servers = [
        server for server in servers_in(open_host_file(config)).values() if not server.disabled
    ]
    log = TraceLog(path) if path else None
    for server in servers:
        if server.problems:
            raise Failure(Exit.FILE, f"{server.name}: {' '.join(server.problems)}")
        if log:
            server.entry.register_secrets(log.secrets)

    try:
        api = openai.AsyncOpenAI(base_url=base_url, api_key=key or "no-key-is-set")
    except httpx2.InvalidURL as error:
        raise click.BadParameter(str(error), param_hint="--base-url") from None
    session = Session(api, model, react=react, ask_first=not yes, max_steps=max_steps, log=log)
    questions = [question] if question else _typed_questions()
    if not anyio.run(session.run, servers, questions, timeout):
        raise click.exceptions.Exit(Exit.OUT_OF_STEPS)


def _typed_questions() -> Iterator[str]:
    """Yield each line that the user types, until the input ends."""
    while line := ask("> "):
        if line.strip():
            yield line.strip()
