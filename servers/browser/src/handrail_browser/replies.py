"""Puts a reply together: what happened, where the tab is, and the page or what changed on it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from handrail_browser.errors import DialogOpenError
from handrail_browser.render import logs
from handrail_browser.render.changes import changes
from handrail_browser.render.snapshot import Snapshot, to_depth
from handrail_browser.render.text import defuse, note, shorten
from handrail_browser.session import Session
from handrail_browser.tab import Tab, View
from handrail_core import InvalidInputError, inert
from handrail_core.output import NOTE_ROOM, byte_size, count, fit, page

EMPTY = "[No text or controls. A screenshot may show more.]"
_LEAVING = "Leave this page? Changes may not be saved."
_MOST_TOLD = 3
_FIRST_FAILING_STATUS = 400
_ERROR_PAGE = "chrome-error:"


async def look(
    session: Session, tab: Tab, target: str = "", depth: int | None = None, *, boxes: bool = False
) -> View:
    if tab.page.url.startswith(_ERROR_PAGE):
        code = tab.traffic.shown and tab.traffic.shown.outcome
        reason = f" ({code})" if code and "ERR_SOCKS" not in code else ""  # the gate has its note
        return View(
            "", "[Page: none]", [note(f"It did not load{reason}. Go back, or close the tab.")]
        )
    document = await session.read(tab, target, boxes=boxes)
    root = to_depth(document.root, depth) if depth else document.root
    text = session.passwords.mask_page(Snapshot().render(root))
    status = document.status
    parts = [
        shorten(session.passwords.mask_page(document.title), 200),
        shorten(session.passwords.mask(tab.page.url), 60 if tab.page.url[:5] == "data:" else 500),
        f"HTTP {status}" if status >= _FIRST_FAILING_STATUS else "",
    ]
    heading = note(f"Page: {' | '.join(filter(None, parts))}")
    if not text and not target and tab.page.url == "about:blank":
        text = "[Blank. Open a page with browser_navigate.]"
    glimpses = session.passwords.mask_page(" / ".join(document.glimpses))
    return View(document.id, heading, text.split("\n") if text else [], glimpses)


async def outcome(
    session: Session, result: str = "", *, whole: bool = False, view: View | None = None
) -> str:
    """The reply to an action: its `result`, then the page if that is new, or else its changes."""
    if session.in_steps:
        return result
    told = [result] if result else []
    try:
        if (tab := session.tabs.current) is None or session.tabs.dialogs:
            return "\n".join([*events(session), *told]) or "[No tab is open.]"
        view = view or await look(session, tab)
    except DialogOpenError:
        return "\n".join([*events(session), *told])
    before = tab.seen if session.shown is tab else None
    tab.seen, session.shown = view, tab
    told = [*events(session), *told]
    if whole or before is None or before.document != view.document:
        return snapshot_page(session, [*told, view.heading], view.lines)
    if view.heading != before.heading:
        told.append(view.heading)
    if view.glimpses:
        told.append(note(f"Shown for a moment: {shorten(view.glimpses, 300)}"))
    text = "\n".join([*told, *changes(before.lines, view.lines)]) or "[No change.]"
    if byte_size(text) <= session.max_output:
        return text
    shown = fit(text, session.max_output - NOTE_ROOM).removesuffix("\n")
    return f"{shown}\n[The rest did not fit: use browser_snapshot or browser_find.]"


def snapshot_page(session: Session, head: list[str], lines: list[str], offset: int = 0) -> str:
    """Our notes, and as much of a snapshot as fits under them."""
    if not lines and not offset:
        return "\n".join([*head, EMPTY])
    reply = paged(session, head, "\n".join(lines), offset)
    return re.sub(r"Continue with (offset=\d+\.\])\Z", r"Go on with browser_snapshot \1", reply)


def paged(session: Session, head: list[str], text: str, offset: int) -> str:
    notes = "\n".join(head)
    if (room := session.max_output - byte_size(notes) - 1) <= NOTE_ROOM:
        notes = fit(notes, session.max_output - 2 * NOTE_ROOM // 3).removesuffix("\n")
        return f"{notes}\n[The rest did not fit --max-output: call browser_snapshot.]"
    return "\n".join(filter(None, [notes, page(text, room, offset)]))


async def deliver(session: Session, text: str, filename: str, offset: int | None = None) -> str:
    """A tool's text, inline or saved whole. With no `offset` to page by, the core pages it."""
    if not filename and offset is None:
        return "\n".join([*events(session), text])
    if not filename:
        return paged(session, events(session), text, offset or 0)
    if offset:
        raise InvalidInputError("a file gets the whole result.", "Leave offset out.")
    return await saved(session, filename, text)


async def saved(session: Session, filename: str, content: str | bytes) -> str:
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    path = await session.files.save(filename, content)
    told = note(f"Saved {count(len(content), 'byte')} to {inert(path)}")
    return "\n".join([*events(session), told])


async def script_result(session: Session, text: str, filename: str) -> str:
    """A script cannot be run again for its next page, so what does not fit says how to get it."""
    if filename:
        return await saved(session, filename, text)
    shown = fit(text := defuse(text), max(session.max_output - 3 * NOTE_ROOM, NOTE_ROOM))
    if left := len(text) - len(shown):
        return f"{shown}\n[{count(left, 'more character')}. Return less, or give a filename.]"
    return text


async def tab_list(session: Session) -> str:
    tabs = session.tabs
    lines = []
    for index, tab in enumerate(tabs.all):
        tab.announced = True
        marks = ["current"] * (tab is tabs.current) + [tab.side.isolated_as]
        about = [shorten(await tab.title(), 100), shorten(tab.page.url, 300), *marks]
        lines.append(f"{index}: {' | '.join(map(inert, filter(None, about)))}")
    listed = defuse(session.passwords.mask("\n".join(lines)))
    return "\n".join([*events(session), listed or "[No tab is open.]"])


def events(session: Session) -> list[str]:
    """A note for each thing that has happened beside the page's content since the last reply."""
    if session.in_steps:
        return []
    tabs = session.tabs
    told, tabs.notes = tabs.notes, []
    told += [f"Still downloading {task.get_name()}." for task in tabs.downloads if not task.done()]
    if tabs.failures:
        hints = dict.fromkeys(list(tabs.failures.values())[:_MOST_TOLD])
        told.append(" ".join(["Not connected:", _first_few(list(tabs.failures)), *hints]))
        tabs.failures.clear()
    if unseen := [tab for tab in tabs.all if tab is not tabs.current and not tab.announced]:
        told.append(f"{count(len(unseen), 'other tab')} opened: see browser_tabs.")
    for tab in tabs.all:
        tab.announced = True
    if tabs.current:
        told += _tab_events(session, tabs.current)
    if tabs.dialogs:
        dialog = tabs.dialogs[0]
        asked = _LEAVING if dialog.type == "beforeunload" else dialog.message
        message = json.dumps(shorten(session.passwords.mask(asked), 2000), ensure_ascii=False)
        default = f", default {json.dumps(dialog.default_value)}" if dialog.default_value else ""
        told.append(f"Dialog ({dialog.type}): {message}{default}. Call browser_handle_dialog.")
    return [note(session.passwords.mask(text, ours=True)) for text in told]


def _tab_events(session: Session, tab: Tab) -> list[str]:
    def brief(texts: Iterable[str]) -> list[str]:
        """Masked first, or the cut could leave half of a password."""
        return [shorten(session.passwords.mask(text), 200) for text in dict.fromkeys(texts)]

    told = []
    # The page's own failing status stands in its heading.
    news = [error for error in tab.new_errors if error.source != tab.page.url]
    tab.new_errors.clear()
    if errors := brief(logs.console(news)):
        told.append(f"Console {_first_few(errors, '; ')}")
    if slow := brief(tab.overdue):
        told.append(
            f"Still loading {_first_few(slow)} (browser_wait_for, with no arguments, waits)."
        )
        tab.overdue = []
    return told


def _first_few(items: list[str], joint: str = " ") -> str:
    more = [f"(and {len(items) - _MOST_TOLD} more)"] if len(items) > _MOST_TOLD else []
    return joint.join([*items[:_MOST_TOLD], *more])
