"""The entry point."""

import importlib
from typing import Any

import click

from handrail_cli.terminal import Exit, Failure

# By module. Each is imported when it is used, so that `trace` starts without the SDK.
_COMMANDS = {
    "browse": ("tools", "resources", "prompts"),
    "use": ("call", "read", "prompt"),
    "install": ("install",),
    "doctor": ("doctor",),
    "trace": ("trace",),
    "show": ("show",),
    "proxy": ("proxy",),
    "chat": ("chat",),
    "new": ("new",),
}
_EXIT_CODES = (
    "Exit codes: 1 the call failed, or doctor found a problem; 2 bad usage; 3 the server could not"
    " be reached; 4 a file could not be used; 5 the model's API failed; 6 chat ran out of steps."
)


class _Handrail(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:  # noqa: ARG002
        return [name for names in _COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:  # noqa: ARG002
        for module, names in _COMMANDS.items():
            if cmd_name in names:
                commands = importlib.import_module(f"handrail_cli.commands.{module}")
                command: click.Command = getattr(commands, cmd_name)
                return command
        return None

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
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=_EXIT_CODES,
)
@click.version_option(package_name="handrail-cli")
def main() -> None:
    """Install, call, debug and watch any MCP server, and start your own.

    Example: handrail call find_place place=Portland -- mcp-server-weather
    """
