"""The answer to a request that a guard turns away."""

from mcp.types import INVALID_REQUEST
from starlette.responses import JSONResponse


def refusal(status: int, message: str, **headers: str) -> JSONResponse:
    """A JSON-RPC error, since that is what a host knows how to show."""
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": message}}
    return JSONResponse(body, status, {k.replace("_", "-"): v for k, v in headers.items()})
