"""The steps that most tools share: run an action, read the tab, and reply or save to a file."""

from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from handrail_browser.actions.input import Input
from handrail_browser.actions.navigation import perform_action
from handrail_browser.dom.outline import Document
from handrail_browser.errors import DialogOpenError
from handrail_browser.render import views
from handrail_browser.render.events import take_event_notes
from handrail_browser.render.text import note_quoting_page
from handrail_browser.session.session import Session
from handrail_browser.session.tab import PagedText, Tab, View
from handrail_core import InvalidInputError, inert
from handrail_core.output import count, note

NO_TAB = note("No tab is open.")
SNAPSHOT = "snapshot"
_MAX_PAGED_TEXTS = 4


async def act(
    session: Session,
    action: Callable[[Input], Coroutine[Any, Any, str | None]],
    *,
    may_download: bool = True,
) -> str:
    """Give input to the current tab, wait for the page to settle, and reply with what changed."""
    tab = await session.ready_tab()
    user = Input(session, tab)
    with tab.allowing_downloads() if may_download else nullcontext():
        result = await perform_action(session, tab, action(user), user.report_unseen_effects)
    return await after_action(session, result or "")


async def read_view(
    session: Session,
    tab: Tab,
    target: str = "",
    depth: int | None = None,
    *,
    boxes: bool = False,
    reuse_blocks: bool = False,
) -> View:
    """Read a tab, or one element in it, as a snapshot.

    With `reuse_blocks`, a long list is not read again if nothing has touched it.
    """
    if tab.page.url.startswith("chrome-error:"):
        return views.error_page_view(tab)
    if not reuse_blocks:
        tab.blocks.clear()
    blocks = None if target or depth or boxes else tab.blocks
    document = await session.read(tab, target, boxes=boxes, blocks=blocks)
    view = views.document_view(document, tab.page.url, session.passwords, depth)
    if tab.page.url == "about:blank" and not view.lines and not target:
        return replace(view, lines=[note("Blank. Open a page with browser_navigate.")])
    return view


async def after_action(
    session: Session,
    result: str = "",
    *,
    whole_page: bool = False,
    heading_only: bool = False,
    view: View | None = None,
) -> str:
    """Reply with events, an action's `result`, and then the page if it is new or else its changes.

    With `heading_only`, a new page is only named. Pass a `view` if the tab has just been read.
    A step of `browser_steps` gets only its result.
    """
    if session.in_steps:
        return result
    results = [result] if result else []
    tab = session.window.current
    if tab is None or session.window.dialogs:
        return with_events(session, *results) or NO_TAB
    try:
        view = view or await read_view(session, tab, reuse_blocks=True)
    except DialogOpenError:
        return with_events(session, *results)

    before = tab.last_view if session.last_shown_tab is tab else None
    remember_as_shown(session, tab, view)
    notes = [*take_event_notes(session), *results]
    if whole_page or before is None or before.document_id != view.document_id:
        if heading_only:
            return "\n".join([*notes, view.heading, note("browser_snapshot shows all of it.")])
        remember_paged_text(tab, SNAPSHOT, view.document, "\n".join(view.lines))
        return views.snapshot_reply([*notes, view.heading], view.lines)
    return views.changes_reply(notes, before, view, session.passwords)


def remember_as_shown(session: Session, tab: Tab, view: View) -> None:
    """Make a view the one that the next action's changes are measured from."""
    tab.last_view = view
    session.last_shown_tab = tab


def remember_paged_text(tab: Tab, kind: str, document: Document | None, text: str) -> None:
    """Keep the text that a reply's offsets count in. `kind` tells one reading from another."""
    tab.paged_texts.pop(kind, None)
    if document:
        tab.paged_texts[kind] = PagedText(text, document.id, document.frame_versions)
    if len(tab.paged_texts) > _MAX_PAGED_TEXTS:
        del tab.paged_texts[next(iter(tab.paged_texts))]


async def recall_paged_text(session: Session, tab: Tab, kind: str) -> str | None:
    """Return the text that offsets were last given in, unless the tab has left that document.

    The page is not read again. If it has changed, the same offset would skip lines or repeat them.
    """
    earlier = tab.paged_texts.get(kind)
    if earlier is None:
        return None
    versions = {
        frame: await session.supervise(tab, tab.version_of(frame))
        for frame in earlier.frame_versions
    }
    # A version starts with its document's id.
    if not any(version.startswith(f"{earlier.document_id} ") for version in versions.values()):
        return None
    if versions != earlier.frame_versions:
        session.window.add_note(
            "The page may have changed. This is the rest as it was; leave offset out to read anew."
        )
    return earlier.text


def with_events(session: Session, *texts: str) -> str:
    """Return texts after the notes on what has happened since the last reply."""
    return "\n".join([*take_event_notes(session), *texts])


async def show_or_save(session: Session, text: str, filename: str) -> str:
    """Reply with a text or, given a filename, save it. The core pages a text that is too long."""
    if filename:
        return await save(session, filename, text)
    return with_events(session, text)


async def show_page_or_save(
    session: Session, text: str, filename: str, offset: int, *, tool: str = ""
) -> str:
    """Reply with the page of a text at `offset` or, given a filename, save all of the text."""
    if not filename:
        return views.page_under_notes(take_event_notes(session), text, offset, tool=tool)
    if offset:
        raise InvalidInputError("a file gets the whole result.", "Leave offset out.")
    return await save(session, filename, text)


async def save(session: Session, filename: str, content: str | bytes) -> str:
    """Save a result in the output folder, and reply with its size and its path."""
    if isinstance(content, str):
        content = content.encode(errors="backslashreplace")
    path = await session.files.save(filename, content)
    saved = note_quoting_page(f"Saved {count(len(content), 'byte')} to {inert(path)}")
    return with_events(session, saved)
