"""Saves the downloads that the model's actions asked for, and cancels all others."""

from __future__ import annotations

import asyncio
import json
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import anyio

from handrail_browser import driver
from handrail_browser.errors import reason_of
from handrail_browser.session import files
from handrail_browser.session.tab import Tab
from handrail_core import HandrailError, inert
from handrail_core.output import count
from handrail_core.text.lines import shorten

_SIZE_CHECK_SECONDS = 0.05
_MAX_URL_CHARS = 300


class Downloads:
    """One session's downloads. Each has a task of its own, since it may outlast the call."""

    def __init__(self, output: files.Files, add_note: Callable[[str], None]) -> None:
        self.tasks: set[asyncio.Task[None]] = set()
        """The downloads in progress. Each task is named after its file."""
        self._files = output
        self._add_note = add_note
        self._first_unasked: driver.Download | None = None
        self._unasked_count = 0

    async def handle(self, tab: Tab, download: driver.Download, *, asked_for: bool) -> None:
        """Start to save a download, or cancel it."""
        if not asked_for:
            self._first_unasked = self._first_unasked or download
            self._unasked_count += 1
            await _discard(download)
            return
        task = asyncio.create_task(self._save(tab, download), name=_quoted_name(download))
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)

    def take_unasked_note(self) -> str:
        """Return a sentence on the downloads that were cancelled since the last one, or ""."""
        first, number = self._first_unasked, self._unasked_count
        self._first_unasked, self._unasked_count = None, 0
        if first is None:
            return ""
        sentence = f"Not saved: {count(number, 'download')} that no action asked for"
        if first.url.startswith("http"):
            url = shorten(first.url, _MAX_URL_CHARS)
            return f"{sentence}. browser_navigate to {url} saves {_quoted_name(first)}."
        return f"{sentence}, such as {_quoted_name(first)}."

    async def _save(self, tab: Tab, download: driver.Download) -> None:
        """Wait for a download, move it to the output folder, and leave a note of the outcome."""
        name = _quoted_name(download)
        size_guard = asyncio.create_task(_cancel_when_too_large(tab, download))
        try:
            with tempfile.TemporaryDirectory(prefix="handrail-") as folder:
                temporary_file = Path(folder, "download")
                await download.save_as(temporary_file)
                await download.delete()
                path = await self._files.save_download(download.suggested_filename, temporary_file)
        except HandrailError as error:
            self._add_note(f"The download of {name} was not kept: {error.problem}")
        except (driver.Error, OSError) as error:
            if _is_too_large(tab, download):
                self._add_note(f"The download of {name} was stopped: {files.too_large().problem}")
            else:
                self._add_note(f"The download of {name} failed: {reason_of(error)}.")
        else:
            self._add_note(f"Downloaded to {inert(path)}")
        finally:
            size_guard.cancel()


def _is_too_large(tab: Tab, download: driver.Download) -> bool:
    return tab.download_sizes.get(download.url, 0) > files.MAX_DOWNLOAD_BYTES


async def _cancel_when_too_large(tab: Tab, download: driver.Download) -> None:
    """Cancel a download as soon as its declared size, or what has arrived, is past the limit."""
    while not _is_too_large(tab, download):  # noqa: ASYNC110  (the sizes come in many events)
        await anyio.sleep(_SIZE_CHECK_SECONDS)
    await _discard(download)


async def _discard(download: driver.Download) -> None:
    with suppress(driver.Error):
        await download.cancel()
        await download.delete()


def _quoted_name(download: driver.Download) -> str:
    return json.dumps(download.suggested_filename, ensure_ascii=False)
