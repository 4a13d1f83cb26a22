"""`show`: a log as a conversation."""

import json
import textwrap
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from handrail_cli.terminal import Exit, Failure, harmless, preview
from handrail_cli.tracing.summaries import OpenRequests, summarise

_WIDTH = 160
_POLL_SECONDS = 0.1
_BATCH_BYTES = 256 * 1024  # printing each line by itself is slow
_ARROWS = {"host": "→", "server": "←", "model": "←"}
_RAISED_BY_A_BAD_LINE = (
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    OSError,
    RecursionError,
)


@click.command()
@click.argument("path", metavar="FILE", type=click.Path(dir_okay=False, path_type=Path))
@click.option("-f", "--follow", is_flag=True, help="Keep printing as the log grows.")
@click.option("--full", is_flag=True, help="Print each message whole.")
def show(path: Path, follow: bool, full: bool) -> None:
    """Print a log of trace, proxy or chat, with timings and sizes.

    Example: handrail show --follow ~/weather.jsonl
    """
    transcript = _Transcript(full=full)
    for lines in _batches(path, follow=follow):
        click.echo("\n".join(map(transcript.render, lines)))
    if transcript.lines and transcript.link is None:
        raise Failure(Exit.FILE, f"{path} is not a log of trace, proxy or chat.")


def _batches(path: Path, *, follow: bool) -> Iterator[list[bytes]]:
    """Yield a file's lines, many at a time. With `follow`, wait for more at its end."""
    with path.open("rb") as file:
        while (lines := file.readlines(_BATCH_BYTES)) or follow:
            if follow and lines and not lines[-1].endswith(b"\n"):  # the rest is still to come
                unfinished = lines.pop()
                file.seek(file.tell() - len(unfinished))
            if lines:
                yield lines
                continue
            time.sleep(_POLL_SECONDS)
            if path.stat().st_size < file.tell():  # the log was emptied
                file.seek(0)


class _Transcript:
    """Turns a log's lines into text for the terminal, with a heading where the link changes."""

    def __init__(self, *, full: bool) -> None:
        self._full = full
        self._open_requests: OpenRequests = {}
        self.link: str | None = None
        self.lines = 0

    def render(self, line: bytes) -> str:
        """Return the text for one line of the log."""
        self.lines += 1
        try:
            return "\n".join(self._parts(json.loads(line)))
        except _RAISED_BY_A_BAD_LINE:
            return click.style(f"[line {self.lines} is not a record]", dim=True)

    def _parts(self, record: dict[str, Any]) -> Iterator[str]:
        """Yield a heading if the link has changed, the summary, and with `full` the body."""
        summary, failed = summarise(record, self._open_requests)
        at = datetime.fromtimestamp(record["time"]).time().isoformat("milliseconds")  # noqa: DTZ006
        arrow = _ARROWS.get(record["from"], "·")
        text = harmless(f"{at} {record['bytes']:>9,} B {arrow} {preview(summary, _WIDTH)}")
        link = str(record["link"])
        if link != self.link:
            self.link = link
            yield click.style(harmless(preview(link, _WIDTH)), bold=True)
        yield click.style(text, fg="red") if failed else text
        if self._full:
            whole = record.get("text")
            if whole is None:
                whole = json.dumps(record["message"], indent=2, ensure_ascii=False)
            yield click.style(harmless(textwrap.indent(whole, "    ")), dim=True)
