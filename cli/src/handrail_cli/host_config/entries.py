"""The servers that a host's file lists, with their variables filled in as the host would."""

import io
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from dotenv import dotenv_values
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError

from handrail_cli.host_config.catalog import HOSTS, Host, host_named, host_of
from handrail_cli.host_config.files import HostFile
from handrail_cli.host_config.shapes import URL_FIELDS, in_usual_form
from handrail_cli.terminal import Exit, Failure
from handrail_core.errors import suggest
from handrail_core.protocol.arguments import from_validation_error
from handrail_core.redaction import Secrets, names_a_secret

KEYS = ("mcpServers", "servers", "mcp_servers")
_VARIABLE = re.compile(r"\$\{(?:env:)?([^}]+?)(?::-([^}]*))?\}")
_OPENCODE_VARIABLE = re.compile(r"\{env:([^}]+)\}")
_BARE_VARIABLE = re.compile(r"\$(\w+)")


class Entry(BaseModel):
    """How to reach one server: by a command, or at a URL. The aliases are the hosts' spellings."""

    model_config = ConfigDict(coerce_numbers_to_str=True, populate_by_name=True)

    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: str | None = None
    url: Annotated[str, Field(validation_alias=AliasChoices(*URL_FIELDS))] = ""
    headers: Annotated[
        dict[str, str], Field(validation_alias=AliasChoices("headers", "http_headers"))
    ] = {}
    type: str = ""
    env_file: Annotated[str, Field(validation_alias="envFile")] = ""
    env_vars: list[str | dict[str, str]] = []
    env_http_headers: dict[str, str] = {}
    bearer_token_env_var: str = ""
    # Codex waits for a server only if it is required.
    required: bool = False
    startup_timeout_sec: float = 10

    def register_secrets(self, secrets: Secrets) -> None:
        """Add the secrets in this entry's arguments, variables and headers to `secrets`."""
        secrets.add_from_command(self.args)
        for name, value in (self.env | self.headers).items():
            if names_a_secret(name):
                secrets.add(value.removeprefix("Bearer "))


@dataclass
class ListedServer:
    """A server in a file. `problems` says why it cannot be started as it is written."""

    name: str
    entry: Entry = field(default_factory=Entry)
    disabled: bool = False
    problems: list[str] = field(default_factory=list)


def open_host_file(host_or_path: str) -> HostFile:
    """Load a file by its path or by its host's name. A project's file comes before the user's."""
    path = Path(host_or_path).expanduser()
    if not path.is_file() and (host := host_named(host_or_path)):
        files = [file for scope in ("project", "user") if (file := host.file(scope))]
        path = next((file for file in files if file.exists()), files[-1])
    if not path.exists():
        hint = f" Nor is it a host. {suggest(host_or_path, HOSTS)}"
        raise Failure(Exit.FILE, f"{path} does not exist.{'' if path.suffix else hint}")
    return HostFile.load(path)


def servers_in(file: HostFile) -> dict[str, ListedServer]:
    """Return the servers that a file lists, by name."""
    host = host_of(file.path) or Host()
    keys = {*KEYS, host.key}
    found: dict[str, Any] = {}
    for section in _sections(file.data):
        for key in sorted(keys):
            if isinstance(section.get(key), dict):
                found |= section[key]
    if not found:
        raise Failure(Exit.FILE, f"{file.path} lists no servers under {' or '.join(sorted(keys))}.")
    return {name: read_server(name, raw, host, file.path) for name, raw in found.items()}


def _sections(data: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the parts of a file that may list servers."""
    sections = [data, data.get("mcp")]  # VS Code's settings.json has them under mcp
    projects = data.get("projects")  # Claude Code keeps each folder's own servers here
    if isinstance(projects, dict):
        sections.append(projects.get(str(Path.cwd())))
    return [section for section in sections if isinstance(section, dict)]


def _project_of(path: Path, host: Host) -> Path:
    """Return the folder in which the host starts the servers of this file."""
    if host.desktop:
        return Path(path.anchor)
    if path.parent.name in (".vscode", ".cursor") and path.parent.parent != Path.home():
        return path.parent.parent
    return path.parent if path.name == ".mcp.json" else Path.cwd()


def read_server(name: str, raw: Any, host: Host, path: Path) -> ListedServer:
    """Parse one server's entry in the file at `path`, and note its problems."""
    project = _project_of(path, host)
    listed = ListedServer(name)
    if not isinstance(raw, dict):
        listed.problems.append("Its entry is not an object. Give it a command and args.")
        return listed
    listed.disabled = raw.get("disabled") is True or raw.get("enabled") is False
    raw = in_usual_form(raw)
    try:
        listed.entry = Entry.model_validate(_expand(raw, host, project, listed.problems))
    except ValidationError as error:
        listed.problems.append(f"Fix its entry. {from_validation_error(error).problem}")
    else:
        if not (listed.entry.command or listed.entry.url):
            listed.problems.append("Its entry has neither a command nor a url. Add one.")
        _apply_project(listed, project)
        _add_named_variables(listed)
    return listed


def _add_named_variables(listed: ListedServer) -> None:
    """Add the variables that a Codex entry names. Codex skips those that are not set."""
    entry = listed.entry
    names = [name if isinstance(name, str) else name.get("name", "") for name in entry.env_vars]
    entry.env = {name: os.environ[name] for name in names if name in os.environ} | entry.env
    for header, name in entry.env_http_headers.items():
        if name in os.environ:
            entry.headers[header] = os.environ[name]
    if name := entry.bearer_token_env_var:
        entry.headers["Authorization"] = f"Bearer {os.environ.get(name, '')}"
        if name not in os.environ:
            listed.problems.append(f"The variable {name} is not set. Set it.")


def _apply_project(listed: ListedServer, project: Path) -> None:
    """Set an entry's folder, and add the variables of its `envFile`."""
    entry = listed.entry
    entry.cwd = str(project / (entry.cwd or ""))
    if entry.env_file:
        try:
            values = (project / entry.env_file).read_text("utf-8-sig", "replace")
        except (OSError, ValueError):
            listed.problems.append(f"Its envFile, {entry.env_file}, cannot be read. Fix the path.")
        else:
            written = dotenv_values(stream=io.StringIO(values), interpolate=False)
            entry.env = {name: value or "" for name, value in written.items()} | entry.env


def _expand(value: Any, host: Host, project: Path, problems: list[str]) -> Any:
    """Fill in the variables in a JSON value as the host would. Missing ones go in `problems`."""

    def fill(found: re.Match[str]) -> str:
        """Return the value of one `${NAME}` or `${NAME:-default}`."""
        name = found[1]
        default = found[2] if found.re is _VARIABLE else None
        known = {
            "workspaceFolder": str(project),
            "workspaceFolderBasename": project.name,
            "userHome": str(Path.home()),
            "pathSeparator": os.sep,
            "/": os.sep,
            **os.environ,
        }
        if name.startswith("input:"):
            problems.append(f"{found[0]} is asked for by the host, so it cannot be started here.")
        elif name not in known and default is None:
            problems.append(f"The variable {name} is not set. Set it, or write its value in.")
        return known.get(name) or default or ""

    match value:
        case str():
            text = _BARE_VARIABLE.sub(r"${\1}", value) if "$VAR" in host.expands else value
            if "{env:VAR}" in host.expands:
                text = _OPENCODE_VARIABLE.sub(fill, text)
            text = _VARIABLE.sub(fill, text) if "${VAR}" in host.expands else text
            return os.path.expanduser(text) if "~" in host.expands else text  # noqa: PTH111
        case list():
            return [_expand(item, host, project, problems) for item in value]
        case dict():
            given = {key: item for key, item in value.items() if item is not None}
            return {key: _expand(item, host, project, problems) for key, item in given.items()}
    return value
