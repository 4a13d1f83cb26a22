"""The command line of `handrail run`."""

import argparse
import os
from typing import NoReturn

from handrail_cli.launcher.cache import AnswerCache
from handrail_cli.launcher.identity import identify
from handrail_cli.launcher.process import serve
from handrail_cli.launcher.replay import Replayer

_DESCRIPTION = (
    "Answer a host's handshake and lists with the server's own earlier answers, and start the"
    " server when it is really needed. Example: handrail run -- npx some-mcp-server"
)


def parse(words: list[str]) -> argparse.Namespace:
    """Parse the words after `handrail run`. All that follows the first `--` is the `command`."""
    parser = argparse.ArgumentParser(
        "handrail run", usage="%(prog)s [OPTIONS] -- CMD...", description=_DESCRIPTION
    )
    add = parser.add_argument
    add("--cache", metavar="DIR", help="Where answers are kept.")
    add("--refresh", action="store_true", help="Replay nothing, and record new answers.")
    add("--source", metavar="DIR", help="A change in this folder makes a new version.")
    add(
        "--variables",
        type=lambda text: text.split(","),
        default=[],
        metavar="PREFIXES",
        help="Only variables with these prefixes can change the answers.",
    )
    add("--fixed", action="store_true", help="Every host gets the same answers, in any folder.")
    add("--fixed-resources", action="store_true", help="The list of resources never changes.")
    add(
        "--keychain",
        action="append",
        default=[],
        metavar="NAME",
        help="Give the server this variable, from the system's keychain.",
    )
    add("--account", default="", help="Whose secrets these are, as `install` named them.")

    split = words.index("--") if "--" in words else len(words)
    settings = parser.parse_args(words[:split])
    settings.command = words[split + 1 :]
    if not settings.command:
        parser.error("give -- and the server's command.")
    return settings


def launcher_in(command: list[str]) -> argparse.Namespace | None:
    """Return the settings of a command if it is `handrail run`, and None if it is another one."""
    match command:
        case [program, "run", *words] if os.path.basename(program) in ("handrail", "handrail.exe"):
            return parse(words)
    return None


def default_cache_folder() -> str:
    """Return the folder for recorded answers, among Handrail's other state."""
    import platformdirs  # noqa: PLC0415  (an installed entry names its folder, to start sooner)

    return os.path.join(platformdirs.user_state_dir("handrail", appauthor=False), "launcher")


def run(words: list[str]) -> NoReturn:
    """Serve the host on standard input and output, and exit as the server does."""
    settings = parse(words)
    secrets = [settings.account, *settings.keychain]
    identity = identify(settings.command, settings.source, settings.variables, secrets)
    cache = AnswerCache(settings.cache or default_cache_folder(), identity, is_fixed=settings.fixed)
    replayer = Replayer(
        cache, replays=not settings.refresh, has_fixed_resources=settings.fixed_resources
    )
    serve(replayer, settings.command, settings.account, settings.keychain)
