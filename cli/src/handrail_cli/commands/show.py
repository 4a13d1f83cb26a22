"""`show`: a log as a conversation."""

import json
import textwrap
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from handrail_cli.terminal import Exit, Failure, one_line, say

_WIDTH = 160
_POLL = 0.1
_ARROWS = {"host": "→", "server": "←", "model": "←"}

Asked = dict[tuple[str, str, str], tuple[float, str]]
"""When each open request was sent and its title, by its link, sender and id."""


@click.command()
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.option("-f", "--follow", is_flag=True, help="Keep printing as the log grows.")
@click.option("--full", is_flag=True, help="Print each message whole.")
def show(path: Path, follow: bool, full: bool) -> None:
    """Print a log of trace, proxy or chat, with timings and sizes.

    Example: handrail show --follow ~/weather.jsonl
    """
    asked: Asked = {}
    link, understood, lines = None, 0, 0
    for lines, line in enumerate(_lines(path, follow=follow), 1):
        try:
            record = json.loads(line)
            summary, failed = _summary_of_any(record, asked)
            at = datetime.fromtimestamp(record["time"]).astimezone()
            head = f"{at:%H:%M:%S}.{at.microsecond // 1000:03} {record['bytes']:>9,} B"
            if link != (link := record["link"]):
                say(one_line(str(link), _WIDTH), bold=True)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
            say(f"[line {lines} is not a record]", err=True, dim=True)
            continue
        understood += 1
        arrow = _ARROWS.get(record["from"], "·")
        say(f"{head} {arrow} {one_line(summary, _WIDTH)}", fg="red" if failed else None)
        if full:
            whole = record.get("text") or json.dumps(
                record["message"], indent=2, ensure_ascii=False
            )
            say(textwrap.indent(whole, "    "), dim=True)
    if lines and not understood:
        raise Failure(Exit.FILE, f"{path} is not a log of trace, proxy or chat.")


def _lines(path: Path, *, follow: bool) -> Iterator[bytes]:
    with path.open("rb") as file:
        while True:
            line = file.readline()
            if line.endswith(b"\n") or (line and not follow):
                yield line
            elif not follow:
                return
            else:  # wait for the rest of the line, or start again if the log was emptied
                start = file.tell() - len(line)
                file.seek(start if path.stat().st_size >= start else 0)
                time.sleep(_POLL)


def _summary_of_any(record: dict[str, Any], asked: Asked) -> tuple[str, bool]:
    """A message of an odd shape is just what a log is read for, so it is shown as it is."""
    try:
        return _summary(record, asked)
    except (LookupError, TypeError, AttributeError):
        return _compact(record["message"]), False


def _summary(record: dict[str, Any], asked: Asked) -> tuple[str, bool]:
    """A record in a line, and whether it is a failure. `asked` pairs answers with requests."""
    sender, message = record["from"], record.get("message")
    fields = message if isinstance(message, dict) else {}
    request_id = str(record.get("id", fields.get("id")))
    if "request" in record or "method" in fields:
        title, detail = _request(record, fields)
        if request_id != "None":
            asked[record["link"], sender, request_id] = record["time"], title
        return f"{title} {detail}", False
    if not ("status" in record or "result" in fields or "error" in fields):
        text = record.get("text") or _compact(message)
        stray = sender in _ARROWS
        return f"{'NOT PROTOCOL' if stray else sender}: {text}", stray

    asker = "server" if sender == "host" else "host"
    began, title = asked.pop((record["link"], asker, request_id), (None, "answer"))
    took = "" if began is None else f" in {(record['time'] - began) * 1000:,.1f} ms"
    detail, failed = _answer(fields) if fields else (record.get("text", ""), False)
    failed = failed or record.get("status", 200) >= 400  # noqa: PLR2004
    return f"{title}{took}: {'ERROR ' if failed else ''}{detail}", failed


def _request(record: dict[str, Any], message: dict[str, Any]) -> tuple[str, str]:
    if "request" in record:
        last = (message.get("messages") or [message])[-1]
        return record["request"], _compact(last.get("content", last))
    params = {key: value for key, value in (message.get("params") or {}).items() if key != "_meta"}
    if "name" in params:
        return f"{message['method']} {params['name']}", _compact(params.get("arguments", {}))
    return message["method"], _compact(params) if params else ""


def _answer(message: dict[str, Any]) -> tuple[str, bool]:
    match message:
        case {"error": {"message": text}}:
            return str(text), True
        case {"result": {"content": list(parts)} as result}:
            texts = (part.get("text", f"[{part.get('type')}]") for part in parts)
            return " ".join(texts), bool(result.get("isError"))
        case {"result": {"tools": list(tools)}}:
            return f"{len(tools)} tools: {', '.join(tool['name'] for tool in tools)}", False
        case {"choices": [{"message": dict(said)}, *_]}:
            calls = [call["function"] for call in said.get("tool_calls") or ()]
            wanted = (f"{call['name']}({call.get('arguments', '')})" for call in calls)
            return " ".join([said.get("content") or "", *wanted]), False
    return _compact(message.get("result", message)), bool(message.get("error"))


def _compact(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
