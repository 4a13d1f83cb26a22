"""Writes the replies of the tools that change files, and the history of changes."""

import time
from collections.abc import Sequence

from handrail_core import Jail, ReplyBuilder, inert
from handrail_core.output import count, note
from handrail_core.text.decoding import UTF8
from handrail_core.text.editing import Edited
from handrail_filesystem.render.files import LINE_END_NAMES, size_text
from handrail_filesystem.write.diff import unified_diff
from handrail_filesystem.write.journal import Change, Recorded
from handrail_filesystem.write.operations import Written
from handrail_filesystem.write.subtrees import Totals

_MAX_HISTORY_ROWS = 50


def display_name(jail: Jail, path: str) -> str:
    """Write an absolute path as replies show it: relative to the first root where possible."""
    return inert(jail.display(path))


def written_text(jail: Jail, result: Written) -> str:
    """Say what `write_file` did. The encoding and line ends are named unless UTF-8 and LF."""
    facts = [size_text(result.size)]
    if result.encoding != UTF8:
        facts.append(str(result.encoding))
    if result.line_end != "\n":
        facts.append(LINE_END_NAMES[result.line_end])
    return f"{result.action} {display_name(jail, result.path)} ({', '.join(facts)})."


def totals_text(verb: str, jail: Jail, path: str, totals: Totals) -> str:
    """Say what was copied or deleted, such as `Deleted build (12 entries, 40 KB).`."""
    facts = size_text(totals.size)
    if entries_inside := totals.entries - 1:
        facts = f"{count(entries_inside, 'entry', 'entries')}, {facts}"
    return f"{verb} {display_name(jail, path)} ({facts})."


def diff_text(jail: Jail, path: str, edited: Edited, *, dry_run: bool) -> str:
    """Return the unified diff of an edit, as far as it fits."""
    if edited.old == edited.new:
        return note(
            "The edits change nothing.", "To change line ends, delete the file and write it again."
        )
    reply = ReplyBuilder()
    if dry_run:
        reply.add_note("A dry run: nothing was changed.")
    reply.add(f"--- {display_name(jail, path)}")
    reply.add(f"+++ {display_name(jail, path)}")
    for line in unified_diff(edited):
        if not reply.fits(line):
            outcome = "" if dry_run else "All the edits were made."
            reply.add_note("The rest of the diff does not fit.", outcome)
            break
        reply.add(line)
    else:
        reply.add("")  # a complete diff ends with a line end, as patch tools need
    # Bytes that are not valid in the file's encoding cannot be sent, so they are replaced.
    return reply.text().encode(errors="replace").decode()


def change_text(jail: Jail, change: Change) -> str:
    """Name a change, such as `edit notes.txt` or `move a to b`."""
    path = display_name(jail, change.path)
    if change.origin:
        return f"{change.action} {display_name(jail, change.origin)} to {path}"
    return f"{change.action} {path}"


def history_text(jail: Jail, changes: Sequence[Recorded]) -> str:
    """Return the latest changes that can be undone, one on each line."""
    if not changes:
        return note("There is nothing to undo.")
    reply = ReplyBuilder()
    shown = reply.add_rows(_history_row(jail, one) for one in changes[:_MAX_HISTORY_ROWS])
    if earlier := len(changes) - shown:
        reply.add_note(
            f"{earlier:,} earlier.", "Give a path to see those of one file or directory."
        )
    return reply.text()


def _history_row(jail: Jail, recorded: Recorded) -> str:
    """Return a change with its id and its local time."""
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(recorded.time))
    state = "" if recorded.finished else " (interrupted)"
    return f"id={recorded.number} {when}{state} {change_text(jail, recorded.change)}"
