"""JSON-RPC messages as lines, and the error reply for a line that is not a valid message."""

import asyncio
import json
import re
from typing import Any, NoReturn

from mcp.types import (
    INVALID_REQUEST,
    PARSE_ERROR,
    ErrorData,
    JSONRPCError,
    JSONRPCMessage,
    JSONRPCNotification,
    JSONRPCRequest,
    JSONRPCResponse,
)
from pydantic import ValidationError
from pydantic_core import PydanticSerializationError

MAX_MESSAGE = 16 * 1024 * 1024
TOO_LARGE = f"Too large: a message may have {MAX_MESSAGE >> 20} MiB at most. Send it in parts."

# A message too long to parse still has its id at one end or the other, outside `params`.
_EDGE_BYTES = 512
_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[ !#-\[\]-~]*")'
_OTHER_FIELD = rb'"(?:jsonrpc|method)"\s*:\s*"[^"]*"'
_ID_FIRST = re.compile(rb"^\s*\{\s*(?:%s\s*,\s*)*%s\s*," % (_OTHER_FIELD, _ID))
_ID_LAST = re.compile(rb",\s*%s(?:\s*,\s*%s)*\s*\}\s*$" % (_ID, _OTHER_FIELD))


class RefusedError(Exception):
    """A line that cannot be served. `reply` is the answer that it gets."""

    def __init__(self, code: int, message: str, request_id: Any = None) -> None:
        super().__init__(message)
        if type(request_id) not in (int, str):
            request_id = None
        error = ErrorData(code=code, message=message)
        self.reply = JSONRPCError(jsonrpc="2.0", id=request_id, error=error)


async def read_line(reader: asyncio.StreamReader) -> bytes:
    """Return the next line, or nothing at the end of the input.

    A line past the reader's limit is skipped, and raises `RefusedError`.
    """
    skipped_start = skipped_end = b""
    while True:
        try:
            line = await reader.readuntil(b"\n")
        except asyncio.IncompleteReadError as unfinished:
            line = unfinished.partial
        except asyncio.LimitOverrunError as overrun:
            skipped = await reader.readexactly(overrun.consumed)
            skipped_start = skipped_start or skipped[:_EDGE_BYTES]
            skipped_end = skipped[-_EDGE_BYTES:]
            continue
        if not skipped_start:
            return line
        request_id = _find_id(skipped_start, skipped_end + line[-_EDGE_BYTES:])
        raise RefusedError(INVALID_REQUEST, TOO_LARGE, request_id)


def _find_id(start: bytes, end: bytes) -> Any:
    """Return the id of a message from its two ends, or None if it is in neither."""
    found = _ID_FIRST.match(start) or _ID_LAST.search(end)
    return json.loads(found[1]) if found else None


def parse(line: bytes) -> Any:
    """Parse a line as JSON, or raise `RefusedError`."""
    try:
        return json.loads(line, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise RefusedError(PARSE_ERROR, f"Parse error: {error}") from None


def as_message(data: Any) -> JSONRPCMessage:
    """Turn parsed JSON into a request, a notification or a reply, or raise `RefusedError`."""
    if not isinstance(data, dict):
        raise RefusedError(INVALID_REQUEST, "Invalid request: a message is one JSON object.")

    model: type[JSONRPCMessage]
    if "result" in data or "error" in data:
        model = JSONRPCError if "error" in data else JSONRPCResponse
    else:
        model = JSONRPCRequest if "id" in data else JSONRPCNotification
    try:
        return model.model_validate(data, by_name=False)
    except ValidationError as error:
        location = error.errors()[0]["loc"]
        field = str(location[0]) if location else ""
        request_id = data.get("id") if model is JSONRPCRequest else None
        raise RefusedError(
            INVALID_REQUEST, f"Invalid request: bad {field!r}.", request_id
        ) from None


def _refuse_constant(name: str) -> NoReturn:
    """Refuse `NaN` and `Infinity`, which Python's parser would accept."""
    raise ValueError(f"{name} is not JSON")


def encode(message: JSONRPCMessage) -> bytes:
    """Write a message as one line."""
    try:
        return message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
    except PydanticSerializationError:  # a lone surrogate, which UTF-8 cannot hold
        data = message.model_dump(by_alias=True, exclude_unset=True)
        return json.dumps(data, ensure_ascii=False).encode(errors="replace") + b"\n"
