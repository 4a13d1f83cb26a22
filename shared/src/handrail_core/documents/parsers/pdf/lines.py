"""Groups a page's spans into lines and blocks, and tells prose from rows of cells."""

import itertools
import statistics
from collections.abc import Iterable
from dataclasses import replace

from handrail_core.documents.parsers.pdf.spans import (
    MAX_LINE_SPACING,
    MIN_PROSE_CHARS,
    Line,
    Span,
)

_MIN_PROSE_LINES = 3
_FULL_LINE = 0.8
"""The share of its block's width that a typical line of prose fills."""
_MIN_EQUAL_GAPS = 2
# In heights of the text.
_SAME_GAP = 0.1
_SMALL_GAP = 1.2
_SAME_MARGIN = 0.2


def lines_of(spans: Iterable[Span]) -> list[Line]:
    """Group the spans that are drawn one after the other on one line."""
    lines: list[Line] = []
    for span in spans:
        if lines and lines[-1][-1].is_beside(span):
            lines[-1].append(span)
        else:
            lines.append([span])
    return lines


def blocks_of(lines: list[Line]) -> list[list[Line]]:
    """Group the lines that are drawn one below the other."""
    blocks: list[list[Line]] = []
    for line in lines:
        drop = blocks[-1][-1][0].baseline - line[0].baseline if blocks else 0
        if 0 < drop < MAX_LINE_SPACING * line[0].height:
            blocks[-1].append(line)
        else:
            blocks.append([line])
    return blocks


def is_prose(block: list[Line]) -> bool:
    """Return whether most of a block's lines are long, unbroken and of one width."""
    if len(block) < _MIN_PROSE_LINES:
        return False
    longest = [max(line, key=lambda span: len(span.text)) for line in block]
    widths = [span.width for span in longest]
    return (
        statistics.median(map(len, block)) == 1
        and statistics.median(len(span.text) for span in longest) >= MIN_PROSE_CHARS
        and statistics.median(widths) >= _FULL_LINE * max(widths)
    )


def with_spaces_closed(block: list[Line]) -> list[Line]:
    """Join the words of justified lines, whose spaces can be as wide as the gaps in a table."""
    margins = {line[-1].right for line in block if len(line[-1].text) >= MIN_PROSE_CHARS}
    lines = []
    for index, line in enumerate(block):
        neighbours = [*block[max(0, index - 1) : index], *block[index + 1 : index + 2]]
        first = _first_spaced_word(line)
        if (
            first is not None
            and any(
                abs(line[-1].right - margin) < _SAME_MARGIN * line[0].height for margin in margins
            )
            and _has_gaps_of_its_own(line[first:], neighbours)
        ):
            text = " ".join(word.text for word in line[first:])
            lines.append([*line[:first], replace(line[first], text=text, right=line[-1].right)])
        else:
            lines.append(line)
    return lines


def _first_spaced_word(line: Line) -> int | None:
    """Return from which span on the gaps may be spaces: all are small, or most are equal."""
    if len(line) == 1 or sum(span.is_number for span in line) > len(line) / 2:
        return None
    gaps = [after.left - before.right for before, after in itertools.pairwise(line)]
    if min(gaps) > 0 and max(gaps) < _SMALL_GAP * line[0].height:
        return 0
    usual = statistics.median_low(gaps)
    equal = [at for at, gap in enumerate(gaps) if abs(gap - usual) < _SAME_GAP * line[0].height]
    return equal[0] if usual > 0 and len(equal) >= max(_MIN_EQUAL_GAPS, len(gaps) / 2) else None


def _has_gaps_of_its_own(words: Line, neighbours: list[Line]) -> bool:
    """Return whether the lines above and below run across gaps. In a table they keep clear."""
    middles = [(before.right + after.left) / 2 for before, after in itertools.pairwise(words)]

    def runs_across(line: Line) -> bool:
        return any(span.left < middle < span.right for span in line for middle in middles)

    is_in_table = any(len(line) > 1 and not runs_across(line) for line in neighbours)
    return not is_in_table and any(map(runs_across, neighbours))
