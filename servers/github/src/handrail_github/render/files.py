"""Render files, folders and diffs. Code is passed on exactly as it is."""

from typing import NamedTuple

from handrail_core import InvalidInputError, ReplyBuilder, current_call, inert
from handrail_core.output import byte_size, count, note
from handrail_core.text.decoding import UTF8, detect, line_end
from handrail_github.operations.contents import EXECUTABLE_MODE, SYMLINK_MODE, File
from handrail_github.records import Listing, Record
from handrail_github.render.pages import listing_notes, render_page
from handrail_github.render.text import join_lines, join_phrases


class ShownFile(NamedTuple):
    """The reply for a file, and how much of the file it has."""

    text: str
    lines: range = range(0)
    """The numbers of the lines that are shown whole."""
    line_count: int = 0
    """How many lines the file has. It is 0 for a file that is not text."""


def render_file(file: File, start_line: int, end_line: int | None) -> ShownFile:
    """Return the requested lines of a text file, or a note that describes any other file."""
    entry = file.entry
    sha = f"sha {entry.text('sha')}"
    if entry.text("type") == "symlink":
        return ShownFile(note(f"A symbolic link to {inert(entry.text('target'))}; {sha}."))
    if entry.text("type") == "submodule":
        return ShownFile(note(f"A submodule: {inert(entry.text('submodule_git_url'))}; {sha}."))
    encoding = detect(file.data)
    if not encoding:
        return ShownFile(note(f"A binary file of {count(len(file.data), 'byte')}; {sha}."))
    text = file.data.removeprefix(encoding.bom).decode(encoding.codec, "replace")
    if not text:
        return ShownFile(note(f"An empty file; {sha}."))

    unusual_formats = []
    if encoding != UTF8:
        unusual_formats.append(str(encoding))
    if line_end(text) == "\r\n":
        unusual_formats.append("CRLF")
    saved_as = f"saved as {', '.join(unusual_formats)}" if unusual_formats else ""
    return _render_lines(text, start_line, end_line, details=join_phrases(saved_as, sha))


def render_folder(listing: Listing, page: int) -> str:
    """Return one page of the entries of a folder or a tree."""
    lines = [_entry_line(entry) for entry in listing.items]
    return join_lines(render_page(lines, "file", page), listing_notes(listing))


def _render_lines(text: str, start_line: int, end_line: int | None, details: str) -> ShownFile:
    """Return as many of the requested lines as fit, under a heading that says which they are."""
    lines = text.removesuffix("\n").split("\n")
    if start_line > len(lines) or (end_line is not None and end_line < start_line):
        raise InvalidInputError(f"there are no such lines: the file has {len(lines):,}.")
    end_line = min(end_line or len(lines), len(lines))

    def heading(last_line: int) -> str:
        """Return the note above the lines, for a reply that stops at `last_line`."""
        if start_line == 1 and last_line == len(lines):
            return note(f"{count(len(lines), 'line')}; {details}.")
        return note(f"Lines {start_line}-{last_line} of {len(lines):,}; {details}.")

    body = ReplyBuilder()
    body.reserve(heading(end_line))
    shown = body.add_rows(lines[start_line - 1 : end_line])
    last_shown = start_line + shown - 1
    if last_shown < end_line:
        body.add_continuation(count(end_line - last_shown, "more line"), start_line=last_shown + 1)
    reply = f"{heading(last_shown)}\n{body.text()}"
    is_cut = byte_size(reply) > current_call().max_output  # One line is longer than a page.
    return ShownFile(reply, range(0) if is_cut else range(start_line, last_shown + 1), len(lines))


def _entry_line(entry: Record) -> str:
    """Return an entry's path, followed by `/` for a folder or by the size for a file."""
    path = inert(entry.text("path"))
    kind = entry.text("type")
    if kind in ("dir", "tree"):
        return f"{path}/"
    # In a folder's list a submodule has the type "file", and only its null URL gives it away.
    has_null_url = "download_url" in entry and entry["download_url"] is None
    if kind in ("commit", "submodule") or has_null_url:
        return f"{path} (submodule)"
    line = f"{path} {entry.text('size')}"
    if kind == "symlink" or entry.text("mode") == SYMLINK_MODE:
        return f"{line} (symlink)"
    if entry.text("mode") == EXECUTABLE_MODE:
        return f"{line} (executable)"
    return line
