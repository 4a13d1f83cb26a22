"""Pooled connections to PostgreSQL, and the read-only transaction in which each call runs."""
