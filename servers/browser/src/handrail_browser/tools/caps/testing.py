"""Tools that give locators and check the page. With them, each action also returns its code."""

from typing import Literal

from handrail_browser.actions import locators
from handrail_browser.actions.fields import state_of
from handrail_browser.dom.targets import count_visible_by_role
from handrail_browser.render.words import shows_text
from handrail_browser.session.session import Session
from handrail_browser.tools import replies
from handrail_browser.tools.in_session import InSession
from handrail_core import READS_REMOTE, ConflictError, NotFoundError, Server
from handrail_core.output import note


def register(server: Server, in_session: InSession) -> None:
    """Add this module's tools to a server."""

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_generate_locator(session: Session, target: str) -> str:
        """Get a Playwright locator for an element."""
        code = locators.in_language(await _locator(session, target), session.settings.codegen)
        return replies.with_events(session, code.removeprefix("page."))

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_verify_element_visible(
        session: Session, role: str, accessibleName: str
    ) -> str:
        """Check that an element with an ARIA role and a name is visible."""
        tab = await session.ready_tab()
        if not await session.supervise(tab, count_visible_by_role(tab.page, role, accessibleName)):
            raise NotFoundError(f"no {role} named {accessibleName!r} is visible.")
        locator = f"page.get_by_role({role!r}, name={accessibleName!r}).first"
        return _verified(session, f"expect({locator}).to_be_visible()")

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_verify_text_visible(session: Session, text: str) -> str:
        """Check that a text is visible."""
        await _require_texts(session, "", [text])
        return _verified(session, f"expect(page.get_by_text({text!r}).first).to_be_visible()")

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_verify_list_visible(session: Session, target: str, items: list[str]) -> str:
        """Check that an element shows each of these texts."""
        await _require_texts(session, target, items)
        locator = await _locator(session, target)
        return _verified(session, *(f"expect({locator}).to_contain_text({it!r})" for it in items))

    @server.tool(annotations=READS_REMOTE)
    @in_session
    async def browser_verify_value(
        session: Session,
        target: str,
        value: str,
        type: Literal["textbox", "checkbox", "radio", "combobox", "slider"] | None = None,  # noqa: A002
    ) -> str:
        """Check a field's value. A checkbox has "true" or "false"."""
        tab = await session.ready_tab()
        field = await session.supervise(tab, session.locate(tab, target))
        state = await session.supervise(tab, state_of(field))
        if state.role == "password":
            session.passwords.add(state.value)
        if state.value != value:
            raise ConflictError(f"{field.ref} holds {state.value!r}, not {value!r}.")
        return _verified(session, await session.supervise(tab, locators.value_check(field, state)))


async def _locator(session: Session, target: str) -> str:
    tab = await session.ready_tab()
    element = await session.supervise(tab, session.locate(tab, target))
    return await session.supervise(tab, locators.locator_of(element))


async def _require_texts(session: Session, target: str, texts: list[str]) -> None:
    """Raise unless the page, or an element in it, shows each of some texts."""
    document = await session.read(await session.ready_tab(), target)
    for text in texts:
        if not shows_text(document.root, text):
            raise NotFoundError(f"{text!r} is not visible.")


def _verified(session: Session, *code: str) -> str:
    locators.Recorder(session).add(list(code))
    return replies.with_events(session, note("Verified."))
