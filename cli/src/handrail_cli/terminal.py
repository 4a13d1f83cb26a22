"""What reaches the user's terminal: text that cannot drive it, and exit codes."""

import enum
import re
import signal
import sys
from typing import Any

import click

# Control characters but tab and line feed, those that reorder text, and lone surrogates.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Exit(enum.IntEnum):
    """Why the command ended."""

    FAILED = 1
    USAGE = 2
    UNREACHABLE = 3
    FILE = 4
    MODEL = 5
    OUT_OF_STEPS = 6
    INTERRUPTED = 130


class Failure(click.ClickException):
    """A mistake or a mishap, which ends the command with a message and no traceback."""

    def __init__(self, code: Exit, message: str) -> None:
        super().__init__(harmless(message))
        self.exit_code = code  # type: ignore[misc]


def harmless(text: str) -> str:
    """Spell out whatever a terminal would obey. The spelling is JSON's, so JSON stays valid."""
    return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text.replace("\r\n", "\n"))


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    click.secho(harmless(text), err=err, **style)


def ask(prompt: str) -> str:
    """A line from the user, or nothing at the end of the input. Ctrl-C works inside a loop too."""
    click.echo(prompt, nl=False, err=True)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return sys.stdin.readline()
    except KeyboardInterrupt:
        raise click.Abort from None
    finally:
        signal.signal(signal.SIGINT, previous)


def one_line(text: str, width: int) -> str:
    flat = " ".join(text[: width * 20].split())
    return flat if len(flat) <= width else flat[: width - 1] + "…"


class WithServerCommand(click.Command):
    """A command whose `server_command` argument is all that follows the first `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["server_command"] = args[split + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- CMD...]"]
