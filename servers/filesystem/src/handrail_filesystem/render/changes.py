"""What was changed, and what can be undone."""

import time
from collections.abc import Iterable

from handrail_core import Jail, inert
from handrail_core.output import count, take_lines
from handrail_core.text.decoding import UTF8
from handrail_core.text.editing import Edited
from handrail_filesystem.changing import Written
from handrail_filesystem.diffs import unified_diff
from handrail_filesystem.journal import Change, Recorded
from handrail_filesystem.render.listings import LINE_ENDS
from handrail_filesystem.render.pages import size_text
from handrail_filesystem.subtrees import Totals

_MOST_LISTED = 50


def name(jail: Jail, path: str) -> str:
    return inert(jail.display(path))


def written(jail: Jail, result: Written) -> str:
    kept = [size_text(result.size)]
    kept += [str(result.encoding)] * (result.encoding != UTF8)
    kept += [LINE_ENDS[result.line_end]] * (result.line_end != "\n")
    return f"{result.action} {name(jail, result.path)} ({', '.join(kept)})."


def with_totals(verb: str, jail: Jail, path: str, totals: Totals) -> str:
    inside = f"{count(totals.entries - 1, 'entry', 'entries')}, " * (totals.entries > 1)
    return f"{verb} {name(jail, path)} ({inside}{size_text(totals.size)})."


def diff(jail: Jail, path: str, edited: Edited, room: int, *, dry_run: bool) -> str:
    if edited.old == edited.new:
        return "[The edits change nothing. For other line ends, delete the file and write it anew.]"
    header = ["[A dry run: nothing was changed.]"] * dry_run
    header += [f"--- {name(jail, path)}", f"+++ {name(jail, path)}"]
    hunks = unified_diff(edited)
    lines = take_lines((line for part in (header, hunks, [""]) for line in part), room)
    if lines[-1]:
        made = "" if dry_run else " All the edits were made."
        lines.append(f"[The rest of the diff does not fit.{made}]")
    # Bytes that are not valid in the file's encoding are shown as a read shows them.
    return "\n".join(lines).encode(errors="replace").decode()


def change_text(jail: Jail, change: Change) -> str:
    paths = " to ".join(name(jail, path) for path in reversed(change.paths))
    return f"{change.action} {paths}"


def history_text(jail: Jail, changes: Iterable[Recorded], room: int) -> str:
    every = list(changes)
    rows = take_lines((_history_row(jail, each) for each in every[:_MOST_LISTED]), room)
    if earlier := len(every) - len(rows):
        rows.append(f"[{earlier:,} earlier. Give a path to see those of one file or directory.]")
    return "\n".join(rows) or "[There is nothing to undo.]"


def _history_row(jail: Jail, recorded: Recorded) -> str:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(recorded.time))
    state = "" if recorded.finished else " (interrupted)"
    return f"id={recorded.number} {when}{state} {change_text(jail, recorded.change)}"
