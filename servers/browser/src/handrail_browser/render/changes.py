"""What is different between two snapshots of one document."""

import itertools
import re
from collections import Counter

from handrail_browser.render.hidden import without_known
from handrail_browser.render.text import note, shorten
from handrail_core.output import count

_REF = re.compile(r"(?<!\\)\[(e\d+) ")
_CONTROL = re.compile(rf"{_REF.pattern}[^\[\]]*\]?")
_ALIKE = 60
"""The score from which a line counts as changed, and not as replaced."""
_TERSE = 12
_LONGEST_LABEL = 60
_MOST_KEPT_ROWS = 25
_MOST_REMOVED = 120
_EXCERPT = 40


def changes(old: list[str], new: list[str]) -> list[str]:
    """The lines that are new or changed, in the page's order, then a note of those removed."""
    # A menu that fades in or out has come or gone, like any other.
    known = set(old)
    old, new = without_known(old, known), without_known(new, known)
    if old == new:
        return []
    from rapidfuzz import fuzz  # noqa: PLC0415  (a quicker start)
    from rapidfuzz.distance import Levenshtein  # noqa: PLC0415

    shown: set[int] = set()
    gone: list[str] = []
    row_edits: list[int] = []
    for edit in Levenshtein.opcodes(old, new):
        if edit.tag == "equal":
            continue
        start = edit.dest_start
        before, after = old[edit.src_start : edit.src_end], new[start : edit.dest_end]
        shown.update(range(start, edit.dest_end))
        row_edits += [start] * max(sum(map(_is_row, side)) for side in (before, after))
        # A bare number or word means little without the line that labels it.
        if after and start and len(after[0]) <= _TERSE and _is_label(new[start - 1], after[0]):
            shown.add(start - 1)
        is_reworded = len(before) == len(after) == 1 and fuzz.ratio(before[0], after[0]) >= _ALIKE
        if not is_reworded or _REF.search(before[0]):
            gone += before
    fresh, taken_out = sorted(shown), set(gone)
    # A line that has only moved is placed by its neighbour.
    shown |= {at - 1 if at else 1 for at in fresh if new[at] in taken_out and len(new) > 1}
    shown |= _reshuffled_tables(new, row_edits, shown)

    told: list[str] = []
    for at in sorted(shown):
        if at - 1 not in shown:
            told.append("…" if told else "[Changed:]")
        told.append(new[at])
    if lost := _lost(gone, [new[at] for at in fresh], set(_REF.findall("\n".join(new)))):
        told.append(_removed(lost))
    return told


def _is_row(line: str) -> bool:
    return "|" in line


def _is_label(line: str, value: str) -> bool:
    return len(line) <= _LONGEST_LABEL and "[" not in line + value and not line.startswith("<")


def _reshuffled_tables(lines: list[str], edits: list[int], shown: set[int]) -> set[int]:
    """A table that was sorted or filtered is shown whole: its changed rows alone would mislead."""
    whole: set[int] = set()
    edits_at = Counter(edits)
    for is_table, run in itertools.groupby(range(len(lines)), lambda at: _is_row(lines[at])):
        rows = list(run)
        edited = sum(edits_at[at] for at in [*rows, rows[-1] + 1])
        if is_table and edited > 1 and len(set(rows) - shown) <= _MOST_KEPT_ROWS:
            whole.update(rows)
    return whole


def _lost(gone: list[str], fresh: list[str], alive: set[str]) -> list[str]:
    """Of the lines that went, what was not moved, drawn anew with other refs, or only changed."""
    redrawn = Counter(map(_words, gone)) & Counter(map(_words, fresh))
    # A list that loses an item often hands its controls on to the next one.
    handed_on = {ref for line in fresh if _words(line) in redrawn for ref in _REF.findall(line)}
    staying, lost = alive - handed_on, []
    for line in gone:
        if redrawn[_words(line)]:
            redrawn[_words(line)] -= 1
        elif staying.isdisjoint(_REF.findall(line)):
            lost.append(_words(line))
        elif dead := [found[0] for found in _CONTROL.finditer(line) if found[1] not in alive]:
            lost.append(_words(" ".join(dead)))
    return lost


def _words(line: str) -> str:
    """A line without its refs, which must not be mistaken for live ones."""
    return _REF.sub("(", line).replace("]", ")")


def _removed(lines: list[str]) -> str:
    words = " / ".join(lines[:_MOST_REMOVED])
    if len(words) <= _MOST_REMOVED:
        return note(f"Removed: {words}")
    return note(f"Removed {count(len(lines), 'line')}: {shorten(words, _EXCERPT)}")
