"""Writes the replies of the tools that read files, with notes that say how to get the rest."""

import stat
from collections.abc import Sequence
from datetime import datetime

from handrail_core import HandrailError, inert
from handrail_core.output import continuation, count, note
from handrail_filesystem.read.details import Details
from handrail_filesystem.read.multiple import Section
from handrail_filesystem.read.pages import Page
from handrail_filesystem.read.whole import Media
from handrail_filesystem.sizes import Size, size_of

LINE_END_NAMES = {"\n": "LF", "\r\n": "CRLF", "\r": "CR"}

_EMPTY = note("The file is empty.")
_TYPE_NAMES = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "broken link"}


def size_text(size: int) -> str:
    """Write a number of bytes in the largest unit that leaves it at least two digits."""
    for unit, scale in (("GB", 2**30), ("MB", 2**20), ("KB", 2**10)):
        if size >= 10 * scale:
            return f"{size / scale:,.0f} {unit}"
    return count(size, "byte")


def page_text(page: Page, limit: int = 0, tool: str = "") -> str:
    """Return a page's text. If it was cut, add how to continue, with `tool` if one is named.

    A read to the end of the file is exact. A read of `limit` lines loses its last line end.
    """
    if not page.is_cut:
        return _without_last_line_end(page.text) if limit else page.text or _EMPTY
    arguments = {"offset": page.next_line}
    if page.next_column:
        arguments["column"] = page.next_column
    if limit:
        arguments["limit"] = limit - page.lines

    if page.next_column:
        return page.text + "\n" + continuation("The line goes on", tool, **arguments)
    if page.lines_left is not None:
        left = count(page.lines_left, "more line")
    elif page.file_size:
        left = f"More follows; the file has {size_text(page.file_size)}"
    else:
        left = "More follows"
    return page.text + continuation(left, tool, **arguments)


def with_guess_note(page: Page, text: str) -> list[str]:
    """Return the blocks of a reply that names a guessed encoding.

    The note is a block of its own, so that a script gets the file's text unmixed. A reply that was
    cut must end in its continuation, so there the note comes first.
    """
    if not page.guess:
        return [text]
    guess = note(f"Read as {page.guess}, a guess. If it looks wrong, set encoding.")
    return [guess, text] if page.is_cut else [text, guess]


def media_note(media: Media) -> str:
    """Describe a file that is not sent, or say how an image was scaled. Otherwise return ''."""
    if media.data is None:
        return note(
            f"{media.mime_type}, {count(media.size, 'byte')}: no image, sound or PDF, so not sent.",
            "If it is text or a document, read_text_file reads it.",
        )
    if media.fitted and sorted(media.fitted.size) != sorted(media.fitted.old_size):
        old, new = ("{}x{}".format(*size) for size in (media.fitted.old_size, media.fitted.size))
        return note(f"Scaled from {old} to {new} pixels.")
    return ""


def tail_text(page: Page) -> str:
    """Return the last lines of a file. If some did not fit, a note on top says how to get them."""
    text = _without_last_line_end(page.text)
    if not page.is_cut:
        return text
    wanted = page.lines + (page.lines_left or 0)
    if not page.lines:
        return continuation("The last line is too long for one reply", offset=-wanted)
    left = f"Only the last {count(page.lines, 'line')} fit; earlier ones are left out"
    return continuation(left, offset=-wanted, limit=page.lines_left) + "\n" + text


def _without_last_line_end(text: str) -> str:
    """Drop the last line end, unless that would leave an empty reply."""
    return text.removesuffix("\n") or text or _EMPTY


def sections_text(sections: Sequence[Section], paths_asked: int) -> str:
    """Return several files under their headings, and a note if some paths did not fit."""
    texts = [_section_text(section) for section in sections]
    if unread := paths_asked - len(sections):
        texts.append(note(f"No room for the last {count(unread, 'path')}: ask for those again."))
    return "\n".join(texts)


def measure_section(section: Section) -> Size:
    """Return the room that one file takes in `sections_text`."""
    return size_of(_section_text(section))


def _section_text(section: Section) -> str:
    """Return one file under its heading, or the error that it gave.

    The heading counts the file's lines, so that no content can pass for the next heading.
    """
    name = inert(section.path)
    content = section.content
    if isinstance(content, HandrailError):
        return note(f"{name}: {content.kind}: {content.problem}", content.hint)
    lines = content.lines + 1 if content.next_column else content.lines
    guess = f", read as {content.guess}, a guess" if content.guess else ""
    heading = note(f"{name}: {count(lines, 'line')}{guess}")
    if not content.text:
        return heading
    return heading + "\n" + page_text(content, tool="read_text_file").removesuffix("\n")


def details_text(details: Details) -> str:
    """Return a path's details, one `name: value` on each line."""
    status = details.status
    lines = [f"type: {_TYPE_NAMES.get(stat.S_IFMT(status.st_mode), 'pipe, socket or device')}"]
    if details.link_target is not None:
        lines.append(f"link to: {inert(details.link_target)}")
    lines.append(f"size: {status.st_size}")
    if details.created is not None:
        lines.append(f"created: {time_text(details.created)}")
    lines.append(f"modified: {time_text(status.st_mtime)}")
    lines.append(f"accessed: {time_text(status.st_atime)}")
    lines.append(f"permissions: {stat.S_IMODE(status.st_mode):03o}")
    if details.text:
        lines.append(f"sha256: {details.sha256 or 'not computed, as the file is too large'}")
    if details.text and (encoding := details.text.encoding):
        guess = " (a guess)" if encoding.is_guess else ""
        lines.append(f"content: {encoding}{guess}, {LINE_END_NAMES[details.text.line_end]}")
    elif details.text:
        lines.append("content: binary")
    return "\n".join(lines)


def time_text(seconds: float) -> str:
    """Write a timestamp in local time, or as a number if it is outside the calendar's range."""
    try:
        return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="seconds")
    except (ValueError, OverflowError, OSError):
        return f"{seconds:.0f} s from 1970"
