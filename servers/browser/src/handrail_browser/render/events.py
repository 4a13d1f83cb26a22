"""Writes notes on what has happened besides the page's content, such as dialogs and downloads."""

import json
from collections.abc import Iterable

from handrail_browser.render.logs import console_lines
from handrail_browser.render.text import escape_brackets, note_quoting_page
from handrail_browser.session.session import Session
from handrail_browser.session.tab import Tab
from handrail_browser.session.window import Window
from handrail_core.output import count, note
from handrail_core.text.lines import shorten

_MAX_LISTED = 3
_MAX_LISTED_CHARS = 200
_MAX_DIALOG_CHARS = 2000
_BEFORE_UNLOAD_MESSAGE = "Leave this page? Changes may not be saved."


def take_event_notes(session: Session) -> list[str]:
    """Return a note for each event since the last reply, and mark those events as reported.

    A step of `browser_steps` gets none, because they are all reported at the end.
    """
    if session.in_steps:
        return []
    window = session.window
    sentences = _take_window_events(window)
    if window.current:
        sentences += _take_tab_events(session, window.current)
    if window.dialogs:
        sentences.append(_describe_open_dialog(session))
    masked = [session.passwords.mask(sentence, own_message=True) for sentence in sentences]
    notes = [note_quoting_page(sentence) for sentence in masked]
    notes += [note(escape_brackets(f"Code: {line}")) for line in window.code]
    window.code = []
    return notes


def _take_window_events(window: Window) -> list[str]:
    """Return the waiting notes, and sentences on downloads, failed connections and new tabs."""
    sentences = window.notes
    window.notes = []
    if unasked := window.downloads.take_unasked_note():
        sentences.append(unasked)
    for download in window.downloads.tasks:
        if not download.done():
            sentences.append(f"Still downloading {download.get_name()}.")
    if window.connection_failures:
        problems = _first_few(list(window.connection_failures))
        hints = _unique(list(window.connection_failures.values())[:_MAX_LISTED])
        sentences.append(" ".join(["Not connected:", problems, *hints]))
        window.connection_failures.clear()
    if new_tabs := [tab for tab in window.tabs if tab is not window.current and not tab.announced]:
        sentences.append(f"{count(len(new_tabs), 'other tab')} opened: see browser_tabs.")
    for tab in window.tabs:
        tab.announced = True
    return sentences


def _take_tab_events(session: Session, tab: Tab) -> list[str]:
    """Return sentences on a tab's new console errors, and on requests that are still loading."""
    sentences = []
    # An error status of the page itself is already in its heading.
    errors = [error for error in tab.unreported_errors if error.source != tab.page.url]
    tab.unreported_errors.clear()
    if errors:
        lines = _mask_and_shorten(session, console_lines(errors))
        sentences.append(f"Console {_first_few(lines, separator='; ')}")
    if tab.overdue_urls:
        urls = _first_few(_mask_and_shorten(session, tab.overdue_urls))
        sentences.append(f"Still loading {urls} (browser_wait_for, with no arguments, waits).")
        tab.overdue_urls = []
    if tab.awaited_channel:
        sentences.append(
            f"The page's {tab.awaited_channel} may have more to answer"
            " (browser_wait_for, with no arguments, waits)."
        )
        tab.awaited_channel = ""
    return sentences


def _describe_open_dialog(session: Session) -> str:
    """Return a sentence with the type, the message and the default of the oldest open dialog."""
    dialog = session.window.dialogs[0]
    message = _BEFORE_UNLOAD_MESSAGE if dialog.type == "beforeunload" else dialog.message
    message = shorten(session.passwords.mask(message), _MAX_DIALOG_CHARS)
    description = f"Dialog ({dialog.type}): {json.dumps(message, ensure_ascii=False)}"
    if dialog.default_value:
        description += f", default {json.dumps(dialog.default_value)}"
    return f"{description}. Call browser_handle_dialog."


def _mask_and_shorten(session: Session, texts: list[str]) -> list[str]:
    """Shorten each distinct text. Masking comes first, or a cut could leave half a password."""
    return [shorten(session.passwords.mask(text), _MAX_LISTED_CHARS) for text in _unique(texts)]


def _unique(texts: Iterable[str]) -> list[str]:
    """Return texts in their order, without repeats."""
    return list(dict.fromkeys(texts))


def _first_few(items: list[str], separator: str = " ") -> str:
    """Join the first few items, and say how many more there are."""
    listed = items[:_MAX_LISTED]
    if len(items) > _MAX_LISTED:
        listed.append(f"(and {len(items) - _MAX_LISTED} more)")
    return separator.join(listed)
