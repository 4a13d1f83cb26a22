"""Files' text, and the notes that say how to get the rest."""

from collections.abc import Callable, Sequence

from handrail_core import HandrailError, inert
from handrail_core.output import NOTE_ROOM, byte_size, count
from handrail_filesystem.reading import Page

EMPTY = "[The file is empty.]"
_SMALLEST_SHARE = 1_000


def size_text(size: int) -> str:
    for unit, scale in (("GB", 2**30), ("MB", 2**20), ("KB", 2**10)):
        if size >= 10 * scale:
            return f"{size / scale:,.0f} {unit}"
    return count(size, "byte")


def page_text(page: Page, limit: int = 0, call: str = "Continue") -> str:
    """Up to the file's end exactly; a counted range of lines, without its last line end."""
    if not page.cut:
        return (page.text.removesuffix("\n") if limit else page.text) or page.text or EMPTY
    arguments = f"offset={page.next_line}"
    arguments += f", column={page.column}" if page.column else ""
    arguments += f", limit={limit - page.lines}" if limit else ""
    if page.column:
        return f"{page.text}\n[The line goes on. {call} with {arguments}.]"
    left = "More follows"
    if page.lines_left is not None:
        left = count(page.lines_left, "more line")
    elif page.size:
        left = f"More follows; the file has {size_text(page.size)}"
    return f"{page.text}[{left}. {call} with {arguments}.]"


def tail_text(page: Page) -> str:
    text = page.text.removesuffix("\n") or page.text or EMPTY
    if not page.cut:
        return text
    wanted = page.lines + (page.lines_left or 0)
    if not page.lines:
        return f"[The last line is too long for one reply. Read with offset=-{wanted}.]"
    earlier = f"offset=-{wanted}, limit={page.lines_left}"
    return (
        f"[Only the last {count(page.lines, 'line')} fit. Get the earlier with {earlier}.]\n{text}"
    )


def several(paths: Sequence[str], read: Callable[[str, int], Page], room: int) -> str:
    """Each file gets an equal share of the room first; what they leave goes to those that were cut.

    A heading counts its file's lines, so that no content can pass for the next heading.
    """
    failures: list[HandrailError] = []

    def section(path: str, share: int) -> tuple[str, bool]:
        name = inert(path)
        try:
            page = read(path, max(share - byte_size(name) - 40, NOTE_ROOM + 50))
        except HandrailError as error:
            failures.append(error)
            return f"[{name}: {error.kind}: {error.problem} {error.hint}".rstrip() + "]", False
        heading = f"[{name}: {count(page.lines + bool(page.column), 'line')}]"
        text = page_text(page, call="Use read_text_file").removesuffix("\n")
        return f"{heading}\n{text}" if page.text else heading, page.cut

    left = room - NOTE_ROOM
    share = min(left, max(left // len(paths), _SMALLEST_SHARE))
    sections: list[tuple[str, bool]] = []
    for path in paths:
        text, cut = section(path, share)
        if byte_size(text) >= left and sections:
            break
        sections.append((text, cut))
        left -= byte_size(text) + 1
    if len(failures) == len(paths):
        others = "".join(f"\n{error.problem}" for error in failures[1:])
        raise type(failures[0])(failures[0].problem + others, failures[0].hint)
    texts = []
    for path, (first_try, cut) in zip(paths, sections, strict=False):
        text = section(path, left + byte_size(first_try))[0] if cut and left > 0 else first_try
        left -= byte_size(text) - byte_size(first_try)
        texts.append(text)
    if unread := len(paths) - len(texts):
        texts.append(f"[No room for the last {count(unread, 'path')}: ask for those again.]")
    return "\n".join(texts)
