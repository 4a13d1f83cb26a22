"""Writes the replies of the tools that change files, and the history of changes."""

import time
from collections.abc import Callable, Sequence

from handrail_core import Jail, ReplyBuilder, inert
from handrail_core.output import count, note
from handrail_core.text.decoding import UTF8, Encoding
from handrail_core.text.editing import Edited
from handrail_filesystem.render.files import LINE_END_NAMES, size_text
from handrail_filesystem.render.listings import omission_notes, walk_reply
from handrail_filesystem.search.replacing import FoundFiles
from handrail_filesystem.write.batches import Deleted, EditedFile
from handrail_filesystem.write.diff import unified_diff
from handrail_filesystem.write.journal import Dropped
from handrail_filesystem.write.operations import Written
from handrail_filesystem.write.records import Job, Summary
from handrail_filesystem.write.subtrees import Totals
from handrail_filesystem.write.undo import Undone, is_visible

_MAX_HISTORY_ROWS = 50
_MAX_NAMED_FILES = 20
_MAX_NAMED_JOBS = 10
_DRY_RUN = "A dry run: nothing was changed."


def display_name(jail: Jail, path: str) -> str:
    """Write an absolute path as replies show it: relative to the first root where possible."""
    return inert(jail.display(path))


def written_text(jail: Jail, result: Written) -> str:
    """Say what `write_file` did. The encoding and line ends are named unless UTF-8 and LF."""
    facts = [size_text(result.size)]
    if result.old_size is not None:
        facts.append(f"was {size_text(result.old_size)}")
    if result.encoding != UTF8:
        facts.append(_encoding_text(result.encoding))
    if result.line_end != "\n":
        facts.append(LINE_END_NAMES[result.line_end])
    return f"{result.action} {display_name(jail, result.path)} ({', '.join(facts)})."


def _encoding_text(encoding: Encoding) -> str:
    """Name an encoding, and say if it is only a guess."""
    return f"{encoding} (a guess)" if encoding.is_guess else str(encoding)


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
        reply.add_note(_DRY_RUN)
    encoding = edited.encoding
    if encoding.is_guess or (encoding.codec != UTF8.codec and not edited.inserted.isascii()):
        reply.add_note(f"The file is in {_encoding_text(encoding)}.")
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


def replaced_text(
    jail: Jail, files: Sequence[EditedFile], found: FoundFiles, *, dry_run: bool
) -> str:
    """Say how many matches were replaced in which files. A dry run shows a new line of each."""
    omissions = omission_notes(found.omissions) if found.omissions else []
    if not files:
        nothing = note(f"Nothing to replace in {count(found.searched, 'file')}.")
        return "\n".join([nothing, *omissions])
    matches = count(sum(file.replacements for file in files), "match", "matches")
    rows = [f"{display_name(jail, file.path)}:{file.replacements}" for file in files]
    if dry_run:
        rows = [f"{row} {inert(file.sample)}" for row, file in zip(rows, files, strict=True)]
    verb = "Would replace" if dry_run else "Replaced"
    heading = f"{verb} {matches} in {count(len(files), 'file')}."
    return "\n".join([_job_text(heading, rows, dry_run=dry_run), *omissions])


def moved_text(jail: Jail, moves: Sequence[tuple[str, str]], *, dry_run: bool = False) -> str:
    """Say what was moved. The caller named every path, so many moves are only counted."""
    verb = "Would move" if dry_run else "Moved"
    if len(moves) == 1:
        old, new = (display_name(jail, path) for path in moves[0])
        return _job_text(f"{verb} {old} to {new}.", [], dry_run=dry_run)
    return _job_text(f"{verb} {count(len(moves), 'path')}.", [], dry_run=dry_run)


def deleted_text(jail: Jail, deleted: Sequence[Deleted], *, dry_run: bool) -> str:
    """Say what was deleted, and name what cannot be brought back."""
    verb = "Would delete" if dry_run else "Deleted"
    if len(deleted) == 1:
        heading = totals_text(verb, jail, deleted[0].path, deleted[0].totals)
    else:
        entries = count(sum(each.totals.entries for each in deleted), "entry", "entries")
        size = size_text(sum(each.totals.size for each in deleted))
        heading = f"{verb} {len(deleted):,} paths ({entries}, {size})."
    lost = [
        note(f"{display_name(jail, each.path)} is too large for the journal: no undo.")
        for each in deleted
        if each.is_permanent
    ]
    return _job_text(heading, lost, dry_run=dry_run)


def _job_text(heading: str, rows: Sequence[str], *, dry_run: bool) -> str:
    """Return a job's outcome and some rows: a few, or after a dry run all that fit."""
    reply = walk_reply()
    if dry_run:
        reply.add_note(_DRY_RUN)
    reply.add(heading)
    shown = reply.add_rows(rows if dry_run else rows[:_MAX_NAMED_FILES])
    if shown < len(rows):
        reply.add_note(f"And {len(rows) - shown:,} more.")
    return reply.text()


def with_dropped_note(jail: Jail, reply: str, dropped: Sequence[Dropped]) -> str:
    """Put a note before a reply, that names the jobs which the journal dropped to make room."""
    if not dropped:
        return reply
    visible = [job for job, is_own in dropped if is_own and is_visible(jail, job)]
    names = [_summary_text(jail, job.summary) for job in visible[:_MAX_NAMED_JOBS]]
    if others := len(dropped) - len(names):
        names.append(count(others, "other change"))
    warning = note(f"The journal is full, so these can no longer be undone: {'; '.join(names)}.")
    return f"{warning}\n{reply}"


def undone_text(jail: Jail, undone: Undone) -> str:
    """Say what an undo or a redo took back."""
    summary = _summary_text(jail, undone.summary)
    if not undone.changed_anything:
        return f"Nothing was left to take back of: {summary}"
    return f"{'Redid' if undone.was_redo else 'Undid'}: {summary}"


def _summary_text(jail: Jail, summary: Summary) -> str:
    """Name a job, such as `edit notes.txt` or `move a to b, and 59 more`."""
    text = display_name(jail, summary.path)
    if summary.origin:
        text = f"{display_name(jail, summary.origin)} to {text}"
    more = f", and {summary.more:,} more" if summary.more else ""
    return f"{summary.action} {text}{more}"


def history_text(jail: Jail, jobs: Sequence[Job], is_own: Callable[[Job], bool]) -> str:
    """Return the latest jobs that can be taken back, one on each line."""
    if not jobs:
        return note("There is nothing to undo.")
    reply = ReplyBuilder()
    shown = reply.add_rows(
        _history_row(jail, job, is_own=is_own(job)) for job in jobs[:_MAX_HISTORY_ROWS]
    )
    if earlier := len(jobs) - shown:
        reply.add_note(
            f"{earlier:,} earlier.", "Give a path to see those of one file or directory."
        )
    return reply.text()


def _history_row(jail: Jail, job: Job, *, is_own: bool) -> str:
    """Return a job with its id and its local time."""
    words = [f"id={job.id}", time.strftime("%Y-%m-%d %H:%M", time.localtime(job.time))]
    if not is_own:
        words.append("(other session)")
    if not all(step.finished for step in job.steps):
        words.append("(interrupted)")
    if job.is_undo:
        words.append("undo of")
    return " ".join([*words, _summary_text(jail, job.summary)])
