"""Handrail beside its peers. Run `uv run python -m benchmarks [SUITE...]`."""
