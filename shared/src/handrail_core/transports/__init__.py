"""The ways in which a host reaches a server."""
