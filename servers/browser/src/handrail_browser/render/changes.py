"""Describes what differs between two snapshots of one document."""

import itertools
import re
from collections import Counter
from dataclasses import dataclass, field

from handrail_browser.render.text import note_quoting_page, without_known_hidden_lines
from handrail_core.output import count
from handrail_core.text.lines import shorten

_REF = re.compile(r"(?<!\\)\[(?P<ref>e\d+) ")
_CONTROL = re.compile(rf"{_REF.pattern}[^\[\]]*\]?")
_MIN_REWORDED_SIMILARITY = 60
"""From this score, out of 100, a line counts as reworded and not as removed and replaced."""
_MAX_BARE_VALUE_CHARS = 12
_MAX_LABEL_CHARS = 60
_MAX_UNCHANGED_ROWS = 25
_MAX_REMOVED_CHARS = 120
_REMOVED_EXCERPT_CHARS = 40


@dataclass
class _Diff:
    """How the lines differ. Each index is that of a line in the new snapshot."""

    changed: set[int] = field(default_factory=set)
    """The new and the changed lines, with the labels that they need."""
    removed_lines: list[str] = field(default_factory=list)
    row_edits: Counter[int] = field(default_factory=Counter)
    """How many table rows were added, changed or removed at each index."""


def changes(old: list[str], new: list[str]) -> list[str]:
    """Return the new and changed lines in the page's order, then a note of what was removed."""
    # A menu that fades in or out should read like one that was added or removed.
    known = set(old)
    old = without_known_hidden_lines(old, known)
    new = without_known_hidden_lines(new, known)
    if old == new:
        return []
    diff = _compare(old, new)
    shown = diff.changed | _neighbours_of_moved_lines(new, diff)
    shown |= _rows_of_reordered_tables(new, diff.row_edits, shown)

    lines: list[str] = []
    for index in sorted(shown):
        if not lines:
            lines.append("[Changed:]")
        elif index - 1 not in shown:
            lines.append("…")
        lines.append(new[index])
    if removed := _really_removed(new, diff):
        lines.append(_removed_note(removed))
    return lines


def _compare(old: list[str], new: list[str]) -> _Diff:
    """Find the lines that were added, changed and removed."""
    from rapidfuzz.distance import Levenshtein  # noqa: PLC0415  (for a quicker start)

    diff = _Diff()
    for edit in Levenshtein.opcodes(old, new):
        if edit.tag == "equal":
            continue
        start = edit.dest_start
        before = old[edit.src_start : edit.src_end]
        after = new[start : edit.dest_end]
        diff.changed.update(range(start, edit.dest_end))
        diff.row_edits[start] += max(_count_rows(before), _count_rows(after))
        if after and start > 0 and _is_label_of(new[start - 1], after[0]):
            diff.changed.add(start - 1)
        if not _is_reworded_text(before, after):
            diff.removed_lines += before
    return diff


def _is_row(line: str) -> bool:
    return "|" in line


def _count_rows(lines: list[str]) -> int:
    return len([line for line in lines if _is_row(line)])


def _is_label_of(label: str, value: str) -> bool:
    """Return whether a line seems to label a bare number or word, which means little alone."""
    are_short = len(label) <= _MAX_LABEL_CHARS and len(value) <= _MAX_BARE_VALUE_CHARS
    are_plain_text = "[" not in label and "[" not in value and not label.startswith("<")
    return are_short and are_plain_text


def _is_reworded_text(before: list[str], after: list[str]) -> bool:
    """Return whether one line without controls was replaced by one similar line."""
    from rapidfuzz import fuzz  # noqa: PLC0415  (for a quicker start)

    if len(before) != 1 or len(after) != 1 or _REF.search(before[0]):
        return False
    return fuzz.ratio(before[0], after[0]) >= _MIN_REWORDED_SIMILARITY


def _neighbours_of_moved_lines(new: list[str], diff: _Diff) -> set[int]:
    """Return a neighbour of each line that has only moved, which shows where it is now."""
    if len(new) <= 1:
        return set()
    removed = set(diff.removed_lines)
    moved = [index for index in diff.changed if new[index] in removed]
    return {index - 1 if index > 0 else index + 1 for index in moved}


def _rows_of_reordered_tables(new: list[str], row_edits: Counter[int], shown: set[int]) -> set[int]:
    """Return all rows of each small table that seems sorted or filtered.

    Its changed rows alone would mislead.
    """
    rows: set[int] = set()
    for is_table, group in itertools.groupby(range(len(new)), lambda index: _is_row(new[index])):
        if not is_table:
            continue
        table_rows = list(group)
        after_table = table_rows[-1] + 1  # Rows that were removed from the end are counted here.
        edit_count = sum(row_edits[index] for index in [*table_rows, after_table])
        if edit_count > 1 and len(set(table_rows) - shown) <= _MAX_UNCHANGED_ROWS:
            rows.update(table_rows)
    return rows


def _really_removed(new: list[str], diff: _Diff) -> list[str]:
    """Return what is gone. That leaves out lines that moved, changed, or only got new refs."""
    changed_lines = [new[index] for index in diff.changed]
    removed_texts = Counter(_without_refs(line) for line in diff.removed_lines)
    changed_texts = Counter(_without_refs(line) for line in changed_lines)
    redrawn = removed_texts & changed_texts

    live_refs = set(_REF.findall("\n".join(new)))
    # A list that loses an item often reuses its controls for the next item. Such a ref is still
    # on the page, but does not show that its old line is.
    refs_in_place = set(live_refs)
    for line in changed_lines:
        if _without_refs(line) in redrawn:
            refs_in_place.difference_update(_REF.findall(line))

    removed = []
    for line in diff.removed_lines:
        text = _without_refs(line)
        if redrawn[text] > 0:
            redrawn[text] -= 1
        elif refs_in_place.isdisjoint(_REF.findall(line)):
            removed.append(text)
        elif controls := _removed_controls(line, live_refs):
            removed.append(_without_refs(controls))
    return removed


def _removed_controls(line: str, live_refs: set[str]) -> str:
    """Return those controls of an old line that are no longer on the page."""
    controls = _CONTROL.finditer(line)
    return " ".join(control.group() for control in controls if control["ref"] not in live_refs)


def _without_refs(line: str) -> str:
    """Turn `[e5 Save]` into `(Save)`, so that a dead ref is not mistaken for a live one."""
    return _REF.sub("(", line).replace("\\[", "(").replace("[", "(").replace("]", ")")


def _removed_note(lines: list[str]) -> str:
    """Return a note that quotes the removed lines or, if they are long, counts them."""
    text = " / ".join(lines)
    if len(text) <= _MAX_REMOVED_CHARS:
        return note_quoting_page(f"Removed: {text}")
    excerpt = shorten(text, _REMOVED_EXCERPT_CHARS)
    return note_quoting_page(f"Removed {count(len(lines), 'line')}: {excerpt}")
