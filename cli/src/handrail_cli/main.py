"""The entry point."""

import importlib
import io
import sys
from typing import Any

import click

from handrail_cli.terminal import Exit, Failure

# By module. Each is imported when it is used, so that `--help` and `trace` start without the SDK.
_COMMANDS = {
    "browse": {
        "tools": "List a server's tools",
        "resources": "List its resources",
        "prompts": "List its prompts",
    },
    "use": {"call": "Call a tool", "read": "Read a resource", "prompt": "Get a prompt"},
    "install": {"install": "Add a server to a host's file"},
    "doctor": {"doctor": "Find why a server does not work"},
    "trace": {"trace": "Log what passes between a host and a server"},
    "proxy": {"proxy": "Log what passes between a host and a model's API"},
    "show": {"show": "Print either log, with timings and sizes"},
    "chat": {"chat": "Talk to a model that can use your servers"},
    "new": {"new": "Start your own server"},
}
_USE_THE_SDK = ("browse", "use", "doctor", "proxy", "chat")
_EXIT_CODES = (
    "Exit codes: 1 the call failed, or doctor found a problem; 2 bad usage; 3 the server could not"
    " be reached; 4 a file could not be used; 5 the model's API failed; 6 chat ran out of steps."
)


class _Handrail(click.Group):
    """Holds a stand-in for each command, and loads the one that is chosen."""

    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        for module, names in _COMMANDS.items():
            if name in names:
                if module in _USE_THE_SDK:
                    importlib.import_module("handrail_core.protocol.sdk")  # the quick way
                commands = importlib.import_module(f"handrail_cli.commands.{module}")
                return name, getattr(commands, name), rest
        return None, None, rest

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort):
            ctx.exit(Exit.INTERRUPTED)
        except BrokenPipeError:
            raise  # click leaves quietly, as befits `| head`
        except OSError as error:
            subject = f"{error.filename}: " if error.filename else ""
            raise Failure(Exit.FILE, f"{subject}{error.strerror or error}.") from None


@click.group(
    cls=_Handrail,
    commands=[
        click.Command(name, short_help=summary)
        for summaries in _COMMANDS.values()
        for name, summary in summaries.items()
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_EXIT_CODES,
)
@click.version_option(package_name="handrail-cli")
def main() -> None:
    """Install, call, debug and watch any MCP server, and start your own.

    Example: handrail call find_place place=Portland -- mcp-server-weather
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows would write to a pipe or a file in a code page that lacks most characters.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
