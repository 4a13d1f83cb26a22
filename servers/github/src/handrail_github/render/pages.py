"""Split a long reply into numbered pages, for tools that have a `page` parameter.

GitHub's own server pages by number and not by offset, so the core's `paged` does not fit here.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from handrail_core import InvalidInputError, ReplyBuilder
from handrail_core.output import NOTE_ROOM, byte_size, continuation, count, fit, note
from handrail_github.records import Listing
from handrail_github.render.text import first_line, join_lines

_SPARE_LINES = 5
_MAX_BLOCK_NAME_CHARS = 100


@dataclass
class _Page:
    """A page that is being filled."""

    reply: ReplyBuilder
    first_block: int
    """The index of the block that the page starts with."""
    block_count: int = 0


def render_page(
    blocks: Sequence[str],
    noun: str,
    page: int,
    per_page: int | None = None,
    *,
    max_bytes: int | None = None,
) -> str:
    """Return page number `page` of some blocks of text, such as comments or the diffs of files.

    A page takes as many whole blocks as fit, up to `per_page`. Only a block that is larger than a
    whole page is split. `max_bytes` is by default the limit of the current call.
    """
    pages = _fill_pages(blocks, per_page, max_bytes)
    if page > len(pages):
        raise InvalidInputError(f"there is no page {page}; the last is {len(pages)}.")
    reply = pages[page - 1].reply
    if page < len(pages):
        left = count(len(blocks) - pages[page].first_block, f"more {noun}")
        reply.add_continuation(left, page=page + 1)
    return reply.text() or f"No {noun}s."


def listing_notes(listing: Listing) -> str:
    """Return a listing's notes, followed by how to continue if GitHub has more items."""
    if listing.next_arguments:
        return join_lines(
            note(*listing.notes), continuation("More follow", **listing.next_arguments)
        )
    return note(*listing.notes)


def _fill_pages(blocks: Sequence[str], per_page: int | None, max_bytes: int | None) -> list[_Page]:
    """Distribute the blocks over pages. There is always at least one page."""
    empty_reply = _new_reply(max_bytes)
    pages = [_Page(_new_reply(max_bytes), first_block=0)]
    for index, block in enumerate(blocks):
        for part_number, part in enumerate(_split_block(block, empty_reply)):
            page = pages[-1]
            is_full = page.block_count == per_page or not page.reply.fits(part)
            if page.block_count > 0 and (is_full or part_number > 0):
                page = _Page(_new_reply(max_bytes), first_block=index)
                pages.append(page)
            page.reply.add(part)
            page.block_count += 1
    return pages


def _new_reply(max_bytes: int | None) -> ReplyBuilder:
    """Return an empty reply, with room kept for the heading and notes that callers add to it."""
    reply = ReplyBuilder(max_bytes)
    reply.bytes_left -= NOTE_ROOM
    reply.lines_left -= _SPARE_LINES
    return reply


def _split_block(block: str, empty_reply: ReplyBuilder) -> list[str]:
    """Split a block into parts that each fit a page. A later part starts by naming the block."""
    if empty_reply.fits(block):
        return [block]
    heading = note(f"Continued: {first_line(block, _MAX_BLOCK_NAME_CHARS)}.")
    max_bytes = max(empty_reply.bytes_left - byte_size(f"{heading}\n\n"), NOTE_ROOM)
    max_lines = max(empty_reply.lines_left - 1, 1)

    parts: list[str] = []
    start = 0
    while start < len(block):
        # The extra character lets `fit` see that the text goes on, so it stops on a whole line.
        text = fit(block[start : start + max_bytes + 1], max_bytes)
        lines = text.split("\n")
        if len(lines) > max_lines:
            text = "\n".join(lines[:max_lines]) + "\n"
        start += len(text)
        text = text.removesuffix("\n")
        parts.append(f"{heading}\n{text}" if parts else text)
    return parts
