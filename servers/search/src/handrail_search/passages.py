"""A file cut into passages: at its headings or definitions, and between paragraphs where long."""

from collections.abc import Iterator

from handrail_search.outline import outline

LONGEST = 2_000
_LONGEST_TITLE = 120

Passage = tuple[int, str, str, str]
"""Its first line, its title, the titles of the parts around it, and its text."""


def passages(path: str, source: str) -> Iterator[Passage]:
    text, marks = outline(path, source)
    ends = [*(mark[0] for mark in marks), len(text)]
    around = [(-2, "")]
    line = 1
    for (start, level, raw_title), end in zip([(0, -1, ""), *marks], ends, strict=True):
        while around[-1][0] >= level:
            around.pop()
        title, within = " ".join(raw_title.split())[:_LONGEST_TITLE], around[-1][1]
        within = "" if within == title else within  # a page's title is often its first heading
        if title:
            around.append((level, f"{within} > {title}" if within else title))
        for piece in _pieces(text, start, end) if end - start > LONGEST else [text[start:end]]:
            if body := piece.strip():
                yield line + piece.count("\n", 0, piece.index(body[0])), title, within, body
            line += piece.count("\n")


def _pieces(text: str, start: int, end: int) -> Iterator[str]:
    while end - start > LONGEST:
        cuts = (
            text.rfind(gap, start + LONGEST // 2, start + LONGEST) for gap in ("\n\n", "\n", " ")
        )
        cut = next((cut for cut in cuts if cut >= 0), start + LONGEST)
        yield text[start:cut]
        start = cut
    yield text[start:end]
