"""SQLite's errors, as ours."""

import sqlite3

from handrail_core import HandrailError, UnavailableError


def translate(error: Exception) -> HandrailError | None:
    """Explain a failure of the index. Return None for any other error."""
    if isinstance(error, sqlite3.Error):
        return UnavailableError(f"the index cannot be used: {error}.", "Check the cache's disk.")
    return None
