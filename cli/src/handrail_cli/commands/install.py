"""`install` and `uninstall`: add a server to a host's file, and take it out again."""

from pathlib import Path
from urllib.parse import urlsplit

import click

from handrail_cli.client.values import split_headers, split_pairs
from handrail_cli.host_config import shapes
from handrail_cli.host_config.catalog import choose_file
from handrail_cli.host_config.files import HostFile, leaves_of
from handrail_cli.installing.environments import Environment, environment_of
from handrail_cli.installing.guards import GUARD_NAMES
from handrail_cli.installing.launch import keychain_items
from handrail_cli.installing.plan import Change
from handrail_cli.installing.secrets import check_name, refuse_written_secrets
from handrail_cli.installing.servers import absolute_arguments, find_server
from handrail_cli.launcher import keychain
from handrail_cli.origin import source_option
from handrail_cli.terminal import Exit, Failure, say
from handrail_core.errors import suggest

# Guessed names that different servers would share.
_VAGUE = ("uv", "docker", "podman", "index", "main", "server", "mcp", "mcp-server")

_host = click.argument("host_name", metavar="HOST")
_scope = click.option(
    "--scope",
    type=click.Choice(["user", "project"]),
    help="Whose file to change.  [default: user; for VS Code, project]",
)
_file = click.option(
    "--file", type=click.Path(dir_okay=False, path_type=Path), help="Or this file."
)
_dry_run = click.option("--dry-run", is_flag=True, help="Show the diff, and change nothing.")


@click.command(context_settings={"ignore_unknown_options": True})
@_host
@click.argument("server")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
@click.option("--name", help="The entry's name.  [default: the server's]")
@click.option("--env", multiple=True, metavar="KEY=VALUE", help="A variable for the server.")
@click.option(
    "--secret",
    "secrets",
    multiple=True,
    callback=check_name,
    metavar="NAME",
    help="A variable to keep in the system's keychain. It is asked for if it is not set.",
)
@click.option(
    "--drop-guard",
    "dropped_guards",
    multiple=True,
    type=click.Choice(GUARD_NAMES),
    metavar="NAME",
    help="Do not keep this option of the old entry, such as read-only or deny.",
)
@_scope
@_file
@click.option("--no-check", is_flag=True, help="Do not start the server to check it.")
@click.option("--print", "only_print", is_flag=True, help="Print the entry, and write no file.")
@_dry_run
@source_option
def install(
    host_name: str,
    server: str,
    args: tuple[str, ...],
    name: str | None,
    env: tuple[str, ...],
    secrets: tuple[str, ...],
    dropped_guards: tuple[str, ...],
    scope: str | None,
    file: Path | None,
    no_check: bool,
    only_print: bool,
    dry_run: bool,
    source: str | None,
) -> None:
    """Install a server for good, check that it starts, and add it to a host's file.

    HOST is claude-desktop, claude-code, cursor, vscode, cline, codex, gemini or opencode. SERVER is
    one of Handrail's, a project's folder, any command, or a URL. ARGS go to the server; put --
    before any that this command has too. A URL takes --header 'NAME: VALUE' and --token-variable
    NAME. Run it again to upgrade.

    Example: handrail install cursor filesystem ~/notes --read-only
    """
    host, path = choose_file(host_name, scope, file)
    old = HostFile(path, None, "", {}) if only_print else HostFile.load(path)
    installable = None
    if server.lower().startswith(("http://", "https://")):
        if env or secrets:
            raise click.UsageError("A URL takes no variables. Use --token-variable or --header.")
        change = Change(host, old, name or _name_in(server))
        given = _url_options.make_context("handrail install HOST URL", list(args)).params
        headers = split_headers(given["header"])
        change.entry = shapes.url_entry(host, server, headers, given["token_variable"])
    else:
        installable = find_server(server, list(args))
        change = Change(host, old, name or installable.name, new_secrets=secrets)
        arguments = absolute_arguments(server, list(args))
        change.set_command(installable, arguments, dict(split_pairs(env)), dropped_guards)

    text = change.new_text()
    if not name and change.name in _VAGUE and change.old_entry and text != old.text:
        raise Failure(Exit.USAGE, f"{path} has another server named {change.name}. Pass --name.")
    if host.is_project_file(path) and not only_print:
        refuse_written_secrets(change.entry, path)
    if installable and not dry_run:
        change.store_secrets()
        installable.install(source)
        installable.environment.add_user(None if only_print else path)
        if not no_check:
            change.check()

    if only_print:
        say(text.rstrip())
    elif text == old.text:
        say(f"{change.name} is already configured in {path}. The file was not changed.")
    else:
        change.save(text, dry_run=dry_run)
        if not dry_run:
            say(f"Restart the host. If it has trouble: handrail doctor {path}")


_url_options = click.Command(
    "url", params=[click.Option(["--header"], multiple=True), click.Option(["--token-variable"])]
)


def _name_in(url: str) -> str:
    """Return a name for the server at a URL: `https://mcp.example.com/mcp` gives `example`."""
    if not (hostname := urlsplit(url).hostname):
        raise click.UsageError(f"{url!r} names no host.")
    label = hostname.removeprefix("mcp.").removeprefix("www.").partition(".")[0]
    return label if label[:1].isalpha() and ":" not in label else "server"


@click.command()
@_host
@click.argument("name")
@_scope
@_file
@_dry_run
def uninstall(
    host_name: str, name: str, scope: str | None, file: Path | None, dry_run: bool
) -> None:
    """Take a server out of a host's file, with its secrets and, if nothing else uses it, its code.

    What the server stored, such as the undo journal, stays.

    Example: handrail uninstall cursor filesystem
    """
    host, path = choose_file(host_name, scope, file)
    change = Change(host, HostFile.load(path), name)
    if not change.old_entry:
        others = suggest(name, change.file.data.get(host.key) or {})
        raise Failure(Exit.USAGE, f"{path} has no server named {name!r}. {others}")
    change.save(change.file.without((host.key, name)), dry_run=dry_run)
    command = shapes.arguments_of(change.old_entry)
    if dry_run or not command:
        return
    account, secrets = keychain_items(command)
    for secret in secrets:
        keychain.remove(account, secret)
        say(f"Removed {secret} from the keychain.")
    environment = environment_of(command[0])
    if environment and environment.remove_if_unused(lambda user: _starts(user, environment)):
        say(f"Removed {environment.folder}.")


def _starts(host_file: Path, environment: Environment) -> bool:
    """Return whether a host's file starts a program of an environment, or might do so."""
    try:
        values = leaves_of(HostFile.load(host_file).data).values()
    except (Failure, OSError):
        return True
    words = [word for value in values for word in (value if isinstance(value, list) else [value])]
    return any(Path(str(word)).is_relative_to(environment.folder) for word in words)
