"""Writes a tab for a reply: its heading, and one page of its snapshot or what has changed."""

import json
from http import HTTPStatus

from handrail_browser.dom.outline import Document
from handrail_browser.dom.passwords import Passwords
from handrail_browser.errors import REFUSED_BY_SERVER
from handrail_browser.render.changes import changes
from handrail_browser.render.snapshot import SnapshotWriter, limit_depth
from handrail_browser.render.text import note_quoting_page
from handrail_browser.session.tab import Tab, View
from handrail_core import ReplyBuilder, current_call
from handrail_core.output import NOTE_ROOM, continuation, count, fit, note, page
from handrail_core.text.lines import shorten

EMPTY_PAGE = note("No text or controls. A screenshot may show more.")
_SNAPSHOT_TOOL = "browser_snapshot"
_MAX_TITLE_CHARS = 200
_MAX_URL_CHARS = 500
_MAX_DATA_URL_CHARS = 60
_MAX_TRANSIENT_CHARS = 300
_MAX_CLASS_CHANGES = 3
_MAX_CLASS_CHARS = 60


def document_view(document: Document, url: str, passwords: Passwords, depth: int | None) -> View:
    """Write a document as a snapshot with a heading. Passwords are masked."""
    root = limit_depth(document.root, depth) if depth else document.root
    text = passwords.mask_page(SnapshotWriter().render(root))
    return View(
        document.id,
        heading=_heading(document, url, passwords),
        lines=text.split("\n") if text else [],
        document=document,
        transient_text=passwords.mask_page(" / ".join(document.transient_texts)),
    )


def error_page_view(tab: Tab) -> View:
    """Return the view of a tab that shows Chromium's own error page."""
    request = tab.traffic.document_request
    problem = "It did not load"
    # A connection that our proxy refused has a note of its own, with the real reason.
    if request and request.outcome and not REFUSED_BY_SERVER.search(request.outcome):
        problem += f" ({request.outcome})"
    lines = [note_quoting_page(f"{problem}. Go back, or close the tab.")]
    return View(document_id="", heading=note("Page: none"), lines=lines)


def snapshot_reply(notes: list[str], lines: list[str], offset: int = 0) -> str:
    """Return notes, followed by as much of a snapshot as fits."""
    if not lines and not offset:
        return "\n".join([*notes, EMPTY_PAGE])
    return page_under_notes(notes, "\n".join(lines), offset, tool=_SNAPSHOT_TOOL)


def changes_reply(notes: list[str], before: View, after: View, passwords: Passwords) -> str:
    """Return notes, followed by what differs between two views of one document."""
    parts = list(notes)
    if after.heading != before.heading:
        parts.append(after.heading)
    if after.transient_text:
        text = shorten(after.transient_text, _MAX_TRANSIENT_CHARS)
        parts.append(note_quoting_page(f"Shown for a moment: {text}"))
    parts += changes(before.lines, after.lines)
    if not parts:
        return _no_change_note(after.document, passwords)

    lines = "\n".join(parts).split("\n")
    reply = ReplyBuilder()
    lines_left = len(lines) - reply.add_rows(lines)
    if lines_left:
        # The action cannot be repeated for a second page, but a snapshot shows its outcome.
        reply.add_continuation(count(lines_left, "more line"), _SNAPSHOT_TOOL, offset=0)
    return reply.text()


def page_under_notes(notes: list[str], text: str, offset: int, *, tool: str = "") -> str:
    """Return notes, followed by one page of a text. Name a `tool` if another one continues it."""
    reply = ReplyBuilder()
    for line in notes:
        reply.add(line)
    if reply.bytes_left <= 0:
        max_bytes = current_call().max_output - NOTE_ROOM
        shown = fit(reply.text(), max_bytes).removesuffix("\n")
        return f"{shown}\n{continuation('The rest did not fit', tool, offset=offset)}"
    lines_above = sum(line.count("\n") + 1 for line in notes)
    body = page(text, reply.bytes_left + NOTE_ROOM, offset, tool=tool, lines_above=lines_above)
    if body:
        reply.add(body)
    return reply.text()


def _no_change_note(document: Document | None, passwords: Passwords) -> str:
    """Say that the snapshot is the same. Add what it cannot show, and what may yet come."""
    if document is None:
        return note("No change.")
    sentences = []
    for text, names in document.looks.gained_classes[:_MAX_CLASS_CHANGES]:
        quoted = json.dumps(passwords.mask_page(text), ensure_ascii=False)
        sentences.append(f"{quoted} gained the class {shorten(names, _MAX_CLASS_CHARS)}.")
    if document.looks.changed and not sentences:
        sentences.append("The page's look did: a screenshot shows it.")
    elif any(node.role == "canvas" for node in document.root.descendants("control")):
        sentences.append("A canvas may have: a screenshot shows it.")
    if selection := passwords.mask_page(document.looks.selection.strip()):
        excerpt = json.dumps(shorten(selection, _MAX_TRANSIENT_CHARS), ensure_ascii=False)
        sentences.append(f"Selected: {excerpt}.")
    sentences.insert(0, "No text changed." if sentences else "No change.")
    if document.timer_seconds:
        sentences.append(f"The page has set a timer for {document.timer_seconds} s.")
    return note_quoting_page(" ".join(sentences))


def _heading(document: Document, url: str, passwords: Passwords) -> str:
    """Return the note `[Page: title | URL]`, with the HTTP status if that is an error."""
    max_url_chars = _MAX_DATA_URL_CHARS if url.startswith("data:") else _MAX_URL_CHARS
    parts = [
        shorten(passwords.mask_page(document.title), _MAX_TITLE_CHARS),
        shorten(passwords.mask(url), max_url_chars),
    ]
    if document.status >= HTTPStatus.BAD_REQUEST:
        parts.append(f"HTTP {document.status}")
    return note_quoting_page("Page: " + " | ".join(part for part in parts if part))
