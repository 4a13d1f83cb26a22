"""What reaches the user's terminal: text that cannot control it, and exit codes."""

import enum
import re
import signal
import sys
from typing import Any

import click

from handrail_core.text.invisible import INVISIBLE
from handrail_core.text.lines import one_line, shorten

# Besides the invisible characters: a carriage return, and lone surrogates.
_CANNOT_BE_SHOWN = re.compile("[\r\ud800-\udfff]")
# A preview reads no further than this many times its width, however much of that is white space.
_PREVIEW_READ_FACTOR = 20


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
    """A failure that ends the command with a message and an exit code, and no traceback."""

    def __init__(self, code: Exit, message: str) -> None:
        super().__init__(harmless(message))
        self.exit_code = code  # type: ignore[misc]


def harmless(text: str) -> str:
    """Escape whatever a terminal would obey or hide.

    The escapes are JSON's, so JSON stays valid.
    """
    text = INVISIBLE.sub(_json_escape, text.replace("\r\n", "\n"))
    return _CANNOT_BE_SHOWN.sub(_json_escape, text)


def _json_escape(found: re.Match[str]) -> str:
    """Write a character as JSON does, with one escape for each UTF-16 code unit."""
    units = found[0].encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    return "".join(f"\\u{unit}" for unit in units)


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print text that may come from outside. `style` is passed to `click.secho`."""
    click.secho(harmless(text), err=err, **style)


def ask(prompt: str) -> str:
    """Read a line from the user. At the end of the input, return an empty string."""
    click.echo(prompt, nl=False, err=True)
    # The event loop has taken over Ctrl-C, and cannot act on it while this waits.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return sys.stdin.readline()
    except KeyboardInterrupt:
        raise click.Abort from None
    finally:
        signal.signal(signal.SIGINT, previous)


def preview(text: str, width: int) -> str:
    """Return the start of a text on one line of at most `width` characters."""
    return shorten(one_line(harmless(text[: width * _PREVIEW_READ_FACTOR])), width)


class WithServerCommand(click.Command):
    """A command whose `server_command` argument is all that follows the first `--`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Parse what comes before `--`, and keep the rest as `server_command`."""
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["server_command"] = args[split + 1 :]
        return rest

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        """Add `-- CMD...` to the usage line."""
        return [*super().collect_usage_pieces(ctx), "[-- CMD...]"]
