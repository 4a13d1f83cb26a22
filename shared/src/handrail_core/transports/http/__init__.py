"""MCP over HTTP, for one user on loopback or for a team behind a load balancer."""

from handrail_core.transports.http.listener import serve_http

__all__ = ["serve_http"]
