"""`handrail run`, which starts a stdio server only when a host really needs it.

A host waits for this code at every launch, and it stays in memory beside every open window. So at
the start it imports nothing but small parts of the standard library.
"""
