"""The entry point."""

import importlib
import io
import sys
from contextlib import nullcontext
from typing import Any

import click

from handrail_cli.launcher.keychain import KeychainError
from handrail_cli.terminal import Exit, Failure
from handrail_core.startup import quick_imports

# The commands of each module, with their summaries. A module is imported only when it is used, so
# that `--help` and `trace` start without the SDK. `run` is only listed: `__main__` starts it.
_COMMANDS = {
    "browse": {
        "tools": "List a server's tools",
        "resources": "List its resources",
        "prompts": "List its prompts",
    },
    "use": {"call": "Call a tool", "read": "Read a resource", "prompt": "Get a prompt"},
    "install": {
        "install": "Install a server, and add it to a host's file",
        "uninstall": "Take it out again",
    },
    "run": {"run": "Start a server only when its host needs it"},
    "bundle": {"bundle": "Build a one-click extension for Claude Desktop"},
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
    """The group of all commands. It holds a placeholder for each, and loads the chosen one."""

    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        """List the commands in the order of `_COMMANDS`."""
        return list(self.commands)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        """Import the real command that the arguments name."""
        name, _, rest = super().resolve_command(ctx, args)
        for module, names in _COMMANDS.items():
            if name in names:
                with quick_imports() if module in _USE_THE_SDK else nullcontext():
                    commands = importlib.import_module(f"handrail_cli.commands.{module}")
                return name, getattr(commands, name), rest
        return None, None, rest

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command, and turn an interruption or a file error into its exit code."""
        try:
            return super().invoke(ctx)
        except (KeyboardInterrupt, click.Abort):
            ctx.exit(Exit.INTERRUPTED)
        except KeychainError as error:
            raise Failure(Exit.FAILED, str(error)) from None
        except BrokenPipeError:
            raise  # click exits quietly, which is right after `| head`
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
