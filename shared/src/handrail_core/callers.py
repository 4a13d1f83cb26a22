"""Who a request is from, as the HTTP transport found out."""

from mcp.server.auth.middleware.auth_context import get_access_token


def current_caller() -> str:
    """A stable name for the holder of a token; empty where there is no authentication."""
    return access.client_id if (access := get_access_token()) else ""


def caller_has_scope(scope: str) -> bool:
    return (access := get_access_token()) is None or scope in access.scopes
