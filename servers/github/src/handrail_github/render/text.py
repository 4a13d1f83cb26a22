"""The pieces of every reply: titles, quoted prose, notes, and pages of whole blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence

from handrail_core import InvalidInputError, inert
from handrail_core.output import NOTE_ROOM, byte_size, count, fit
from handrail_github.records import Record
from handrail_github.strangers import one_line, visible

_LIKE_A_NOTE = re.compile(r"^(?=\[.*\.\][ \t]*$)", re.MULTILINE)
_QUOTES = re.compile(r'"{3,}')
_LINE_END = re.compile(r"\r\n?|[\u2028\u2029]")
SHORT_SHA = 10


def title(text: str) -> str:
    """A stranger's words as part of one of our lines."""
    return inert(one_line(text))


def day(item: Record, path: str) -> str:
    return item.text(path)[:10]


def first_line(text: str, longest: int = 200) -> str:
    return clipped(one_line(text.strip().partition("\n")[0]), longest)


def clipped(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[:longest]}…"


def unlike_a_note(text: str) -> str:
    return _LIKE_A_NOTE.sub(r"\\", text)


def said(label: str, prose: str, longest: int | None = None, whole: str = "") -> str:
    """A stranger's text after our label. Several lines get a fence that they cannot close.

    Past `longest` characters it is cut, and a note says that `whole` has the rest.
    """
    text = _LINE_END.sub("\n", visible(prose)).strip("\n").rstrip()
    left = 0 if longest is None else len(text) - longest
    text = text[:longest]
    if "\n" in text:
        fence = '"' * (max(map(len, _QUOTES.findall(text)), default=2) + 1)
        text = f"{fence}\n{unlike_a_note(text)}\n{fence}"
    shown = f"{label}: {text}" if text else label
    return f"{shown}\n[{count(left, 'more character')}: see {whole}.]" if left > 0 else shown


def labelled(label: str, values: Iterable[str]) -> str:
    """`labels: bug, ui`, or nothing."""
    listed = ", ".join(title(value) for value in values if value)
    return listed and f"{label}: {listed}"


def lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))


def phrases(*parts: str) -> str:
    return "; ".join(filter(None, parts))


def noted(*notes: str) -> str:
    """Our own remarks, on one line."""
    text = " ".join(filter(None, notes))
    return text and f"[{one_line(text)}]"


def paged(blocks: Sequence[str], noun: str, page: int, room: int, most: int | None = None) -> str:
    """One page of whole blocks, such as files or threads. Only a block over a page is split."""
    pages: list[list[tuple[int, str]]] = [[]]
    room = left = max(room - 2 * NOTE_ROOM, NOTE_ROOM)
    for number, block in enumerate(blocks):
        for piece in _pieces(block, room):
            size = byte_size(piece) + 1
            if pages[-1] and (size > left or len(pages[-1]) == most):
                pages.append([])
                left = room
            pages[-1].append((number, piece))
            left -= size
    if page > len(pages):
        raise InvalidInputError(f"there is no page {page}; the last is {len(pages)}.")
    shown = [piece for _, piece in pages[page - 1]]
    if page > 1 and pages[page - 2][-1][0] == pages[page - 1][0][0]:
        shown.insert(0, noted("Continued:", first_line(blocks[pages[page - 1][0][0]]) + "."))
    if page < len(pages):
        rest = count(len(blocks) - pages[page][0][0], f"more {noun}")
        shown.append(f"[Page {page} of {len(pages)}; {rest}. Continue with page={page + 1}.]")
    return "\n".join(shown) or f"No {noun}s."


def _pieces(block: str, room: int) -> Iterator[str]:
    at = 0
    while at < len(block):
        piece = fit(block[at : at + room + 1], room)
        yield piece.removesuffix("\n")
        at += len(piece)
