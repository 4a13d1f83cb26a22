"""Temporary."""

from handrail_core.sandbox.jail import Location

__all__ = ["Location"]
