"""How each host spells an entry."""

from typing import Any

from handrail_cli.host_config.catalog import Host
from handrail_cli.terminal import Exit, Failure

RawEntry = dict[str, Any]

URL_FIELDS = ("url", "httpUrl", "serverUrl")

_URL_TYPES = {
    "claude-code": "http",
    "vscode": "http",
    "cline": "streamableHttp",
    "opencode": "remote",
}
# How a header refers to the variable NAME. Codex has a field for it instead.
_REFERENCES = {"claude-code": "${NAME}", "gemini": "${NAME}", "opencode": "{env:NAME}"}
_USUAL_REFERENCE = "${env:NAME}"


def variables_field(host: Host) -> str:
    """Return the field that holds an entry's variables."""
    return "environment" if host.name == "opencode" else "env"


def command_entry(host: Host, command: list[str], variables: dict[str, str]) -> RawEntry:
    """Return the entry of a server that the host starts."""
    if host.name == "opencode":
        return {"type": "local", "command": command, "environment": variables}
    typed = {"type": "stdio"} if host.name == "vscode" else {}
    return typed | {"command": command[0], "args": command[1:], "env": variables}


def url_entry(
    host: Host, url: str, headers: dict[str, str], token_variable: str | None
) -> RawEntry:
    """Return the entry of a server that listens over HTTP."""
    if host.name == "claude-desktop":
        raise Failure(
            Exit.USAGE, "Claude Desktop's file takes no URL. Add it under Settings, Connectors."
        )
    if host.name == "codex":
        return {"url": url, "http_headers": headers, "bearer_token_env_var": token_variable}
    if token_variable and not host.expands:
        raise Failure(
            Exit.USAGE,
            f"{host.name} fills in no variables. Use --header 'Authorization: Bearer …'.",
        )
    if token_variable:
        reference = _REFERENCES.get(host.name, _USUAL_REFERENCE).replace("NAME", token_variable)
        headers = headers | {"Authorization": f"Bearer {reference}"}
    url_field = "httpUrl" if host.name == "gemini" else "url"
    return {"type": _URL_TYPES.get(host.name), url_field: url, "headers": headers}


def in_usual_form(entry: RawEntry) -> RawEntry:
    """Return the entry of any host with the usual `command`, `args` and `env`."""
    if isinstance(nested := entry.get("transport"), dict):  # as Cline writes it
        return nested
    match entry:
        case {"type": "local", "command": [program, *arguments]}:  # as opencode has it
            return entry | {"command": program, "args": arguments, "env": entry.get("environment")}
    return entry


def has_url(entry: RawEntry) -> bool:
    """Return whether an entry is that of a server which listens over HTTP."""
    return any(in_usual_form(entry).get(field) for field in URL_FIELDS)


def arguments_of(entry: RawEntry) -> list[str]:
    """Return an entry's command and arguments as they are written."""
    usual = in_usual_form(entry)
    arguments = usual.get("args")
    words = [usual.get("command"), *(arguments if isinstance(arguments, list) else [])]
    return [str(word) for word in words if word is not None]


def variables_of(entry: RawEntry) -> dict[str, Any]:
    """Return an entry's variables as they are written."""
    variables = in_usual_form(entry).get("env")
    return variables if isinstance(variables, dict) else {}
