"""A file cut into passages: at its headings or definitions, and between paragraphs where long."""

from collections.abc import Iterator
from typing import NamedTuple

from handrail_search.text.outline import Mark, outline

MAX_PASSAGE_CHARS = 2_000
_MAX_TITLE_CHARS = 120


class Passage(NamedTuple):
    """A part of a file that can be a hit."""

    first_line: int
    title: str
    within: str
    """The titles of the parts around it, such as `Guide > Install`."""
    text: str
    place: str = ""
    """In a document, its page, sheet or slide."""


class _Section(NamedTuple):
    """A part that later parts may be inside."""

    level: int
    titles: str


def passages(path: str, source: str) -> Iterator[Passage]:
    """Yield the passages of a file, in order."""
    text, marks = outline(path, source)
    before_the_first = Mark(offset=0, level=-1, title="")
    ends = [*(mark.offset for mark in marks), len(text)]
    open_sections: list[_Section] = []
    line = 1
    for mark, end in zip([before_the_first, *marks], ends, strict=True):
        while open_sections and open_sections[-1].level >= mark.level:
            open_sections.pop()
        title = " ".join(mark.title.split())[:_MAX_TITLE_CHARS]
        within = open_sections[-1].titles if open_sections else ""
        if within == title:  # a page's title is often its first heading too
            within = ""
        if title:
            open_sections.append(_Section(mark.level, f"{within} > {title}" if within else title))
        for piece in _pieces(text, mark.offset, end):
            if body := piece.strip():
                blank_lines = piece.count("\n", 0, piece.index(body[0]))
                yield Passage(line + blank_lines, title, within, body)
            line += piece.count("\n")


def _pieces(text: str, start: int, end: int) -> Iterator[str]:
    """Yield `text[start:end]` in pieces that are short enough for a passage."""
    while end - start > MAX_PASSAGE_CHARS:
        cut = _best_cut(text, start)
        yield text[start:cut]
        start = cut
    yield text[start:end]


def _best_cut(text: str, start: int) -> int:
    """Return where to end a passage: between paragraphs if possible, else lines, else words."""
    limit = start + MAX_PASSAGE_CHARS
    for gap in ("\n\n", "\n", " "):
        cut = text.rfind(gap, start + MAX_PASSAGE_CHARS // 2, limit)
        if cut >= 0:
            return cut
    return limit
