"""Render changed files, as a list or as diffs. Code is passed on exactly as it is."""

import re

from handrail_core import inert
from handrail_core.output import note
from handrail_github.records import Record
from handrail_github.render.text import join_lines

_HUNK_HEADER = re.compile(r"@@ -(?P<old>\d+)\S* \+(?P<new>\d+)")


def changed_file_line(file: Record) -> str:
    """Summarize how a file changed: `modified src/a.py +3 -1`."""
    name = inert(file.text("filename"))
    if old_name := file.text("previous_filename"):
        name = f"{inert(old_name)} -> {name}"
    return f"{file.text('status')} {name} {_line_counts(file)}"


def file_diff(file: Record, *, numbered: bool = False) -> str:
    """Return one file's diff under a git header, or a note that says why it is not shown."""
    name = file.text("filename")
    old_name = file.text("previous_filename") or name
    header = f"diff --git {inert('a/' + old_name)} {inert('b/' + name)}"
    status = {"added": "new file", "removed": "deleted file"}.get(file.text("status"), "")
    if file.get("is_folded"):
        body = note(f"Generated, {_line_counts(file)}. To see it, give its name as path.")
    elif patch := file.text("patch"):
        body = _with_line_numbers(patch) if numbered else patch
    else:
        body = note(file.text("why_no_patch") or "GitHub gives no patch. It may be binary.")
    return join_lines(header, status, body)


def _line_counts(file: Record) -> str:
    """Return `+3 -1`. GitHub gives two zeros for a binary file, and for one that it skipped."""
    added, removed = file.number("additions"), file.number("deletions")
    return f"+{added} -{removed}" if added or removed else "(no line counts)"


def _with_line_numbers(patch: str) -> str:
    """Start each line with the number that a review comment takes.

    That is the old file's number for a removed line, and the new file's for any other.
    """
    lines = []
    old = new = 0
    for line in patch.split("\n"):
        if header := _HUNK_HEADER.match(line):
            old, new = int(header["old"]), int(header["new"])
            lines.append(line)
        elif line.startswith("-"):
            lines.append(f"{old}{line}")
            old += 1
        elif line.startswith("+"):
            lines.append(f"{new}{line}")
            new += 1
        elif line.startswith(" "):
            lines.append(f"{new}{line}")
            old += 1
            new += 1
        else:  # Git's remark that a file has no last line end.
            lines.append(line)
    return "\n".join(lines)
