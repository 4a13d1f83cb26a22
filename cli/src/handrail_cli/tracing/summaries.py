"""Sums up a record of the log in one line: what was asked, or what was answered and how quickly."""

import json
from http import HTTPStatus
from typing import Any

from handrail_core.output import count

_SPEAKERS = ("host", "server", "model")
_ENCODER = json.JSONEncoder(ensure_ascii=False)

OpenRequests = dict[tuple[str, str, str], tuple[float, str]]
"""When each open request was sent and its title, by its link, sender and id."""


def summarise(record: dict[str, Any], open_requests: OpenRequests) -> tuple[str, bool]:
    """Return the line for a record, and whether the record is a failure.

    A request is added to `open_requests`, and removed by its answer, which shows the time taken.
    """
    try:
        return _summary(record, open_requests)
    except (LookupError, TypeError, AttributeError):
        # A message of an odd shape is just what a log is read for, so it is shown as it is.
        return _compact(record["message"]), False


def _summary(record: dict[str, Any], open_requests: OpenRequests) -> tuple[str, bool]:
    """Do the work of `summarise` for a record of the usual shape."""
    sender, message = record["from"], record.get("message")
    fields = message if isinstance(message, dict) else {}
    request_id = str(record.get("id", fields.get("id")))
    if "request" in record or "method" in fields:
        title, detail = _request(record, fields)
        if request_id != "None":
            open_requests[record["link"], sender, request_id] = record["time"], title
        return f"{title} {detail}", False
    if not ("status" in record or "result" in fields or "error" in fields):
        text = record.get("text") or _compact(message)
        if sender in _SPEAKERS:
            return f"NOT PROTOCOL: {text}", True
        return f"{sender}: {text}", False

    asker = "server" if sender == "host" else "host"
    began, title = open_requests.pop((record["link"], asker, request_id), (None, "answer"))
    took = "" if began is None else f" in {(record['time'] - began) * 1000:,.1f} ms"
    detail, failed = _answer(fields) if fields else (record.get("text", ""), False)
    if failed or record.get("status", HTTPStatus.OK) >= HTTPStatus.BAD_REQUEST:
        return f"{title}{took}: ERROR {detail}", True
    return f"{title}{took}: {detail}", False


def _request(record: dict[str, Any], message: dict[str, Any]) -> tuple[str, str]:
    """Return the title and the details of a request to a model or a server."""
    if "request" in record:
        last = (message.get("messages") or [message])[-1]
        return record["request"], _compact(last.get("content", last)) if last else ""
    params = {key: value for key, value in (message.get("params") or {}).items() if key != "_meta"}
    if "name" in params:
        return f"{message['method']} {params['name']}", _compact(params.get("arguments", {}))
    return message["method"], _compact(params) if params else ""


def _answer(message: dict[str, Any]) -> tuple[str, bool]:
    """Return the text of an answer, and whether it is a failure."""
    match message:
        case {"error": {"message": text}}:
            return str(text), True
        case {"result": {"content": list(parts)} as result}:
            texts = (part.get("text", f"[{part.get('type')}]") for part in parts)
            return " ".join(texts), bool(result.get("isError"))
        case {"result": {"tools": list(tools)}}:
            names = ", ".join(tool["name"] for tool in tools)
            return f"{count(len(tools), 'tool')}: {names}", False
        case {"choices": [{"message": dict(reply)}, *_]}:
            calls = [call["function"] for call in reply.get("tool_calls") or ()]
            wanted = (f"{call['name']}({call.get('arguments', '')})" for call in calls)
            return " ".join([reply.get("content") or "", *wanted]), False
    return _compact(message.get("result", message)), bool(message.get("error"))


def _compact(value: Any) -> str:
    """Return a string as it is, and anything else as JSON on one line."""
    return value if isinstance(value, str) else _ENCODER.encode(value)
