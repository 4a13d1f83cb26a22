"""Records Playwright's traces, and saves them in the output folder."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from pathlib import Path

from handrail_browser import driver
from handrail_browser.session.files import Files
from handrail_core import ConflictError, inert


class Traces:
    """The traces that one session is recording: at most one for each of its contexts."""

    def __init__(self, files: Files, add_note: Callable[[str], None]) -> None:
        self.contexts: set[driver.BrowserContext] = set()
        self._files = files
        self._add_note = add_note

    async def start(self, context: driver.BrowserContext) -> None:
        """Start to record a context."""
        if context in self.contexts:
            raise ConflictError("a trace is being recorded.", "browser_stop_tracing saves it.")
        await context.tracing.start(screenshots=True, snapshots=True)
        self.contexts.add(context)

    async def stop(self, context: driver.BrowserContext) -> None:
        """Save a context's trace, and leave a note of where it is."""
        if context not in self.contexts:
            raise ConflictError("no trace is being recorded.", "browser_start_tracing starts one.")
        self.contexts.remove(context)
        with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
            temporary_file = Path(folder, "trace.zip")
            await context.tracing.stop(path=temporary_file)
            path = await self._files.save_download(temporary_file.name, temporary_file)
        self._add_note(f"The trace, with all that was typed, is saved to {inert(path)}")
