"""The safety checks. `handrail_github.access` applies them to reads and writes."""
