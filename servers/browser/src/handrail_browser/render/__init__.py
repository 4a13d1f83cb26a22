"""Outlines and logs as text."""
