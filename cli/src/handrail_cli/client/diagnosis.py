"""Starts a server as a host would, and says what is wrong with it and how to fix it."""

import json
import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from mcp.client.session import MessageHandlerFnT
from mcp.types import Tool
from pydantic import ValidationError

from handrail_cli.client.connection import connect, list_all
from handrail_cli.host_config import jsonc
from handrail_cli.host_config.catalog import DESKTOP_PATH, Host
from handrail_cli.host_config.entries import KEYS, Entry
from handrail_cli.host_config.files import BACKSLASH_HINT, HostFile
from handrail_cli.launcher.command import launcher_in
from handrail_cli.terminal import Failure, preview
from handrail_core.output import count

SLOW_START = 5
MAX_NAME_CHARS = 60
LARGE_TOOL_LIST = 10_000
_BYTES_PER_TOKEN = 4.3
_PLACEHOLDER = re.compile(
    r"<.*>|(your|my|insert|replace)[-_ ].*|changeme|x{3,}|\.\.\.", re.IGNORECASE
)


@dataclass(frozen=True)
class Finding:
    """Something that doctor saw. The text of a problem or a warning ends with its fix."""

    level: Literal["ok", "warning", "problem"]
    text: str


def check_file(file: HostFile, host: Host | None) -> Iterator[Finding]:
    """Yield what is wrong with a file that we can read but its host may not."""
    if not file.is_plain_utf8:
        fix = "Some hosts cannot read that. Save it as UTF-8 with no byte order mark."
        yield Finding("warning", f"The file is not plain UTF-8. {fix}")
    if host and host.strict_json and not jsonc.is_strict(file.text):
        yield Finding("problem", "This host reads no comment or trailing comma. Remove them.")
    for key in KEYS:
        if host and key != host.key and file.data.get(key):
            yield Finding("problem", f"This host does not look under {key}. Write {host.key}.")


async def diagnose(name: str, entry: Entry, timeout: float, host: Host | None) -> list[Finding]:
    """Check an entry, start its server as the host would, and return all that was found."""
    if host and host.desktop and sys.platform != "win32":
        entry = entry.model_copy(update={"env": {"PATH": DESKTOP_PATH} | entry.env})
    findings = [*_check_escapes(entry), *_check_command(entry)] if entry.command else []
    if host and not host.expands and (found := re.search(r"\$\{.*?\}", entry.model_dump_json())):
        findings.append(Finding("warning", f"This host does not fill in {found[0]}. Write it out."))
    if any(finding.level == "problem" for finding in findings):
        return findings

    noise: list[str] = []

    async def listen(message: object) -> None:
        """Collect the lines of stdout that were not protocol messages."""
        if isinstance(message, ValidationError):
            noise.append(str(message.errors()[0]["input"]).rstrip())

    try:
        if launcher_in([entry.command, *entry.args]):
            # The server itself is examined, but the host waits only for the launcher's answers.
            refreshing = entry.model_copy(update={"args": ["run", "--refresh", *entry.args[1:]]})
            tools, _ = await _list_tools(refreshing, timeout, listen)
            _, seconds = await _list_tools(entry, timeout, listen)
        else:
            tools, seconds = await _list_tools(entry, timeout, listen)
        findings.append(_check_start(seconds, _start_limit(entry, host)))
        findings += _check_tools(name, tools)
    except Failure as failure:
        fix = (
            "Fix that. A host may pass on neither the shell's variables nor its folder:"
            " put what it needs under env, and write absolute paths."
        )
        findings.append(
            Finding("problem", f"{failure.message}\n{fix}" if entry.command else failure.message)
        )
    if noise:
        text = f"It writes to stdout, which is for the protocol alone: {preview(noise[0], 80)!r}."
        findings.append(Finding("problem", f"{text} Print to stderr instead."))
    return findings


async def _list_tools(
    entry: Entry, timeout: float, listen: MessageHandlerFnT
) -> tuple[list[Tool], float]:
    """Return a server's tools, and how many seconds after its start they came."""
    started = time.monotonic()
    async with connect(entry, timeout, message_handler=listen) as client:
        has_tools = client.server_capabilities.tools
        tools = await list_all(client.list_tools, "tools") if has_tools else []
        return tools, time.monotonic() - started


def _check_escapes(entry: Entry) -> Iterator[Finding]:
    r"""Yield each Windows path whose single backslashes were read as escapes, as in `C:\temp`."""
    for text in (entry.command, *entry.args, *entry.env.values()):
        if re.search(r"(?<!\w)[A-Za-z]:[\b\f\n\r\t\\]", text) and not text.isprintable():
            yield Finding("problem", f"{text!r} holds a control character. {BACKSLASH_HINT}")


def _check_command(entry: Entry) -> Iterator[Finding]:
    """Yield what is wrong with an entry's folder, command and variables."""
    if entry.cwd and not os.path.isdir(entry.cwd):  # noqa: PTH112
        yield Finding("problem", f"Its cwd, {entry.cwd}, is not a folder. Fix the path.")
    is_path = os.sep in entry.command
    command = os.path.join(entry.cwd or "", entry.command) if is_path else entry.command  # noqa: PTH118
    if not shutil.which(command, path=entry.env.get("PATH")):
        if found := shutil.which(os.path.expanduser(command)):  # noqa: PTH111
            fix = f"The host does not have your shell's PATH, nor expand ~. Write {found} instead."
        elif " " in command and shutil.which(command.split()[0]):
            fix = "Put only the program in command, and the rest in args."
        else:
            fix = "Install it, or write the absolute path of an executable file."
        yield Finding("problem", f"{entry.command!r} is not found (spawn ENOENT). {fix}")
    for variable, value in entry.env.items():
        if value != os.environ.get(variable) and (not value or _PLACEHOLDER.fullmatch(value)):
            yield Finding("warning", f"{variable} is empty or a placeholder. Give it its value.")


def _start_limit(entry: Entry, host: Host | None) -> float | None:
    """Return how many seconds the host waits for this entry's tools, if that is known and short."""
    if entry.required:
        return entry.startup_timeout_sec
    return host.start_seconds if host else None


def _check_start(seconds: float, limit: float | None) -> Finding:
    """Judge how long the server took to list its tools. `limit` is how long its host waits."""
    text = f"It listed its tools {seconds:.1f} s after the start."
    fix = "Add it with `handrail install`, whose launcher answers at once."
    if limit and seconds >= limit:
        return Finding(
            "problem", f"{text} This host waits {limit:g} s, then goes on without. {fix}"
        )
    if limit and seconds >= limit / 2:
        return Finding(
            "warning", f"{text} This host waits {limit:g} s: too little when busy. {fix}"
        )
    if seconds >= SLOW_START:
        return Finding("warning", f"{text} Codex waits 1 s, and Cline 10. {fix}")
    return Finding("ok", text)


def _check_tools(server: str, tools: list[Tool]) -> Iterator[Finding]:
    """Yield the size of the tool list, and whatever hosts would reject in it."""
    listed = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in tools]
    size = len(json.dumps(listed, separators=(",", ":")))
    tokens = round(size / _BYTES_PER_TOKEN)
    text = (
        f"The list of {count(len(tools), 'tool')} takes {size:,} bytes,"
        f" about {tokens:,} tokens of every request."
    )
    if tokens < LARGE_TOOL_LIST:
        yield Finding("ok", text)
    else:
        yield Finding("warning", f"{text} Turn off those that you do not use.")

    faults: dict[str, list[str]] = {}
    for tool in tools:
        for fault in {*_schema_faults(tool.input_schema), *_name_faults(server, tool.name)}:
            faults.setdefault(fault, []).append(tool.name)
    for fault, names in sorted(faults.items()):
        yield Finding("problem", f"{preview(', '.join(names), 200)}: {fault}")


def _name_faults(server: str, tool: str) -> Iterator[str]:
    """Yield the reasons why a host would reject a tool's name."""
    if len(server + tool) > MAX_NAME_CHARS:
        yield f"Cursor allows {MAX_NAME_CHARS} characters for server and tool name. Shorten either."
    if not re.fullmatch(r"[\w-]+", tool, re.ASCII):
        yield "model APIs take only letters, digits, _ and - in a name. Rename it."


def _schema_faults(schema: Any, *, top: bool = True) -> Iterator[str]:
    """Yield the reasons why a host would reject a schema, at any depth."""
    if isinstance(schema, list):
        for member in schema:
            yield from _schema_faults(member, top=False)
    if not isinstance(schema, dict):
        return
    if "$ref" in schema:
        yield "Gemini rejects $ref. Write the definition in place."
    if top and {"anyOf", "oneOf", "allOf"} & schema.keys():
        yield "model APIs reject a union at the top of a schema. Use one object."
    if "array" in str(schema.get("type")) and "items" not in schema:
        yield "VS Code rejects an array without items. Say what it holds."
    for key in ("items", "anyOf", "oneOf", "allOf", "additionalProperties"):
        yield from _schema_faults(schema.get(key), top=False)
    for key in ("properties", "$defs", "definitions"):
        if isinstance(named := schema.get(key), dict):
            yield from _schema_faults(list(named.values()), top=False)
