"""What is different between two snapshots of one document."""

import re

from handrail_browser.render.text import note, shorten
from handrail_core.output import count

_REF = re.compile(r"(?<!\\)\[(e\d+) ")
_ALIKE = 60
_TERSE = 12
_MOST_REMOVED = 160


def changes(old: list[str], new: list[str]) -> list[str]:
    """The lines that are new or changed, in the page's order, then a note of those removed."""
    if old == new:
        return []
    from rapidfuzz import fuzz  # noqa: PLC0415  (a quicker start)
    from rapidfuzz.distance import Levenshtein  # noqa: PLC0415

    shown: list[str] = []
    gone: list[str] = []
    for edit in Levenshtein.opcodes(old, new):
        if edit.tag == "equal":
            continue
        before, after = old[edit.src_start : edit.src_end], new[edit.dest_start : edit.dest_end]
        # A bare number or word means little without the line that labels it.
        if after and _is_terse(after[0]) and edit.dest_start:
            label = new[edit.dest_start - 1]
            shown += [shorten(label, 60)] if label not in shown[-1:] and "[" not in label else []
        shown += after
        gone += [
            line
            for at, line in enumerate(before)
            if not after or fuzz.ratio(line, after[at]) < _ALIKE or _REF.search(line)
        ]
    lines, refs = set(shown), set(_REF.findall("\n".join(new)))
    gone = [line for line in gone if line not in lines and not _lives_on(line, refs)]
    return (["[Changed:]", *shown] if shown else []) + ([_removed(gone)] if gone else [])


def _is_terse(line: str) -> bool:
    return len(line) <= _TERSE and not line.startswith(("[", "<", "#"))


def _lives_on(line: str, refs: set[str]) -> bool:
    """Whether a line has only changed: its controls are all still there."""
    own = _REF.findall(line)
    return bool(own) and refs.issuperset(own)


def _removed(lines: list[str]) -> str:
    words = " / ".join(_REF.sub(r"(\1 ", line).replace("]", ")") for line in lines[:_MOST_REMOVED])
    amount = f" {count(len(lines), 'line')}" if len(words) > _MOST_REMOVED else ""
    return note(f"Removed{amount}: {shorten(words, _MOST_REMOVED)}")
