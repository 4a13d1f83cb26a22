"""The answer to a request that a guard turns away."""

from mcp.types import INVALID_REQUEST
from starlette.responses import JSONResponse


def refusal(status: int, message: str, **headers: str) -> JSONResponse:
    """Build an HTTP error whose body is a JSON-RPC error, which a host knows how to show."""
    body = {"jsonrpc": "2.0", "id": None, "error": {"code": INVALID_REQUEST, "message": message}}
    http_headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse(body, status, http_headers)
